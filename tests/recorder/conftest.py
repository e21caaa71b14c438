from pathlib import Path

import aiohttp
import pytest

from sparring.domain.config.watchers import RecorderConfig
from sparring.events.recorder import open_recorder
from sparring.trace import inventory, scope
from tests.recorder.harness import KEY, Client


@pytest.fixture
async def session():
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        yield session


@pytest.fixture
async def recorder(monkeypatch):
    monkeypatch.setenv("SPARRING_KEY", KEY)
    async with open_recorder(RecorderConfig()) as recorder:
        yield recorder


@pytest.fixture
def app(session, recorder, url):
    return Client(session, recorder, url)


@pytest.fixture
def order(tmp_path):
    """Unique, and the name of the file that lets a held step go on."""
    return str(tmp_path / "go")


@pytest.fixture
def release(order):
    touch = Path(order).touch
    yield touch
    touch()


@pytest.fixture
def fresh_recorder(monkeypatch):
    """What an app wraps is known to its whole process, which here is the test's."""
    monkeypatch.setattr(inventory, "tools", {})
    monkeypatch.setattr(inventory, "names", {"read": set(), "write": set()})
    monkeypatch.setattr(inventory, "recording", False)
    monkeypatch.setattr(scope, "_quarantine", (0, None))
