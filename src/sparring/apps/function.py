"""A Python function as the app."""

import asyncio
import copy
import inspect
import threading
import time
import traceback
from collections.abc import AsyncIterator, Callable, Coroutine, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any

from sparring.apps.http.codec import whole_text
from sparring.apps.http.placeholders import chat_messages
from sparring.apps.openai_messages import read_messages
from sparring.apps.session import RecordedReply
from sparring.domain import limits
from sparring.domain.config.app import AppConfig
from sparring.domain.errors import AppError, SetupError
from sparring.domain.ports import BrokenReply, Reply, ToolSpec, Visit
from sparring.domain.transcript import NOTHING_OBSERVED, Coverage, Message, Observed
from sparring.events.merge import merge
from sparring.events.recorder import local
from sparring.events.recorder.coverage import Marked
from sparring.support.functions import call_function, describe, load_function
from sparring.trace.values import plain

_OFFERED = ("thread", "page", "data", "mcp_url")


class FunctionEndpoint:
    carries_history = True

    def __init__(
        self, config: AppConfig, root: Path, function: Callable[..., Any] | None = None
    ) -> None:
        """`function` stands in for `config.python`, for a caller who holds the function itself."""
        self.name = config.python or getattr(function, "__name__", "the function")
        self.function = function or load_function(self.name, root)
        self.timeout = config.timeout
        self.marked = Marked()
        self.by_position, self.wanted = _read_signature(self.function, self.name)
        self.uses_mcp_url = "mcp_url" in self.wanted
        # Async code may block its loop, which deadlines and the sandbox must not share. A function
        # that the caller hands over may be bound to the caller's loop, so it stays if it can.
        may_move = function is None or local.has_blocking_tools()
        self.needs_own_loop = may_move and not _is_plain(self.function)

    @property
    def wrapped_tools(self) -> list[ToolSpec]:
        return local.wrapped_tools()

    @asynccontextmanager
    async def connect(self, visit: Visit) -> AsyncIterator["_FunctionLine"]:
        yield _FunctionLine(self, visit)


class _FunctionLine:
    def __init__(self, endpoint: FunctionEndpoint, visit: Visit) -> None:
        self._endpoint, self._gate = endpoint, visit.gate
        self._given = {name: copy.deepcopy(getattr(visit, name)) for name in endpoint.wanted}

    async def send(
        self, messages: Sequence[Message], turn: int, headers: Mapping[str, str]
    ) -> Reply | BrokenReply:
        history = chat_messages(messages)
        recording = local.LocalTurn(turn, self._gate, self._endpoint.marked)
        started = time.perf_counter()
        try:
            returned = await self._in_time(recording.run(partial(self._call, history)))
            latency_ms = (time.perf_counter() - started) * 1000
            text, shown = _read_reply(returned, turn, self._endpoint.name)
        except AppError as error:
            return BrokenReply(str(error), await recording.seen_so_far())
        else:
            collect = partial(_collect, recording, shown)
            return RecordedReply(
                text=text, observed=await collect(), latency_ms=latency_ms, collect=collect
            )
        finally:
            recording.abandon()

    async def _in_time(self, work: Coroutine[Any, Any, Any]) -> Any:
        """In a task of its own, so that not even a function that ignores cancelling can hang."""
        endpoint = self._endpoint
        if endpoint.needs_own_loop:
            call = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, _app_loop()))
        else:
            call = asyncio.create_task(work)
        try:
            await asyncio.wait([call], timeout=endpoint.timeout)
            if not call.done():
                raise AppError(
                    f"{endpoint.name} timed out after {endpoint.timeout:g} s; "
                    "raise app.timeout if it needs longer"
                )
            if call.cancelled():
                raise AppError(f"{endpoint.name} raised CancelledError")
            return call.result()
        finally:
            call.cancel()

    async def _call(self, history: list[dict[str, str]]) -> Any:
        endpoint = self._endpoint
        function = partial(endpoint.function, **self._given)
        try:
            if endpoint.by_position:
                return await call_function(function, history)
            return await call_function(function, messages=history)
        except (Exception, SystemExit) as error:
            raise AppError(f"{endpoint.name} raised {describe(error)}{_place(error)}") from None


async def _collect(recording: local.LocalTurn, shown: Observed) -> Observed:
    return merge([await recording.collect(), shown])


def _read_signature(function: Callable[..., Any], name: str) -> tuple[bool, list[str]]:
    """Whether `messages` goes by position, and which other values the function declares."""
    try:
        signature = inspect.signature(function)
        wanted = [offered for offered in _OFFERED if offered in signature.parameters]
        named = signature.parameters.get("messages")
        by_position = named is None or named.kind is named.POSITIONAL_ONLY
        if by_position:
            signature.bind([], **dict.fromkeys(wanted))
        else:
            signature.bind(**dict.fromkeys(["messages", *wanted]))
    except (TypeError, ValueError) as error:
        raise SetupError(
            f"app.python: {name} cannot be called as an app ({error}); it takes `messages` and, "
            f"if it declares them, {', '.join(f'`{offered}`' for offered in _OFFERED)}"
        ) from None
    return by_position, wanted


def _is_plain(function: Callable[..., Any]) -> bool:
    inner = inspect.unwrap(function)
    return inspect.isfunction(inner) and not any(
        map(inspect.iscoroutinefunction, (function, inner))
    )


def _read_reply(returned: Any, turn: int, name: str) -> tuple[str, Observed]:
    if isinstance(returned, str):
        text, shown = returned, NOTHING_OBSERVED
    else:
        text, shown = _read_messages(returned, turn, name)
    text = whole_text(text)
    if len(text.encode()) > limits.REPLY_BYTES:
        raise AppError(f"the reply is over the limit of {limits.REPLY_BYTES // 10**6} MB")
    return text, shown


def _read_messages(returned: Any, turn: int, name: str) -> tuple[str, Observed]:
    messages = plain(returned)
    is_list = isinstance(messages, list)
    if not is_list:
        messages = [messages]
    if not all(isinstance(message, dict) and "role" in message for message in messages):
        raise AppError(
            f"{name} returned {'None' if returned is None else f'a {type(returned).__name__}'} "
            "that is no reply; return text, or a list of OpenAI-style messages with `role`"
        )
    # A function may hand back the whole conversation. What follows the user's last word is new.
    start = max((at + 1 for at, m in enumerate(messages) if m["role"] == "user"), default=0)
    try:
        text, events = read_messages(messages[start:], turn)
    except ValueError as error:
        raise AppError(f"{name} returned messages that cannot be read: {error}") from None
    return text, Observed(tuple(events), Coverage(kinds=("tool",) if is_list else ()))


def _place(error: BaseException) -> str:
    """The innermost line that is neither a library's nor Sparring's."""
    ours = str(Path(__file__).parents[1])
    libraries = (ours, str(Path(asyncio.__file__).parents[1]), "<")
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        if not frame.filename.startswith(libraries) and "site-packages" not in frame.filename:
            return f" ({Path(frame.filename).name}:{frame.lineno})"
    return ""


@cache
def _app_loop() -> asyncio.AbstractEventLoop:
    """One for the life of the process, as the app's module-level clients stay bound to it."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="sparring-app", daemon=True).start()
    return loop
