import json

import pytest

from tests.temporal.fleet import ABSENT, TEMPORAL, DevServer, Fleet, Project


@pytest.fixture(scope="session")
def dev_server():
    pytest.importorskip("temporalio", reason="the `temporal` extra is not installed")
    if not TEMPORAL:
        pytest.skip(ABSENT)
    with DevServer() as running:
        yield running


@pytest.fixture(scope="session")
def standing_fleet(dev_server, tmp_path_factory):
    with Fleet(dev_server.address, tmp_path_factory.mktemp("workers")) as fleet:
        first = tmp_path_factory.mktemp("first")
        (first / "sparring.json").write_text(json.dumps({"temporal": fleet.temporal}))
        fleet.hire(first, 2)
        yield fleet


@pytest.fixture
def staffed(tmp_path, server, standing_fleet, monkeypatch):
    """A project with two workers, which outlive the test. `fleet.copy` gives them its files.

    A run in this process starts only when both have joined or refused, however slow one is.
    """
    monkeypatch.setattr("sparring.runs.temporal.crew.GATHERING_SECONDS", 120)
    return Project(tmp_path, server, standing_fleet)


@pytest.fixture
def project(tmp_path, tmp_path_factory, server, dev_server):
    """A project with no workers yet."""
    with Fleet(dev_server.address, tmp_path_factory.mktemp("workers")) as fleet:
        yield Project(tmp_path, server, fleet)
