"""Python functions, run in this process so that they can look at a Python app's state."""

import asyncio
import inspect
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import msgspec

from sparring.checks.function.runner import Returned
from sparring.domain.errors import BrokenQuestionError, SetupError
from sparring.support.functions import call_function, describe, load_function
from sparring.support.text import excerpt


class PythonRunner:
    def __init__(self, root: Path, seconds: float) -> None:
        self._root, self._seconds = root, seconds

    def problem(self, name: str) -> str | None:
        try:
            load_function(name, self._root)
        except SetupError as error:
            return str(error)
        return None

    async def call(self, name: str, given: bytes) -> Returned:
        running: list[int] = []

        def work() -> Returned:
            running.append(threading.get_ident())
            try:
                return self._run(name, msgspec.json.decode(given))
            finally:
                running.clear()

        try:
            async with asyncio.timeout(self._seconds):
                returned: Returned = await call_function(work)
                return returned
        finally:
            for thread in running:  # it ran out of time, or the run was cancelled
                _interrupt(thread)

    def _run(self, name: str, given: dict[str, Any]) -> Returned:
        try:
            function = load_function(name, self._root)
        except SetupError as error:
            raise BrokenQuestionError(str(error)) from None
        try:
            value = _call_as_declared(function, given)
            if inspect.isawaitable(value):
                # On a loop of its own: one that blocked the run's loop could never be timed out.
                value = asyncio.run(_awaited(value, self._seconds * 2))
            return Returned(value, repr(value))
        except BaseException as error:  # `sys.exit()` too; no signal is delivered to this thread
            message = f"function {name} raised {excerpt(describe(error))}"
            raise BrokenQuestionError(message) from None


def _call_as_declared(function: Callable[..., Any], given: dict[str, Any]) -> Any:
    """With the keys that it names as parameters, or else with the one dict."""
    parameters = inspect.signature(function).parameters
    named = {key: value for key, value in given.items() if key in parameters}
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return function(**given) if named or len(parameters) == 1 else function(given)
    return function(**named) if named or not parameters else function(given)


async def _awaited(value: Awaitable[Any], seconds: float) -> Any:
    """The deadline only frees the thread; the caller has given up well before it."""
    async with asyncio.timeout(seconds):
        return await value


def _interrupt(thread: int) -> None:
    """An endless loop would otherwise slow every other trial, by holding the interpreter."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(SystemExit))
