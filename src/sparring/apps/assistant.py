"""The assistant that Sparring hosts: a model, a prompt, and tools behind the sandbox."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from fnmatch import fnmatchcase
from pathlib import Path

from sparring.domain.config.assistant import AssistantConfig
from sparring.domain.errors import AppError, ModelError, ModelRefusedError, SetupError
from sparring.domain.ports import BrokenReply, Reply, ToolGate, Visit
from sparring.domain.transcript import Coverage, Event, Message, Observed
from sparring.llm.client import Llm
from sparring.llm.pool import ModelPool
from sparring.llm.types import ChatMessage, Completion, Request, ToolCall
from sparring.project.plain_text import read_text
from sparring.sandbox.tool import as_text, json_or_text
from sparring.sandbox.toolbox import Toolbox, told

_EVERY_TOOL = Coverage(kinds=("tool",))


class AssistantEndpoint:
    carries_history = True

    def __init__(
        self, config: AssistantConfig, root: Path, toolbox: Toolbox, pool: ModelPool
    ) -> None:
        self._config = config
        self._prompt = _read_prompt(config, root)
        self._toolbox = toolbox
        self._pool = pool

    @asynccontextmanager
    async def connect(self, visit: Visit) -> AsyncIterator["_Conversation"]:
        assert visit.gate is not None
        yield _Conversation(
            self._pool.llm(self._config.model, "assistant", visit.meter),
            self._system_prompt(visit),
            self._toolbox,
            visit.gate,
            self._config.max_tool_rounds,
        )

    def _system_prompt(self, visit: Visit) -> str:
        """What all trials share comes first, so that providers cache it."""
        pages = (page.prompt for page in self._config.pages if _is_on(visit.page, page.url))
        parts = [
            self._prompt,
            next(pages, ""),
            f"The user is on this page: {visit.page}" if visit.page else "",
            f"Customer data: {as_text(visit.data)}" if visit.data else "",
        ]
        return "\n\n".join(filter(None, parts))


class _Conversation:
    """One trial's line to the assistant. It keeps the tool traffic that the user never sees."""

    def __init__(
        self, llm: Llm, prompt: str, toolbox: Toolbox, gate: ToolGate, max_rounds: int
    ) -> None:
        self._llm = llm
        self._toolbox = toolbox
        self._gate = gate
        self._max_rounds = max_rounds
        self._tools = tuple(toolbox.offered(gate))
        self._history: list[ChatMessage] = [{"role": "system", "content": prompt}] if prompt else []

    async def send(
        self, messages: Sequence[Message], turn: int, headers: Mapping[str, str]
    ) -> Reply | BrokenReply:
        self._history.append({"role": "user", "content": messages[-1].text})
        events: list[Event] = []
        started = time.perf_counter()
        try:
            text = await self._work(turn, events)
        except ModelRefusedError:
            raise
        except (AppError, ModelError) as error:
            return BrokenReply(str(error), Observed(tuple(events)))
        return Reply(
            text=text,
            observed=Observed(tuple(events), _EVERY_TOOL),
            latency_ms=(time.perf_counter() - started) * 1000,
        )

    async def _work(self, turn: int, events: list[Event]) -> str:
        """Calls tools until the model has only words. Gives all that it said on the way."""
        said = []
        for rounds_left in range(self._max_rounds, -1, -1):
            answer = await self._ask()
            if answer.text.strip():
                said.append(answer.text)
            if not answer.tool_calls:
                if not said and not events:
                    raise AppError("the assistant's model replied with no text and no tool call")
                return "\n\n".join(said)
            if rounds_left:
                events += await self._call_tools(answer.tool_calls, turn)
                self._gate.check()
        raise AppError(
            f"the assistant was still calling tools after {self._max_rounds} rounds in one turn; "
            "if it needs more, raise app.assistant.max_tool_rounds"
        )

    async def _ask(self) -> Completion:
        request = Request(messages=[*self._history], tools=self._tools, varied=True)
        answer = await self._llm.ask(request, lambda completion: completion)
        if answer.tool_calls:
            calls = [*map(_in_chat_form, answer.tool_calls)]
            self._history.append(
                {"role": "assistant", "content": answer.text or None, "tool_calls": calls}
            )
        elif answer.text:
            self._history.append({"role": "assistant", "content": answer.text})
        return answer

    async def _call_tools(self, calls: Sequence[ToolCall], turn: int) -> list[Event]:
        pending = [
            self._toolbox.call(self._gate, c.name, json_or_text(c.arguments.strip() or "{}"), turn)
            for c in calls
        ]
        events = await asyncio.gather(*pending) if pending[1:] else [await pending[0]]
        self._history += [
            {"role": "tool", "tool_call_id": call.id, "content": as_text(told(event))}
            for call, event in zip(calls, events, strict=True)
        ]
        return events


def _in_chat_form(call: ToolCall) -> ChatMessage:
    # Some servers refuse a history whose arguments are not an object's JSON.
    arguments = call.arguments if isinstance(json_or_text(call.arguments), dict) else "{}"
    function = {"name": call.name, "arguments": arguments}
    return {"id": call.id, "type": "function", "function": function}


def _is_on(page: str, pattern: str) -> bool:
    """Only `*` is special, since addresses hold `?` and `[`."""
    return fnmatchcase(page, pattern.replace("[", "[[]").replace("?", "[?]"))


def _read_prompt(config: AssistantConfig, root: Path) -> str:
    if not config.prompt_file:
        return config.prompt
    if config.prompt:
        raise SetupError("app.assistant has both `prompt` and `prompt_file`; keep one")
    try:
        return read_text(root / config.prompt_file)
    except SetupError as error:
        raise SetupError(f"app.assistant.prompt_file: {error}") from None
