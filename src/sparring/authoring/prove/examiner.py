"""Put a conversation to the answerer of one check, as a run would."""

from sparring.authoring.prove.check import Check, Version
from sparring.checks.answerers import Answerers
from sparring.checks.endings import ends_within
from sparring.checks.findings import criterion_finding, handoff_finding, question_finding
from sparring.checks.grading import Grader
from sparring.checks.judge.items import HANDOFF, Item
from sparring.checks.judge.panel import Ask, Panel
from sparring.domain.errors import BrokenQuestionError, ModelError
from sparring.domain.finding import Finding
from sparring.domain.simulation import Criterion, Simulation
from sparring.domain.transcript import Transcript
from sparring.domain.usage import Meter


class Examiner:
    def __init__(self, check: Check, answerers: Answerers, meter: Meter) -> None:
        self.check, self._answerers, self._meter = check, answerers, meter
        self._panel = Panel(lambda model: answerers.judge(model, meter), check.simulation.reference)

    async def examine(self, version: Version) -> Finding:
        """Raises `ModelError` and `BrokenQuestionError`, since neither proves anything."""
        finding = await self._finding(version)
        if finding.problem == "outage":
            raise self._panel.refusal or ModelError(finding.why)
        if finding.error:
            raise BrokenQuestionError(finding.error)
        return finding

    async def _finding(self, version: Version) -> Finding:
        check, transcript = self.check, version.transcript
        if check.by == "judge":
            return await self._judged(transcript)
        if limit := check.question.ends_within:
            rule = check.simulation.handoff_rule
            verdict = ends_within(limit, transcript, version.ending, rule, None)
            return question_finding(check.question, check.by, verdict, False)
        alone = Simulation(questions=(check.question,))
        if check.kind == "handoff":
            alone = Simulation(handoff=check.simulation.handoff)
        grader = Grader(alone, self._answerers, self._meter)
        return (await grader.grade(transcript, version.ending, False)).findings[0]

    async def _judged(self, transcript: Transcript) -> Finding:
        question, kind = self.check.question, self.check.kind
        item = HANDOFF if kind == "handoff" else Item(question.ask, kind)
        ask = Ask(item, question.model, question.from_turn, question.within)
        [verdict] = await self._panel.answer(transcript, [ask])
        if kind == "handoff":
            return handoff_finding(self.check.simulation, "judge", verdict, False)
        if kind == "criterion":
            return criterion_finding(Criterion(text=question.ask), verdict, False, False)
        return question_finding(question, "judge", verdict, False)
