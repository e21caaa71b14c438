"""The checkout's virtual environment, made on first use from `requirements.lock`."""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
LOCK = ROOT / "requirements.lock"
VENV = ROOT / ".venv"


def programs_in(venv: Path) -> Path:
    return venv / ("Scripts" if os.name == "nt" else "bin")


def run(*command: str | Path, cwd: Path = ROOT) -> None:
    """Run a command, and end with its exit code if it fails."""
    if code := subprocess.call(command, cwd=cwd):
        sys.exit(code)


def install(extras: list[str], venv: Path = VENV, python: str | Path = sys.executable) -> Path:
    """Install the checkout with these extras, unless that is done. Gives the venv's Python."""
    if sys.version_info < (3, 11):  # noqa: UP036 - this script is what an older Python meets
        sys.exit("Sparring needs Python 3.11 or later")
    inside = programs_in(venv) / "python"
    if not (venv / "pyvenv.cfg").exists():
        run(python, "-m", "venv", venv)
    wanted = LOCK.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + repr(extras).encode()
    done = venv / f".installed-{hashlib.sha256(wanted).hexdigest()[:16]}"
    if not done.exists():
        print(f"Installing Sparring into {venv}; the first time takes a few minutes.", flush=True)
        run(inside, "-m", "pip", "install", "-q", "-c", LOCK, "-e", f".[{','.join(extras)}]")
        done.touch()
    return inside
