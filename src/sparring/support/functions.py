"""Find and call a user's Python function, named as `module:function`."""

import asyncio
import contextvars
import inspect
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from sparring.domain.errors import SetupError, did_you_mean
from sparring.trace.scope import Apart


def load_function(target: str, root: Path) -> Callable[..., Any]:
    """Import `target` from the project's folder. Raises `SetupError`."""
    module_name, _, name = target.partition(":")
    if not module_name or not name:
        raise SetupError(f"{target!r} does not name a function; write module:function")
    if str(root) not in sys.path:
        sys.path.insert(0, str(root))
    try:
        module = import_module(module_name)
    except (Exception, SystemExit) as error:
        raise SetupError(
            f"cannot import {module_name!r} for {target}: {describe(error)}; "
            "modules are looked for from the folder of sparring.yaml"
        ) from None
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        public = [n for n, value in vars(module).items() if callable(value) and n[0] != "_"]
        raise SetupError(f"{module_name} has no function {name!r}; {did_you_mean(name, public)}")
    return function


async def call_function(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call a sync or async function without blocking other trials."""
    with Apart():
        if inspect.iscoroutinefunction(function):
            return await function(*args, **kwargs)
        result = await _in_a_thread(partial(function, *args, **kwargs))
        return await result if inspect.isawaitable(result) else result


async def _in_a_thread(function: Callable[[], Any]) -> Any:
    done: Future[Any] = Future()

    def work() -> None:
        if done.set_running_or_notify_cancel():
            try:
                done.set_result(function())
            except (SystemExit, StopIteration) as error:  # neither can cross into a task
                done.set_exception(RuntimeError(describe(error)))
            except BaseException as error:
                done.set_exception(error)

    # A daemon thread, unlike a pool's, cannot keep the process alive when the function hangs.
    threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True).start()
    return await asyncio.wrap_future(done)


def describe(error: BaseException) -> str:
    """An exception in one line."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")
