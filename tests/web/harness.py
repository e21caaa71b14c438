"""The web app as a browser, or any HTTP client, meets it."""

import re
from html import unescape
from pathlib import Path

import httpx

from sparring.history.store import History
from tests.support.workspace import eventually

AXE = Path(__file__).parent / "node/node_modules/axe-core/axe.min.js"


def client_for(address):
    client = httpx.Client(
        base_url=address.partition("/?")[0], follow_redirects=True, trust_env=False, timeout=60
    )
    client.get(address).raise_for_status()
    return client


def checks(*listed):
    """Form fields for criteria, each given as its kind and its fields."""
    form = {"check": [f"{kind} c{at}" for at, (kind, _) in enumerate(listed)]}
    for at, (_, fields) in enumerate(listed):
        form |= {f"c{at}.{key}": text for key, text in fields.items()}
    return form


def beside(response, name):
    """The messages beside one field."""
    slot = re.search(rf'data-for="{re.escape(name)}"[^>]*>(.*?)</div>', response.text, re.DOTALL)
    return unescape(slot[1])


def settled(client, response):
    """Follow a job until it has an answer."""

    def answer():
        again = client.get(response.url)
        return None if 'id="step"' in again.text else again

    return eventually(answer) if "/jobs/" in response.url.path else response


def last_run(workspace):
    with History(workspace.root) as history:
        runs = list(history.headers())
        return history.with_trials(history.run(runs[0].id)) if runs else None


def ended(workspace):
    return eventually(lambda: (run := last_run(workspace)) and run.status != "running" and run)


def assert_accessible(page):
    """In both colour schemes, and with nothing wider than the window."""
    page.wait_for_load_state()
    page.evaluate(AXE.read_text("utf-8"))
    for scheme, rules in (("light", {}), ("dark", {"runOnly": ["color-contrast"]})):
        page.emulate_media(color_scheme=scheme)
        found = page.evaluate("rules => axe.run({...rules, preload: false})", rules)["violations"]
        assert not found, [(page.url, one["id"], one["nodes"][0]["html"]) for one in found]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), page.url
