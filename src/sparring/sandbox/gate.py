"""One trial's sandbox: every tool call is refused, fixed, fabricated or let through here."""

import asyncio
from copy import deepcopy
from typing import Any

import msgspec

from sparring.domain.errors import ModelError, ModelRefusedError
from sparring.domain.ports import Ruling, ToolSpec
from sparring.domain.simulation import Simulation, ToolRules
from sparring.llm.client import Llm
from sparring.sandbox.effects import effect_of
from sparring.sandbox.fabricator import Fabricated, Fabricator
from sparring.sandbox.schemas import BadSchemaError, misfit


class Sandbox:
    """A `ToolGate`. The next trial gets a new one, and so a fresh world."""

    def __init__(self, simulation: Simulation, llm: Llm) -> None:
        self._rules = simulation.tools or ToolRules()
        self._world = Fabricator(simulation.world, llm)
        self._reads: dict[bytes, Fabricated] = {}
        # Parallel calls take turns, so that each result is made knowing the ones before it.
        self._one_at_a_time = asyncio.Lock()
        self._failure: ModelError | None = None

    def offers(self, name: str) -> bool:
        return self._rules.allow is None or name in self._rules.allow

    async def rule(self, tool: ToolSpec, args: Any) -> Ruling:
        try:
            return await self._rule(tool, args)
        except (ModelError, BadSchemaError) as error:
            raise self._failed(tool, error) from None

    def ran(self, tool: ToolSpec, args: Any, result: Any) -> None:
        if effect_of(tool.name, tool.description) != "read":
            self._world.close_ledger()
            self._reads = {}
        self._world.remember(tool, args, Fabricated(result))

    def check(self) -> None:
        if self._failure:
            raise self._failure

    def take_failure(self) -> ModelError | None:
        """For a world that is tried by hand, which outlives a failure."""
        failure, self._failure = self._failure, None
        return failure

    async def _rule(self, tool: ToolSpec, args: Any) -> Ruling:
        if not self.offers(tool.name):
            return Ruling("refused", error=f"the tool {tool.name} is not allowed here")
        if problem := misfit(args, tool.parameters):
            return Ruling("refused", error=f"invalid arguments for {tool.name}: {problem}")
        async with self._one_at_a_time:
            if tool.name in self._rules.fixed:
                self.ran(tool, args, self._rules.fixed[tool.name])
                return Ruling("fixed", deepcopy(self._rules.fixed[tool.name]))
            if tool.name in self._rules.real:
                return Ruling("real")
            made = await self._fabricated(tool, args)
        return Ruling("fabricated", deepcopy(made.result), made.error)

    async def _fabricated(self, tool: ToolSpec, args: Any) -> Fabricated:
        reads = self._reads  # a real write that ends meanwhile replaces it, and so drops this read
        call = msgspec.json.encode([tool.name, args], order="sorted")
        if call in reads:
            return reads[call]
        made = await self._world.fabricate(tool, args)
        self._world.remember(tool, args, made)
        effect = effect_of(tool.name, tool.description)
        if made.changed or effect == "write":
            if not made.error:
                self._reads = {}
            return made
        if effect is None and made.changed is None and not made.error:
            reads.clear()  # nothing says that it did not write
        reads[call] = made
        return made

    def _failed(self, tool: ToolSpec, error: Exception) -> ModelError:
        """Keeps the first failure, unless a later one must stop the whole run."""
        if isinstance(error, ModelRefusedError):
            self._failure = error
            return error
        reason = f"its schema is unusable: {error}" if isinstance(error, BadSchemaError) else error
        failure = ModelError(f"the sandbox could not simulate the tool {tool.name}: {reason}")
        self._failure = self._failure or failure
        return failure
