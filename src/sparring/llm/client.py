"""Ask a model: retries, validation and counting, written once above the providers."""

import asyncio
import json
import random
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from msgspec.structs import replace

from sparring.domain.config.model import ModelConfig
from sparring.domain.errors import ModelError, ModelRefusedError
from sparring.domain.usage import Meter, Role, Spend
from sparring.llm.budget import Budget
from sparring.llm.prices import Pricer, pricer_for
from sparring.llm.throttle import Throttle
from sparring.llm.types import (
    ChatMessage,
    Completion,
    Provider,
    Request,
    TryAgainError,
    UnreadableError,
)
from sparring.support.secrets import Secrets
from sparring.support.text import excerpt

T = TypeVar("T")

ANSWER_ATTEMPTS = 3
OUTAGE_ATTEMPTS = 4
RATE_LIMIT_ATTEMPTS = 6
MINUTE_OF_ATTEMPTS = 9  # for a key that has worked: its provider may count by the minute
FIRST_PAUSE = 0.25
LONGEST_PAUSE = 60.0
_REASONING = re.compile(r"\s*<(think|thinking|reasoning)>.*?(</\1>|\Z)", re.DOTALL | re.IGNORECASE)
_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


class Model:
    """One model, shared by every trial and role of a run."""

    def __init__(self, kind: str, name: str, config: ModelConfig, provider: Provider) -> None:
        self.kind, self.config, self.provider = kind, config, provider
        self.name = f"{kind}:{name}"
        self.throttle = Throttle()
        self.refusal: str | None = None
        """Once it has refused for good, no trial sends it another request."""

    @cached_property
    def pricer(self) -> Pricer | None:
        return pricer_for(self.kind, self.name.partition(":")[2], self.config)


class Llm:
    """One model in one role, counting into one trial's meter."""

    def __init__(
        self, find: Callable[[], Model], role: Role, meter: Meter, budget: Budget, secrets: Secrets
    ) -> None:
        """The model is looked for on first use: a role that is never called needs no key."""
        self._find, self._role, self._meter, self._budget = find, role, meter, budget
        self._secrets = secrets

    @cached_property
    def _model(self) -> Model:
        return self._find()

    @property
    def name(self) -> str:
        return self._model.name

    @property
    def provider(self) -> Provider:
        return self._model.provider

    @property
    def embedded(self) -> bool:
        return self._model.kind == "local"

    async def ask(self, request: Request, read: Callable[[Completion], T]) -> T:
        """What `read` makes of an answer. If it raises `UnreadableError`, the model is told why."""
        attempt = request
        for _ in range(ANSWER_ATTEMPTS):
            completion = await self._complete(attempt)
            try:
                if completion.unusable:
                    raise UnreadableError(completion.unusable)
                return read(completion)
            except UnreadableError as error:
                complaint = str(error)
            note = f"(Your last answer could not be used: {complaint}. Answer again.)"
            again = [*request.messages, {"role": "user", "content": note}]
            attempt = replace(request, messages=again)
        said = f"; it said: {excerpt(completion.text, 200)}" if completion.text else ""
        raise ModelError(f"{self._who} gave no usable answer: {complaint}{said}")

    async def ask_json(
        self,
        messages: list[ChatMessage],
        schema: dict[str, Any],
        read: Callable[[Any], T],
        varied: bool = False,
    ) -> T:
        request = Request(messages=messages, schema=schema, varied=varied)
        return await self.ask(request, lambda completion: read(parse_json(completion.text)))

    def count(self, input_tokens: int | None, output_tokens: int, cached_tokens: int = 0) -> None:
        pricer = self._model.pricer
        cost = None
        if pricer and input_tokens is not None:
            cost = pricer(input_tokens, cached_tokens, output_tokens)
        self._meter.add(self._role, Spend(1, input_tokens or 0, output_tokens, cost))
        self._budget.charge(self.name, cost)

    @property
    def _who(self) -> str:
        return f"the {self._role} model {self.name}"

    async def _complete(self, request: Request) -> Completion:
        """A hosted model is kept from secrets, unless it is the assistant that is under test."""
        if self.embedded or self._role == "assistant":
            return await self._with_retries(request)
        disguise = self._secrets.disguise
        messages = [m | {"content": disguise(m["content"])} for m in request.messages]
        completion = await self._with_retries(replace(request, messages=messages))
        return replace(completion, text=self._secrets.undisguise(completion.text))

    async def _with_retries(self, request: Request) -> Completion:
        outages = 0
        while True:
            async with self._budget, self._model.throttle:
                try:
                    return await self._attempt(request)
                except TryAgainError as error:
                    if error.limited and self._waits_out(error):
                        continue
                    outages += 1
                    if error.limited or outages >= OUTAGE_ATTEMPTS:
                        raise ModelError(f"{self._who} is not answering: {error}") from None
                    pause = _backoff(outages) if error.after is None else error.after
            await asyncio.sleep(min(pause, LONGEST_PAUSE))

    def _waits_out(self, limit: TryAgainError) -> bool:
        """Once a limit has been waited out in vain, the other requests do not each do so again."""
        throttle = self._model.throttle
        is_a_strike = throttle.refused()
        attempts = MINUTE_OF_ATTEMPTS if throttle.has_answered else RATE_LIMIT_ATTEMPTS
        if throttle.strikes >= attempts:
            return False
        pause = limit.after or 0.0
        if is_a_strike and (not pause or throttle.strikes > 1):  # no advice, or it did not serve
            pause = max(pause, _backoff(throttle.strikes))
        throttle.pause(min(pause, LONGEST_PAUSE))
        return True

    async def _attempt(self, request: Request) -> Completion:
        model = self._model
        if model.refusal:
            raise ModelRefusedError(model.refusal)
        try:
            completion = await self.provider.complete(request)
        except ModelRefusedError as error:
            model.refusal = f"{self._who} refused: {error}"
            raise ModelRefusedError(model.refusal) from None
        except ModelError as error:
            raise ModelError(f"{self._who} failed: {error}") from None
        model.throttle.answered()
        self.count(completion.input_tokens, completion.output_tokens, completion.cached_tokens)
        if "<" in completion.text:
            return replace(completion, text=without_reasoning(completion.text))
        return completion


def _backoff(attempt: int) -> float:
    return FIRST_PAUSE * 2.0 ** (attempt - 1) * random.uniform(0.75, 1.25)


def without_reasoning(text: str) -> str:
    """The text after a leading block of reasoning, whose opening tag some servers leave out."""
    if block := _REASONING.match(text):
        return text[block.end() :].strip()
    if not text.lstrip().startswith(("{", "`")):
        return text.rpartition("</think>")[2].strip()
    return text


def parse_json(text: str) -> Any:
    """The whole answer as JSON. Prose is never searched for a verdict."""
    text = text.strip()
    fenced = _FENCE.fullmatch(text)
    try:
        value = json.loads(fenced[1] if fenced else text)
        if "\\ud" in text.lower():  # half a surrogate pair could be neither sent nor stored
            json.dumps(value, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        raise UnreadableError("it is not the JSON that was asked for") from None
    return value
