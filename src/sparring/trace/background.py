"""The recorder's own waiting, kept away from the app's pools and event loop."""

from __future__ import annotations

import _thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def in_background(work: Callable[[], object]) -> None:
    """A bare thread: it belongs to no request and takes no place in the app's pools."""
    _thread.start_new_thread(work, ())


async def off_loop(function: Callable[..., Any], *args: Any) -> Any:
    """Wait for a blocking function without stopping the app's event loop."""
    import asyncio
    from concurrent.futures import Future

    done: Future[Any] = Future()
    done.set_running_or_notify_cancel()

    def work() -> None:
        try:
            done.set_result(function(*args))
        except Exception as error:
            done.set_exception(error)

    in_background(work)
    return await asyncio.wrap_future(done)
