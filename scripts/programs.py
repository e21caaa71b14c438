"""Find or install the programs that the tests drive: Node, Temporal, Chromium, another Python."""

import os
import shutil
import subprocess
from pathlib import Path

from environment import ROOT, run

TOOLS = ROOT / ".tools"
_FROM_CONDA_FORGE = """
import asyncio, sys
from rattler import VirtualPackage, install, solve

async def main(spec, prefix):
    records = await solve(["conda-forge"], [spec], virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=False)

asyncio.run(main(*sys.argv[1:]))
"""
_PLAYWRIGHTS_CHROMIUM = """
from playwright.sync_api import sync_playwright

with sync_playwright() as playwright:
    print(playwright.chromium.executable_path)
"""


def from_conda_forge(python: Path, spec: str, name: str, program: str) -> Path:
    """Install a package under `.tools/name`, and give the path of its program."""
    prefix = TOOLS / name
    folders = os.pathsep.join(map(str, (prefix / "bin", prefix, prefix / "Library" / "bin")))
    if not shutil.which(program, path=folders):
        print(f"Installing {spec} from conda-forge into {prefix}", flush=True)
        run(python, "-c", _FROM_CONDA_FORGE, spec, prefix)
    return Path(shutil.which(program, path=folders) or program)


def put_on_path(python: Path) -> None:
    for program, spec, name in (
        ("npm", "nodejs=24", "node"),
        ("temporal", "temporalio-cli", "temporal"),
    ):
        if not shutil.which(program):
            folder = from_conda_forge(python, spec, name, program).parent
            os.environ["PATH"] = f"{folder}{os.pathsep}{os.environ['PATH']}"
    os.environ.setdefault("SPARRING_TEST_CHROMIUM", _chromium(python))


def install_node_packages() -> None:
    for lock in sorted(ROOT.glob("tests/*/node/package-lock.json")):
        installed = lock.parent / "node_modules" / ".package-lock.json"
        if not installed.exists() or installed.stat().st_mtime < lock.stat().st_mtime:
            flags = ("--no-audit", "--no-fund", "--ignore-scripts", "--loglevel=error")
            run(shutil.which("npm") or "npm", "ci", *flags, cwd=lock.parent)


def _chromium(python: Path) -> str:
    names = (
        os.environ.get("SPARRING_TEST_CHROMIUM", "chromium"),
        "chromium-browser",
        "google-chrome",
    )
    if found := next(filter(None, map(shutil.which, names)), None):
        return found
    if Path("/etc/debian_version").exists() and os.geteuid() == 0:
        run("apt-get", "update", "-qq")
        run("apt-get", "install", "-y", "-qq", "--no-install-recommends", "chromium")
        return shutil.which("chromium") or "chromium"
    run(python, "-m", "playwright", "install", "chromium")
    return subprocess.check_output([python, "-c", _PLAYWRIGHTS_CHROMIUM], text=True).strip()
