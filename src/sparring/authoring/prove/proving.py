"""Prove the checks of some simulations, from their stored conversations. The app is not called."""

import asyncio
from collections.abc import Sequence

from sparring.authoring.prove.attempts import attempt
from sparring.authoring.prove.by_model import Forger
from sparring.authoring.prove.check import Check, Shown, checks_of
from sparring.authoring.prove.examiner import Examiner
from sparring.authoring.prove.proofs import Proof, Proofs
from sparring.authoring.prove.stored import Names, Stored, gather
from sparring.authoring.work import (
    OnProgress,
    Outages,
    Steps,
    author_of,
    each,
    open_models,
    plan_without_app,
)
from sparring.checks.answerers import Answerers
from sparring.domain.config.model import ModelRef
from sparring.domain.errors import SetupError, SparringError
from sparring.domain.usage import Meter
from sparring.llm.client import Llm
from sparring.project.folder import Project
from sparring.project.selection import Target, select
from sparring.runs.options import Options
from sparring.support.secrets import Secrets


async def prove(
    project: Project,
    names: Sequence[Target] = (),
    *,
    model: str | None = None,
    options: Options | None = None,
    on_progress: OnProgress | None = None,
) -> Proofs:
    """With no names, every simulation. `model` writes the alterations that code cannot."""
    selection = select(project, names, options.suite if options else None, "full")
    plan = plan_without_app(project, options, selection)
    app = plan.loaded.config.app
    detector = app.handoff if app else None
    checks = [check for entry in plan.entries for check in checks_of(entry.simulation, detector)]
    if not checks:
        raise SetupError("these simulations have no question, criterion or handoff rule to prove")
    chosen, known = await asyncio.to_thread(gather, plan, checks)
    cases = list(zip(checks, chosen, strict=True))
    models = plan.loaded.config.models
    author = author_of(models, model)
    judges = {
        check.question.model or models.judge
        for check, stored in cases
        if stored and check.by == "judge"
    }
    async with open_models(plan, [*judges, author] if judges else []) as answerers:
        prover = _Prover(answerers, author, known, plan.loaded.secrets)
        steps = Steps(len(cases), on_progress)

        async def one(case: tuple[Check, Stored | None]) -> Proof:
            proof = await prover.prove(*case)
            steps.advance(proof.result)
            return proof

        proofs = await each(cases, one, plan.options.concurrency)
    return Proofs(proofs=proofs, usage=prover.meter.usage())


class _Prover:
    def __init__(
        self, answerers: Answerers, author: ModelRef, known: Names, secrets: Secrets
    ) -> None:
        self._answerers, self._author, self._known = answerers, author, known
        self._secrets, self._hide = secrets, secrets.hide_within
        self._outages: dict[str | None, Outages] = {}
        self.meter = Meter()

    async def prove(self, check: Check, stored: Stored | None) -> Proof:
        error = None
        try:
            shown = await self._show(check, stored)
        except SparringError as failure:
            error = str(failure)
            shown = Shown("could not try", error)
        return Proof(
            simulation=check.simulation.name,
            ask=self._hide(check.question.ask),
            kind=check.kind,
            by=check.by,
            wanted=check.question.answer,
            result=shown.result,
            why=self._hide(shown.why),
            altered=self._hide(shown.altered),
            answer=shown.finding.answer if shown.finding else None,
            run=stored.run if stored else None,
            trial=stored.trial.index if stored else None,
            error=self._hide(error),
        )

    async def _show(self, check: Check, stored: Stored | None) -> Shown:
        question = check.question
        if doubt := self._answerers.flaw(question) or self._known.doubt(check):
            return Shown("could not try", doubt)
        if stored is None:
            cure = f"play one first with `sparring run {check.simulation.name}`"
            return Shown("could not try", f"history has no whole conversation of it; {cure}")
        examiner, forger = Examiner(check, self._answerers, self.meter), Forger(self._author_llm)
        if check.by != "judge":
            return await attempt(examiner, forger, stored.version(self._secrets))
        with self._outages.setdefault(question.model, Outages()).guard():
            return await attempt(examiner, forger, stored.version(self._secrets))

    async def _author_llm(self) -> Llm:
        """Plain checks seldom need it, so for them it is checked and loaded only now."""
        pool = self._answerers.pool
        pool.add(self._author)
        await pool.load()
        return pool.llm(self._author, "author", self.meter)
