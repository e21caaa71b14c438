"""What a stranger installs works, outside the checkout and in a clean environment."""

import json
import re
import shutil
import subprocess
import sys
from http.cookiejar import CookieJar
from urllib.request import HTTPCookieProcessor, build_opener

import pytest

from scripts.environment import LOCK, programs_in
from tests.support.shared import ROOT
from tests.support.shop_model import shop_model

pytestmark = pytest.mark.timeout(600)


def call(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_python_package(source, workspace, server, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("install")
    if source == "wheel":
        call(sys.executable, "-m", "build", "--wheel", "--outdir", scratch, ROOT)
        target = str(next(scratch.glob("*.whl")))
    elif (ROOT / ".git").exists():
        target = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is not a git checkout")
    call(sys.executable, "-m", "venv", scratch / "venv")
    programs = programs_in(scratch / "venv")
    call(programs / "pip", "install", "-q", "--no-compile", "-c", LOCK, target)
    installed = {"command": [programs / "sparring"], "env": {"PYTHONPATH": ""}}

    (workspace.root / "sparring.yaml").unlink()
    assert workspace.cli("init", "--url", f"{server.url}/chat", **installed).code == 0
    assert workspace.cli("--html", "report.html", **installed).code == 0

    server.models["shop"] = shop_model
    demo = workspace.cli("demo", scratch / "demo", "--model", "openai:shop", **installed)
    assert demo.code == 0, demo.text

    refused = workspace.cli("ui", **installed)
    assert refused.code == 2
    subprocess.run(refused.err.partition("Install it with: ")[2].strip(), shell=True, check=True)
    with workspace.start("ui", "--port", "0", **installed) as ui:
        try:
            address = next(
                found[0] for line in ui.stdout if (found := re.search(r"http://\S+", line))
            )
            browser = build_opener(HTTPCookieProcessor(CookieJar()))
            page = browser.open(address).read().decode()
            assert "hello" in page
            for asset in re.findall(r'(?:src|href)="(/static/[^"]+)"', page):
                assert browser.open(re.match(r"http://[^/]+", address)[0] + asset).read()
        finally:
            ui.terminate()


APP = """
import { createServer } from "node:http";
import { record, tool } from "sparring/trace";
record();
const findOrder = tool("findOrder", async ({ id }) => ({ id }));
const server = createServer(async (request, response) => {
  await findOrder({ id: 1042 });
  response.end(JSON.stringify({ reply: "Found it." }));
}).listen(0, "127.0.0.1", () => console.log(server.address().port));
"""


def test_the_npm_package(workspace):
    npm = shutil.which("npm") or pytest.skip("needs Node")
    packed = call(npm, "pack", "--json", "--pack-destination", workspace.root, cwd=ROOT / "node")
    workspace.write("package.json", "{}")
    tarball = f"./{json.loads(packed)[0]['filename']}"
    call(npm, "install", "--offline", "--no-audit", "--no-fund", tarball, cwd=workspace.root)
    workspace.write("app.mjs", APP)
    with workspace.start(command=["node", "app.mjs"]) as app:
        try:
            workspace.configure({"url": f"http://127.0.0.1:{app.stdout.readline().strip()}/"})
            asked = {
                "ask": "did it look",
                "answer": "yes",
                "tool": "findOrder",
                "args": {"id": 1042},
            }
            assert workspace.trial(says="hi", questions=[asked]).outcome == "passed"
        finally:
            app.terminate()
