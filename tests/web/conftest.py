import os
import shutil
import threading

import pytest
from jinja2 import FileSystemBytecodeCache

from sparring.web.server import Server
from tests.web.harness import AXE, client_for


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    """So that each server need not compile them again."""
    return FileSystemBytecodeCache(str(tmp_path_factory.mktemp("templates")))


@pytest.fixture
def ui(workspace, monkeypatch, compiled_templates):
    monkeypatch.chdir(workspace.root)
    monkeypatch.setenv("SHOP_SECRET", "hunter2-hunter2")
    server = Server(workspace.root, 0)
    monkeypatch.setattr(server.site, "warm_up", lambda: None)  # it only saves time later
    server.site._templates.bytecode_cache = compiled_templates
    thread = threading.Thread(target=server.serve)
    thread.start()
    yield server
    server.stop()
    thread.join()


@pytest.fixture
def client(ui):
    made = client_for(ui.address)
    yield made
    made.close()


@pytest.fixture(scope="module")
def browser():
    chromium = os.environ.get("SPARRING_TEST_CHROMIUM") or shutil.which("chromium")
    if not chromium or not AXE.exists():
        pytest.skip("needs Chromium, and `npm ci` in tests/web/node")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser, ui):
    """Signed in. A script's error, a policy violation or a request elsewhere fails the test."""
    pytest.importorskip("playwright.sync_api").expect.set_options(timeout=60_000)
    base, faults = ui.address.partition("?")[0], []
    with browser.new_context(base_url=base) as context:
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda said: "Policy" in said.text and faults.append(said.text))
        context.on("request", lambda sent: sent.url.startswith(base) or faults.append(sent.url))
        opened = context.new_page()
        opened.goto(ui.address)
        yield opened
    assert faults == []
