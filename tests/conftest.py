import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.support.loopback import Loopback
from tests.support.workspace import Workspace

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and so would every process that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)

# No test may reach a real provider, or leave a key in the home folder.
for name in list(os.environ):
    if name.startswith(("OPENAI_", "ANTHROPIC_", "GEMINI_", "GOOGLE_API")):
        del os.environ[name]
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["SPARRING_KEY"] = "a-recorder-key-for-the-tests-only"


@pytest.fixture
def server(monkeypatch):
    with Loopback() as loopback:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{loopback.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "sk-test-0123456789")
        yield loopback


@pytest.fixture
def workspace(tmp_path, server):
    return Workspace(tmp_path, server)


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("sparring.llm.client.FIRST_PAUSE", 0.001)
