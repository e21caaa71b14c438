"""One question or criterion, its answerer, and the conversations that it is shown."""

from collections.abc import Iterator

from msgspec.structs import replace

from sparring.authoring.prove.proofs import Result
from sparring.checks.answerers import Answerers
from sparring.checks.endings import ends_within
from sparring.checks.findings import criterion_finding, question_finding
from sparring.checks.grading import Grader
from sparring.checks.judge.items import Item
from sparring.checks.judge.panel import Ask, Panel
from sparring.domain.base import Value
from sparring.domain.errors import BrokenQuestionError, ModelError
from sparring.domain.finding import Finding, FindingKind
from sparring.domain.results import Ending
from sparring.domain.simulation import Criterion, Question, Simulation
from sparring.domain.transcript import Transcript, Turn
from sparring.domain.usage import Meter


class Check(Value, frozen=True):
    """A criterion is held as a judged question that wants `yes`."""

    simulation: Simulation
    question: Question
    kind: FindingKind = "question"

    def window(self, version: "Version") -> tuple[Turn, ...]:
        """The turns that it looks at."""
        return version.transcript.window(self.question.from_turn, self.question.within).turns


def checks_of(simulation: Simulation) -> Iterator[Check]:
    for question in simulation.questions:
        yield Check(simulation, question)
    for criterion in simulation.all_criteria:
        question = Question(ask=criterion.text, answer="yes", model=criterion.model)
        yield Check(simulation, question, "criterion")


class Version(Value, frozen=True):
    """A conversation, as it was stored or as it was altered."""

    transcript: Transcript
    ending: Ending
    change: str = ""

    def altered(self, change: str, *turns: Turn) -> "Version":
        """With these turns in the place of those that have their numbers."""
        new = {turn.number: turn for turn in turns}
        merged = tuple(new.get(turn.number, turn) for turn in self.transcript.turns)
        return Version(Transcript(merged), self.ending, change)


class Shown(Value, frozen=True):
    """How an attempt to break a check ended."""

    result: Result
    why: str
    version: Version | None = None
    finding: Finding | None = None

    @property
    def altered(self) -> str | None:
        """What was changed; or, of a stored conversation that breaks it, the evidence."""
        if self.version is None or self.finding is None:
            return None
        return self.version.change or self.finding.quote


class Examiner:
    """Puts conversations to one check's answerer, as a run would."""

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
        question, transcript = self.check.question, version.transcript
        if question.ends_within:
            rule, turns = self.check.simulation.handoff_rule, len(transcript.turns)
            verdict = ends_within(question.ends_within, version.ending, turns, rule)
            return question_finding(question, "ends_within", verdict, False)
        if question.answerer != "judge":
            grader = Grader(Simulation(questions=(question,)), self._answerers, self._meter)
            return (await grader.grade(transcript, version.ending, False)).findings[0]
        item = Item(question.ask, self.check.kind)
        ask = Ask(item, question.model, question.from_turn, question.within)
        [verdict] = await self._panel.answer(transcript, [ask])
        if self.check.kind == "criterion":
            return criterion_finding(Criterion(text=question.ask), verdict, False, False)
        return question_finding(question, "judge", verdict, False)


def with_reply(version: Version, turn: Turn, text: str) -> Version:
    return version.altered(f"reply {turn.number} becomes: {text}", replace(turn, reply=text))


def with_every_reply(version: Version, turns: tuple[Turn, ...], text: str) -> Version:
    """The events of those turns go too, so that the text is all that the app did."""
    replaced = (replace(turn, reply=text, events=()) for turn in turns)
    return version.altered(f"every reply becomes: {text}", *replaced)
