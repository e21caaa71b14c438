"""Draft from each topic, and write every draft as soon as it is made."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from sparring.authoring.drafting.from_rule import from_rule
from sparring.authoring.drafting.from_transcript import from_transcript
from sparring.authoring.drafting.policy import Rule
from sparring.authoring.drafting.sources import Topic, read_topics
from sparring.authoring.work import (
    OnProgress,
    Outages,
    Steps,
    author_of,
    each,
    free_name,
    open_models,
    plan_without_app,
    tools_in_config,
)
from sparring.domain.base import Value
from sparring.domain.errors import SetupError, SparringError
from sparring.domain.simulation import Simulation
from sparring.domain.usage import Meter, Usage
from sparring.domain.wording import one_line
from sparring.llm.client import Llm
from sparring.project.folder import Project
from sparring.project.saving import new_path, save_new
from sparring.project.simulations import checked_simulation
from sparring.runs.options import Options
from sparring.runs.plan import Plan
from sparring.support.trees import with_texts

FOLDER = "drafts"
LIMIT = 50


class Covered(Value, frozen=True, kw_only=True):
    """A rule, a description or a transcript, and the drafts that it got."""

    place: str
    rule: str | None
    """None for a transcript, whose words are not repeated."""
    simulations: list[str] = []
    error: str | None = None
    left_out: bool = False
    """It was past the limit."""


class Drafts(Value, frozen=True, kw_only=True):
    covered: list[Covered]
    uncovered: list[Covered]
    usage: Usage

    @property
    def simulations(self) -> list[str]:
        return [name for one in self.covered for name in one.simulations]

    @property
    def exit_code(self) -> int:
        return 3 if any(one.error for one in self.uncovered) else 0


async def draft(
    project: Project,
    sources: Sequence[str | Path] = (),
    *,
    limit: int = LIMIT,
    folder: str = FOLDER,
    model: str | None = None,
    options: Options | None = None,
    on_progress: OnProgress | None = None,
) -> Drafts:
    """Each source is a description, a policy or prompt file, or a file of transcripts."""
    if limit < 1:
        raise SetupError("the limit must be at least 1")
    folder = folder.rstrip("/")
    new_path(project, "simulations", free_name(project, folder, "draft"))
    plan = plan_without_app(project, options)
    topics = await asyncio.to_thread(read_topics, plan, sources)
    author, meter = author_of(plan.loaded.config.models, model), Meter()
    async with open_models(plan, [author]) as answerers:
        steps = Steps(len(topics[:limit]), on_progress)
        drafter = _Drafter(plan, answerers.pool.llm(author, "author", meter), folder, steps)
        results = await each(topics[:limit], drafter.cover, plan.options.concurrency)
    results += [replace(_bare(topic), left_out=True) for topic in topics[limit:]]
    return Drafts(
        covered=[one for one in results if one.simulations],
        uncovered=[one for one in results if not one.simulations],
        usage=meter.usage(),
    )


def _bare(topic: Topic) -> Covered:
    subject = topic.subject
    return Covered(place=topic.place, rule=subject.text if isinstance(subject, Rule) else None)


class _Drafter:
    def __init__(self, plan: Plan, llm: Llm, folder: str, steps: Steps) -> None:
        self._llm, self._folder, self._steps = llm, folder, steps
        self._root, self._secrets = plan.project.root, plan.loaded.secrets
        self._tools = [tool.name for tool in tools_in_config(plan)]
        app = plan.loaded.config.app
        self._sandboxed = bool(app and app.assistant and self._tools)
        self._outages = Outages()

    async def cover(self, topic: Topic) -> Covered:
        try:
            drafts = [self._checked(one) for one in await self._drafts(topic)]
            covered = replace(_bare(topic), simulations=[self._save(d, topic) for d in drafts])
        except SparringError as error:
            covered = replace(_bare(topic), error=self._secrets.hide(str(error)))
        self._steps.advance("error" if covered.error else "drafted")
        return covered

    async def _drafts(self, topic: Topic) -> list[Simulation]:
        with self._outages.guard():
            if isinstance(topic.subject, Rule):
                return await from_rule(self._llm, topic.subject, self._tools, self._sandboxed)
            return await from_transcript(self._llm, topic.subject, self._tools)

    def _checked(self, simulation: Simulation) -> Simulation:
        """In the widest tier, so that no draft gates a release before somebody has read it."""
        hidden = with_texts(simulation, self._secrets.hide, but=("handoff", "answer"))
        return checked_simulation(replace(hidden, tier="full"), "draft").simulation

    def _save(self, simulation: Simulation, topic: Topic) -> str:
        project = Project(self._root)
        name = free_name(project, self._folder, simulation.name)
        origin = one_line(f"Drafted by {self._llm.name} from {topic.place}.", 400)
        save_new(project, name, simulation, self._secrets.hide(origin))
        return name
