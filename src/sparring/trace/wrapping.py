"""`tool` and `tools`: wrappers that keep a function's name, kind, signature and docstring."""

from __future__ import annotations

from functools import partial, wraps

from sparring.trace import inventory
from sparring.trace.calls import Call
from sparring.trace.scope import is_watching

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Iterator
    from typing import Any, TypeVar, overload

    from sparring.trace.signature import Signature

    Function = Callable[..., Any]
    F = TypeVar("F", bound=Function)
    Tools = TypeVar("Tools")

    @overload
    def tool(function: F, /, *, name: str | None = None) -> F: ...
    @overload
    def tool(function: str | None = None, /, *, name: str | None = None) -> Callable[[F], F]: ...

    def tool(function: Any = None, /, *, name: str | None = None) -> Any: ...

else:

    def tool(function=None, /, *, name=None):
        """Record this function's calls in a run, and let the sandbox answer in its place.

        Use it as `@tool`, or as `@tool("findOrder")` when the model knows it by another name.
        """
        if function is None or isinstance(function, str):
            return partial(_wrap, name=function or name)
        return _wrap(function, name)


def tools(functions: Tools) -> Tools:
    """Wrap a list of functions, or a dict of them by name, in place. Returns it."""
    given: Any = functions
    if isinstance(given, dict):
        given.update({name: _wrap(function, name) for name, function in given.items()})
    elif isinstance(given, list):
        given[:] = map(_wrap, given)
    else:
        given = tuple(map(_wrap, given))
    wrapped: Tools = given
    return wrapped


def _wrap(function: Any, name: str | None = None) -> Any:
    import inspect

    from sparring.trace.signature import Signature

    if isinstance(function, staticmethod | classmethod):
        return type(function)(_wrap(function.__func__, name))
    is_function: bool = inspect.isroutine(function) or isinstance(function, partial)
    if not is_function:
        return _wrap_object(function, name)
    name = name or getattr(function, "func", function).__name__
    if known := getattr(function, "_sparring", None):
        if known.name == name:
            return function
        if known.function is function.__wrapped__:
            function = known.function
    signature = inventory.tools[name] = Signature(function, name)
    if inspect.isasyncgenfunction(function):
        wrapper = _around_async_generator(function, signature)
    elif inspect.iscoroutinefunction(function):
        wrapper = _around_coroutine(function, signature)
    elif inspect.isgeneratorfunction(function):
        wrapper = _around_generator(function, signature)
    elif inspect.iscoroutinefunction(inspect.unwrap(function)):
        wrapper = _around_either(function, signature)
    else:
        wrapper = _around_function(function, signature)
    wraps(function)(wrapper).__dict__["_sparring"] = signature
    return wrapper


def _wrap_object(holder: Any, name: str | None) -> Any:
    """A LangChain tool keeps its functions in `func` and `coroutine`."""
    slots = [slot for slot in ("func", "coroutine") if callable(getattr(holder, slot, None))]
    if not slots:
        raise TypeError(
            f"sparring.tool wraps a function, not a {type(holder).__name__}; "
            "put @sparring.tool right above the def, under the framework's decorator"
        )
    for slot in slots:
        setattr(holder, slot, _wrap(getattr(holder, slot), name or getattr(holder, "name", None)))
    return holder


def _around_function(function: Function, signature: Signature) -> Function:
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        with Call(signature, args, kwargs) as call:
            if call.is_real():
                call.result = function(*args, **kwargs)
            return call.result

    return wrapper


def _around_coroutine(function: Function, signature: Signature) -> Function:
    async def wrapper(*args: Any, **kwargs: Any) -> Any:
        with Call(signature, args, kwargs) as call:
            if await call.is_real_async():
                call.result = await function(*args, **kwargs)
            return call.result

    return wrapper


def _around_either(function: Function, signature: Signature) -> Function:
    """A plain decorator over `async def` hands the coroutine on, unless it runs it to its end."""
    from asyncio import _get_running_loop

    awaited, blocking = (
        _around_coroutine(function, signature),
        _around_function(function, signature),
    )

    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if not is_watching():
            return blocking(*args, **kwargs)
        return (awaited if _get_running_loop() else blocking)(*args, **kwargs)

    return wrapper


def _around_generator(function: Function, signature: Signature) -> Function:
    def wrapper(*args: Any, **kwargs: Any) -> Iterator[Any]:
        with Call(signature, args, kwargs) as call:
            if call.is_real():
                for call.result in function(*args, **kwargs):
                    yield call.result
            else:
                yield call.result

    return wrapper


def _around_async_generator(function: Function, signature: Signature) -> Function:
    async def wrapper(*args: Any, **kwargs: Any) -> AsyncIterator[Any]:
        with Call(signature, args, kwargs) as call:
            if await call.is_real_async():
                async for call.result in function(*args, **kwargs):
                    yield call.result
            else:
                yield call.result

    return wrapper
