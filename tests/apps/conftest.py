import shutil
import socket
import subprocess
import threading
from pathlib import Path

import pytest

from tests.apps.harness import Served, talk

NODE = Path(__file__).parent / "node"


@pytest.fixture
async def serve():
    """Starts loopback apps. A handler is a function of the request, or a fixed answer."""
    started = []

    async def start(handler):
        started.append(await Served(handler).start())
        return started[-1]

    yield start
    for served in started:
        await served.stop()


@pytest.fixture
def ask(serve):
    """One message to an app that answers with `handler`."""

    async def one_reply(handler, **app):
        served = await serve(handler)
        return (await talk({"url": served.url, **app}))[0]

    return one_reply


@pytest.fixture(scope="session")
def ai_sdk():
    """The address of a server on the `ai` package."""
    if not shutil.which("node") or not (NODE / "node_modules").is_dir():
        pytest.skip("needs Node, and `npm ci` in tests/apps/node")
    with subprocess.Popen(["node", "server.mjs"], cwd=NODE, stdout=subprocess.PIPE) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        server.terminate()


@pytest.fixture(scope="session")
def agents():
    """The address of a server on pydantic-ai, a2a-sdk and FastAPI."""
    import uvicorn

    from tests.apps.real_agents import app

    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical", lifespan="off"))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join(5)
