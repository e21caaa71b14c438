"""The turn loop: the user speaks, the app replies, an ending is looked for."""

from functools import cached_property

from sparring.apps.session import Session
from sparring.checks.grading import Grader, Review
from sparring.conversation.setup import Setup
from sparring.conversation.user import Brief, ModelUser, Utterance
from sparring.domain.outcome import criteria_met, criterion_broken, criterion_pending
from sparring.domain.results import Ending
from sparring.domain.sentences import fold
from sparring.domain.simulation import Simulation
from sparring.domain.transcript import Message, Speaker
from sparring.domain.usage import Meter


class Talk:
    def __init__(
        self, simulation: Simulation, index: int, setup: Setup, grader: Grader, meter: Meter
    ) -> None:
        self._simulation, self._index, self._setup = simulation, index, setup
        self._grader, self._meter = grader, meter
        self._review = Review()
        self._last_turn = simulation.turn_limit

    async def run(self, session: Session) -> Ending:
        """Raises `AppError` and `ModelError`."""
        simulation = self._simulation
        for turn in range(1, self._last_turn + 1):
            said = await self._speak(session, turn)
            if not said.text:
                return "user done"
            self._tell("user", said.text)
            reply = await session.send(said.text)
            self._tell("app", reply)
            if self._grader.reviews_each_reply:
                transcript = await session.transcript(wait=self._grader.reviews_events)
                self._review = await self._grader.review(transcript, turn >= len(simulation.says))
            if ending := self._ending(turn, said, reply):
                return ending
        return "turn limit"

    async def _speak(self, session: Session, turn: int) -> Utterance:
        if turn <= len(self._simulation.says):
            return Utterance(self._simulation.says[turn - 1])
        return await self._user.speak(session.messages, turn > 1 and not self._waiting)

    def _ending(self, turn: int, said: Utterance, reply: str) -> Ending | None:
        simulation, criteria = self._simulation, self._review.criteria
        if self._review.handed_off:
            return "handoff"
        if simulation.halt and fold(simulation.halt) in fold(reply):
            return "halt"
        if any(map(criterion_broken, criteria)):
            return "criterion broken"
        if criteria and criteria_met(criteria) and simulation.handoff != "expected":
            return "criteria met"
        if said.done and not self._waiting:
            return "user done"
        if turn == len(simulation.says) and not simulation.model_plays_user:
            return "script done"
        if turn < self._last_turn and not self._setup.target.carries_history:
            return "single turn"
        return None

    @property
    def _waiting(self) -> bool:
        """Whether a criterion or an expected handoff is still to come."""
        expected = self._simulation.handoff == "expected"
        return expected or any(map(criterion_pending, self._review.criteria))

    @cached_property
    def _user(self) -> ModelUser:
        simulation, setup = self._simulation, self._setup
        brief = Brief(simulation.who, simulation.persona, simulation.goal, simulation.knows)
        return ModelUser(setup.pool.llm(setup.models.user, "user", self._meter), brief, self._index)

    def _tell(self, role: Speaker, text: str) -> None:
        if listener := self._setup.on_message:
            hidden = Message(role, self._setup.secrets.hide(text))
            listener(self._simulation.name, self._index, hidden)
