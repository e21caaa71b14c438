"""The engine behind `--engine temporal`: each trial is played by whichever worker has room."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from msgspec.structs import replace

from sparring.domain.errors import SetupError
from sparring.domain.results import Trial
from sparring.domain.tally import Planned
from sparring.domain.wording import count
from sparring.llm.budget import Budget
from sparring.runs.plan import Plan
from sparring.runs.temporal.crew import Crew
from sparring.runs.temporal.invitation import invitation_to
from sparring.runs.temporal.post import open_post

MOST_REPLAYS = 2


class TemporalPlayer:
    def __init__(self, crew: Crew) -> None:
        self._crew = crew
        self._replayed = 0

    @property
    def notes(self) -> list[str]:
        replayed = (
            f"Replayed {count(self._replayed, 'trial')} from the start, because a worker died; "
            "each is counted once."
        )
        return self._crew.notes + ([replayed] if self._replayed else [])

    async def play(self, planned: Planned, index: int) -> Trial:
        name, replays = planned.simulation.name, 0
        while not (trial := await self._crew.play(name, index)) and replays < MOST_REPLAYS:
            replays += 1
        self._replayed += replays > 0
        return replace(trial or _lost(index), replays=replays)


def _lost(index: int) -> Trial:
    return Trial(
        index=index,
        outcome="error",
        ending="error",
        error=f"its worker died each of the {MOST_REPLAYS + 1} times that it was played",
        transcript=[],
        findings=[],
        cut_short=True,
    )


@asynccontextmanager
async def open_player(plan: Plan, budget: Budget) -> AsyncIterator[TemporalPlayer]:
    """Raises `SetupError` unless a worker is ready to play."""
    invitation = invitation_to(plan)
    async with open_post(plan.loaded, plan.project.root) as post:
        crew = Crew(post, invitation, budget)
        keeping = asyncio.create_task(crew.keep())
        try:
            await crew.gather()
        except SetupError as error:
            raise SetupError(*map(plan.loaded.secrets.hide, error.problems)) from None
        else:
            yield TemporalPlayer(crew)
        finally:
            keeping.cancel()
