"""Run a coroutine from code that is not async."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


def run_to_end(work: Coroutine[Any, Any, T]) -> T:
    """Also from a notebook, whose own loop is already running on this thread."""
    results: list[T] = []

    async def keep() -> None:  # Python 3.11's `asyncio.run` takes the `repr` of what is returned
        results.append(await work)

    if _has_a_loop():
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(1) as pool:
            pool.submit(asyncio.run, keep()).result()
    else:
        asyncio.run(keep())
    return results[0]


def _has_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
