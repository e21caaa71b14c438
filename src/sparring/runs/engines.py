"""An engine plays single trials. What to play next, storage and verdicts are not its concern."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Protocol

from sparring.conversation.play import play_trial
from sparring.conversation.setup import Setup
from sparring.domain.results import Trial
from sparring.domain.tally import Planned
from sparring.domain.transcript import OnMessage
from sparring.llm.budget import Budget
from sparring.runs.options import EngineName
from sparring.runs.plan import Plan
from sparring.runs.stage import open_stage, stage_notes
from sparring.support.extras import require_extra


class Player(Protocol):
    @property
    def notes(self) -> list[str]:
        """What a person should know about this run. Read at its start and again at its end."""

    async def play(self, planned: Planned, index: int) -> Trial:
        """Called up to `concurrency` times at once. A `SparringError` stops the run."""


Engine = Callable[[Plan, Budget, OnMessage | None], AbstractAsyncContextManager[Player]]


class _LocalPlayer:
    def __init__(self, plan: Plan, setup: Setup) -> None:
        self._setup, self._notes = setup, stage_notes(plan, setup)
        self._has_played = False

    @property
    def notes(self) -> list[str]:
        """Prices are still being looked up as the run starts."""
        return self._notes + (self._setup.pool.price_notes() if self._has_played else [])

    async def play(self, planned: Planned, index: int) -> Trial:
        self._has_played = True
        return await play_trial(planned.simulation, index, self._setup)


@asynccontextmanager
async def _local(plan: Plan, budget: Budget, on_message: OnMessage | None) -> AsyncIterator[Player]:
    async with open_stage(plan, budget, on_message) as setup:
        yield _LocalPlayer(plan, setup)


def _temporal(
    plan: Plan, budget: Budget, on_message: OnMessage | None
) -> AbstractAsyncContextManager[Player]:
    require_extra("temporal", "--engine temporal")
    from sparring.runs.temporal.coordinator import open_player

    return open_player(plan, budget)


ENGINES: dict[EngineName, Engine] = {"local": _local, "temporal": _temporal}
