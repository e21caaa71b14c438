"""What the authoring commands share: progress, concurrency, and models without an app."""

import asyncio
import re
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from itertools import chain, count
from typing import TypeVar

from msgspec.structs import replace

from sparring.checks.answerers import Answerers
from sparring.domain.base import Value
from sparring.domain.config.model import EMBEDDED, ModelRef, Models
from sparring.domain.errors import ModelError, ModelRefusedError
from sparring.domain.ports import ToolSpec
from sparring.llm.budget import Budget
from sparring.project.folder import Project
from sparring.project.selection import Selection
from sparring.runs.options import Options
from sparring.runs.plan import Plan, plan_of
from sparring.runs.stage import open_grading
from sparring.sandbox.tool_file import read_tool_file

T = TypeVar("T")
R = TypeVar("R")
_MOST_OUTAGES_IN_A_ROW = 8
_LONGEST_NAME = 80


class Progress(Value, frozen=True):
    done: int
    total: int
    """For `shrink` it is the budget, which is seldom used up."""
    outcome: str
    """How the latest step ended, in a word or two. Empty before the first."""


OnProgress = Callable[[Progress], None]


class Steps:
    """Counts steps, and tells whoever listens."""

    def __init__(self, total: int, listener: OnProgress | None) -> None:
        self.done, self.total, self._listener = 0, total, listener
        self._tell("")

    def advance(self, outcome: str) -> None:
        self.done += 1
        self._tell(outcome)

    def _tell(self, outcome: str) -> None:
        if self._listener:
            self._listener(Progress(self.done, self.total, outcome))


class Outages:
    """Tells when a model is down for good, so that each further step need not wait it out."""

    def __init__(self) -> None:
        self.latest: str | None = None
        self._hopeless = False
        self._in_a_row = 0

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Wraps one step. Raises `ModelError` in its place once there is no hope."""
        if self._hopeless:
            raise ModelError(self.latest)
        try:
            yield
        except ModelError as error:
            self.latest = str(error)
            self._in_a_row += 1
            refused = isinstance(error, ModelRefusedError)
            self._hopeless |= refused or self._in_a_row >= _MOST_OUTAGES_IN_A_ROW
            raise
        self._in_a_row = 0


async def each(items: Sequence[T], work: Callable[[T], Awaitable[R]], at_once: int) -> list[R]:
    """`work` on every item, in the items' order. The first exception ends the rest."""
    results: dict[int, R] = {}
    waiting = enumerate(items)

    async def hand() -> None:
        for at, item in waiting:
            results[at] = await work(item)
            await asyncio.sleep(0)  # work that never waits must still heed Ctrl-C

    hands = [asyncio.create_task(hand()) for _ in range(min(at_once, len(items)))]
    try:
        await asyncio.gather(*hands)
    finally:
        for task in hands:
            task.cancel()
        await asyncio.gather(*hands, return_exceptions=True)
    return [results[at] for at in range(len(items))]


def plan_without_app(
    project: Project, options: Options | None, selection: Selection | None = None
) -> Plan:
    """The app's keys are not needed, and there need be no config at all."""
    options = replace(options or Options(), replayable=False)
    return plan_of(project, selection or Selection([], ""), options)


@asynccontextmanager
async def open_models(plan: Plan, models: Iterable[ModelRef]) -> AsyncIterator[Answerers]:
    """A run's answerers, with just these models checked and loaded."""
    async with open_grading(replace(plan, entries=[]), Budget(plan.options.max_cost)) as answerers:
        for model in models:
            answerers.pool.add(model)
        await answerers.pool.load()
        yield answerers


def author_of(models: Models, named: str | None) -> ModelRef:
    """The model that writes. A project that names only a judge is spared the embedded model."""
    if named:
        return configured(named, models)
    return models.judge if models.user == EMBEDDED else models.user


def configured(name: str, models: Models) -> ModelRef:
    """A model that the config knows by this name keeps its server, key and price."""
    known = (models.judge, models.user, models.tools)
    return next((ref for ref in known if not isinstance(ref, str) and ref.name == name), name)


def tools_in_config(plan: Plan) -> list[ToolSpec]:
    """The tools that the config declares, as far as that shows without starting anything."""
    app = plan.loaded.config.app
    if app is None:
        return []
    held = app.assistant or app
    specs = [ToolSpec(tool.name, tool.description, tool.parameters) for tool in held.tools]
    if held.tools_file:
        specs += read_tool_file(plan.project.root / held.tools_file)
    described = {spec.name for spec in specs}
    return specs + [ToolSpec(name) for name in app.known_tools or () if name not in described]


def free_name(project: Project, folder: str, words: str) -> str:
    """A name made of these words that no simulation in that folder has."""
    stem = "-".join(re.findall(r"\w+", words.lower()))[:_LONGEST_NAME].strip("-") or "draft"
    first = f"{folder}/{stem}" if folder else stem
    names = chain([first], (f"{first}-{number}" for number in count(2)))
    taken = {name.lower() for name in project.simulation_paths}  # some disks ignore case
    return next(
        name
        for name in names
        if name.lower() not in taken and not (project.root / f"simulations/{name}.yaml").exists()
    )
