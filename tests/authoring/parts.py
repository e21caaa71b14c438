import asyncio
import signal

from tests.support.workspace import eventually

PRICE = {"input": 10, "output": 0}
"""A call to the loopback model then costs one cent."""


def priced(server, name):
    return {"name": f"openai:{name}", "base_url": f"{server.url}/v1", "price": PRICE}


def interrupt(workspace, waiting_on, *arguments):
    """The exit code of a command that gets Ctrl-C while it waits for this handler."""
    heard = workspace.server.heard[waiting_on]
    before = len(heard)
    with workspace.start(*arguments) as process:
        eventually(lambda: len(heard) > before)
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=60)
    assert "Traceback" not in err
    return process.returncode


async def hangs(heard):
    await asyncio.sleep(600)


class Gathering:
    """A handler that answers nobody until `size` requests are waiting at once."""

    def __init__(self, size, handler):
        self.most = self._waiting = 0
        self._size, self._handler, self._full = size, handler, asyncio.Event()

    async def __call__(self, heard):
        self._waiting += 1
        self.most = max(self.most, self._waiting)
        if self._waiting == self._size:
            self._full.set()
        await asyncio.wait_for(self._full.wait(), 30)
        self._waiting -= 1
        return self._handler(heard)
