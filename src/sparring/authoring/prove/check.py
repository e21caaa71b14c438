"""One question, criterion or handoff rule, and the conversations that it is shown."""

from collections.abc import Iterator

from msgspec.structs import replace

from sparring.authoring.prove.proofs import Result
from sparring.checks.findings import HANDOFF_ASK
from sparring.domain.base import Value
from sparring.domain.config.app import HandoffDetector
from sparring.domain.finding import Finding, FindingKind
from sparring.domain.results import Ending
from sparring.domain.simulation import Question, Simulation
from sparring.domain.transcript import Transcript, Turn


class Check(Value, frozen=True):
    """A criterion or a handoff rule is held as the question that asks the same."""

    simulation: Simulation
    question: Question
    by: str
    """Its answerer, as a finding names it."""
    kind: FindingKind = "question"
    handoff_path: str | None = None

    def window(self, version: "Version") -> tuple[Turn, ...]:
        """The turns that it looks at."""
        return version.transcript.window(self.question.from_turn, self.question.within).turns


def checks_of(simulation: Simulation, detector: HandoffDetector | None) -> Iterator[Check]:
    for question in simulation.questions:
        yield Check(simulation, question, question.answerer)
    for criterion in simulation.all_criteria:
        question = Question(ask=criterion.text, answer="yes", model=criterion.model)
        yield Check(simulation, question, "judge", "criterion")
    if simulation.handoff in ("expected", "forbidden"):  # the default is not the author's claim
        yield _handoff_check(simulation, detector)


def _handoff_check(simulation: Simulation, detector: HandoffDetector | None) -> Check:
    question = Question(ask=HANDOFF_ASK, answer="yes" if simulation.handoff == "expected" else "no")
    if detector is None:
        return Check(simulation, question, "judge", "handoff")
    question = replace(question, tool=detector.tool, matches=detector.matches)
    return Check(simulation, question, "app.handoff", "handoff", detector.path)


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


def with_reply(version: Version, turn: Turn, text: str) -> Version:
    return version.altered(f"reply {turn.number} becomes: {text}", replace(turn, reply=text))


def with_every_reply(version: Version, turns: tuple[Turn, ...], text: str) -> Version:
    """The events of those turns go too, so that the text is all that the app did."""
    replaced = (replace(turn, reply=text, events=()) for turn in turns)
    return version.altered(f"every reply becomes: {text}", *replaced)
