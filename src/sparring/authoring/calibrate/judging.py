"""Put labelled rows to judges, by the same path as a run's questions."""

import asyncio
from collections.abc import Sequence
from itertools import product
from pathlib import Path

from msgspec.structs import asdict, replace

from sparring.authoring.calibrate.scores import (
    Calibration,
    Judged,
    JudgeScore,
    figures_by_kind,
    figures_of,
    miss_of,
)
from sparring.authoring.marks import marks_path
from sparring.authoring.rows import Row, read_rows
from sparring.authoring.work import (
    OnProgress,
    Outages,
    Steps,
    configured,
    each,
    open_models,
    plan_without_app,
)
from sparring.checks.answerers import Answerers
from sparring.checks.judge.items import HANDOFF, Item
from sparring.checks.judge.panel import Ask, Panel
from sparring.domain.config.model import ModelRef
from sparring.domain.errors import ModelError, SetupError
from sparring.domain.finding import Verdict
from sparring.domain.usage import Meter
from sparring.project.documents import shown
from sparring.project.folder import Project
from sparring.runs.options import Options
from sparring.support.secrets import Secrets


async def calibrate(
    project: Project,
    files: Sequence[Path] = (),
    judges: Sequence[str] = (),
    *,
    options: Options | None = None,
    on_progress: OnProgress | None = None,
) -> Calibration:
    """With no files, the project's marks; with no judges, the project's judge."""
    plan = plan_without_app(project, options)
    rows = await asyncio.to_thread(_read, project, files)
    models = plan.loaded.config.models
    refs = [configured(name, models) for name in dict.fromkeys(judges)] or [models.judge]
    async with open_models(plan, refs) as answerers:
        steps = Steps(len(rows) * len(refs), on_progress)
        exams = [_Exam(ref, answerers, plan.loaded.secrets, steps) for ref in refs]
        # Row by row, so that a cost cap leaves every judge with the same rows.
        sittings = list(product(rows, exams))
        await each(sittings, lambda pair: pair[1].sit(*pair[0]), plan.options.concurrency)
    scores = [exam.score([place for place, _ in rows]) for exam in exams]
    return Calibration(**asdict(scores[0]), judges=scores)


def _read(project: Project, files: Sequence[Path]) -> list[tuple[str, Row]]:
    if not files and not marks_path(project).exists():
        raise SetupError(
            "there are no labelled rows; name a FILE.jsonl, "
            "or mark findings right or wrong in `sparring ui`"
        )
    paths = list(dict.fromkeys(files)) or [marks_path(project)]
    rows = [row for path in paths for row in read_rows(path)]
    if not rows:
        raise SetupError(f"{shown(paths[0])} has no rows; write one JSON object on each line")
    return rows


class _Exam:
    """One judge's pass over the rows."""

    def __init__(
        self, judge: ModelRef, answerers: Answerers, secrets: Secrets, steps: Steps
    ) -> None:
        self._judge, self._answerers, self._secrets, self._steps = judge, answerers, secrets, steps
        self._meter, self._outages = Meter(), Outages()
        self._judged: dict[str, Judged] = {}

    async def sit(self, place: str, row: Row) -> None:
        try:
            with self._outages.guard():
                judged = self._judged[place] = Judged(place, row, await self._verdict(row))
        except ModelError:
            self._steps.advance("error")
        else:
            said = judged.said
            self._steps.advance("right" if said == row.gold else "wrong" if said else "unsettled")

    async def _verdict(self, row: Row) -> Verdict:
        panel = Panel(lambda _: self._answerers.judge(self._judge, self._meter), row.reference)
        item = HANDOFF if row.asked_as == "handoff" else Item(row.ask, row.asked_as)
        ask = Ask(item, None, row.from_turn, row.within)
        [verdict] = await panel.answer(row.as_transcript(), [ask])
        if verdict.problem == "outage":
            raise panel.refusal or ModelError(verdict.why)
        hide = self._secrets.hide_within
        return replace(verdict, why=hide(verdict.why), quote=hide(verdict.quote))

    def score(self, places: Sequence[str]) -> JudgeScore:
        judged = [self._judged[place] for place in places if place in self._judged]
        return JudgeScore(
            **asdict(figures_of(judged)),
            judge=self._secrets.hide(self._answerers.pool.add(self._judge).name),
            rows=len(places),
            error=self._secrets.hide_within(self._outages.latest),
            usage=self._meter.usage(),
            kinds=figures_by_kind(judged),
            wrong=[miss_of(one) for one in judged if one.said not in (None, one.row.gold)],
            unsettled=[miss_of(one) for one in judged if one.said is None],
        )
