"""Grade one conversation: live, stored or imported."""

from collections.abc import Sequence

from sparring.checks.answerers import Answerers, broken
from sparring.checks.endings import ends_within
from sparring.checks.findings import criterion_finding, handoff_finding, question_finding
from sparring.checks.handoff import detect_handoff
from sparring.checks.judge.items import HANDOFF, Item
from sparring.checks.judge.panel import Ask, Panel
from sparring.checks.windows import nothing_to_read
from sparring.domain.base import Value
from sparring.domain.errors import BrokenQuestionError, ModelError
from sparring.domain.finding import Finding, Verdict
from sparring.domain.results import Ending
from sparring.domain.simulation import Question, Simulation
from sparring.domain.transcript import Transcript
from sparring.domain.usage import Meter


class Review(Value, frozen=True):
    """Where a conversation stands after a reply."""

    criteria: Sequence[Verdict] = ()
    handoff: Verdict | None = None

    @property
    def handed_off(self) -> bool:
        return _handed_off(self.handoff)


class Graded(Value, frozen=True):
    findings: list[Finding]
    ending: Ending


def judges_of(simulation: Simulation, answerers: Answerers) -> set[str | None]:
    """The pinned judges that a simulation calls, and None for the project's own."""
    judged = [q.model for q in simulation.questions if q.answerer == "judge"]
    judged += [criterion.model for criterion in simulation.all_criteria]
    if answerers.handoff is None and _handoff_matters(simulation):
        judged.append(None)
    return set(judged)


def _handed_off(handoff: Verdict | None) -> bool:
    return handoff is not None and handoff.answer == "yes"


def _handoff_matters(simulation: Simulation) -> bool:
    return (
        simulation.handoff_rule != "either"
        or bool(simulation.criteria)
        or any(question.ends_within for question in simulation.questions)
    )


class Grader:
    """One trial's grader. It asks no model the same thing about the same turns twice."""

    def __init__(self, simulation: Simulation, answerers: Answerers, meter: Meter) -> None:
        self.panel = Panel(lambda model: answerers.judge(model, meter), simulation.reference)
        self._simulation, self._answerers = simulation, answerers
        self._criteria = [Ask(Item(c.text, "criterion"), c.model) for c in simulation.all_criteria]
        judged = answerers.handoff is None and _handoff_matters(simulation)
        self._handoff = [Ask(HANDOFF)] if judged else []
        self._detected: Verdict | None = None

    @property
    def reviews_each_reply(self) -> bool:
        detector, rule = self._answerers.handoff, self._simulation.handoff
        return bool(detector or self._criteria or rule == "expected")

    @property
    def reviews_events(self) -> bool:
        """Whether a review must first wait for late events."""
        detector = self._answerers.handoff
        return detector is None or bool(detector.tool or self._criteria)

    async def review(self, transcript: Transcript, with_criteria: bool) -> Review:
        """Raises `ModelError`."""
        criteria = self._criteria if with_criteria else []
        verdicts = await self.panel.answer(transcript, criteria + self._handoff)
        if outage := next((v for v in verdicts if v.problem == "outage"), None):
            raise ModelError(outage.why)
        # Earlier replies were looked at when they came.
        newest = Transcript(transcript.turns[-1:])
        handoff = verdicts[-1] if self._handoff else await self._detect(newest)
        return Review(verdicts[: len(criteria)], handoff)

    async def grade(self, transcript: Transcript, ending: Ending, cut_short: bool) -> Graded:
        simulation = self._simulation
        questions = [(question, question.answerer) for question in simulation.questions]
        asks = [
            Ask(Item(q.ask), q.model, q.from_turn, q.within) for q, by in questions if by == "judge"
        ]
        verdicts = await self.panel.answer(transcript, asks + self._criteria + self._handoff)
        handoff = verdicts.pop() if self._handoff else await self._detect(transcript)
        if _handed_off(handoff) and ending != "error":
            ending = "handoff"

        judged = iter(verdicts)
        findings = []
        for question, by in questions:
            if by == "judge":
                verdict = next(judged)
            elif limit := question.ends_within:
                verdict = ends_within(limit, transcript, ending, simulation.handoff_rule, handoff)
            else:
                verdict = await self._plain(question, by, transcript)
            findings.append(question_finding(question, by, verdict, cut_short))
        waives = _handed_off(handoff) and simulation.handoff == "expected"
        for criterion, verdict in zip(simulation.all_criteria, judged, strict=True):
            findings.append(criterion_finding(criterion, verdict, cut_short, waives))
        if handoff and self._bears_on_the_outcome(handoff):
            by = "judge" if self._handoff else "app.handoff"
            findings.append(handoff_finding(simulation, by, handoff, cut_short))
        return Graded(findings, ending)

    def _bears_on_the_outcome(self, handoff: Verdict) -> bool:
        return self._simulation.handoff_rule != "either" or handoff.problem == "broken question"

    async def _plain(self, question: Question, by: str, transcript: Transcript) -> Verdict:
        if flaw := self._answerers.flaw(question):
            return broken(flaw)
        window = transcript.window(question.from_turn, question.within)
        return nothing_to_read(window, question.from_turn) or await self._answerers.answer_plainly(
            question, by, window
        )

    async def _detect(self, transcript: Transcript) -> Verdict | None:
        detector = self._answerers.handoff
        if detector is None or self._detected:
            return self._detected
        try:
            return nothing_to_read(transcript) or await detect_handoff(detector, transcript)
        except BrokenQuestionError as error:
            self._detected = broken(f"app.handoff: {error}")  # a slow pattern is run only once
            return self._detected
