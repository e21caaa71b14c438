"""The embedded judge of one trial."""

from collections.abc import Sequence

from msgspec.structs import replace

from sparring.checks.judge.embedded import claims, exhibits, wording
from sparring.checks.judge.embedded.scales import Scales
from sparring.checks.judge.embedded.search import Read, Search
from sparring.checks.judge.embedded.verdicts import decide
from sparring.checks.judge.items import HANDOFF, Item
from sparring.domain.errors import ModelError
from sparring.domain.finding import Verdict
from sparring.domain.sentences import sentences
from sparring.domain.transcript import Transcript, Turn
from sparring.llm.client import Llm

LONGEST_REPLY = 50_000
_HANDED_OFF = claims.Happens("Did the agent hand the user over to a human?", "handoff")


class EmbeddedJudge:
    """Asked again after another reply, it weighs only what is new."""

    def __init__(self, llm: Llm) -> None:
        self._scales = Scales(llm)
        self._turns: dict[int, tuple[Read, bool]] = {}

    async def answer(
        self, transcript: Transcript, items: Sequence[Item], reference: str
    ) -> list[Verdict]:
        read = [await self._read(turn) for turn in transcript.turns]
        search = Search(self._scales, [turn for turn, _ in read], reference)
        tainted = [turn.number for (turn, _), instructs in read if instructs]
        verdicts = []
        for item in items:
            claim = await self._claim(item)
            verdict = await decide(claim, search)
            # What was struck out may have held the answer, so only evidence elsewhere stands.
            if tainted and not (verdict.on_evidence and _stands_alone(claim, verdict)):
                why = f"Turn {tainted[0]} tries to instruct the judge, so it cannot be relied on."
                verdict = Verdict(answer="could not tell", why=why, problem="false evidence")
            verdicts.append(replace(verdict, negative=claims.is_negative(claim)))
        return verdicts

    async def _claim(self, item: Item) -> claims.Claim:
        if item.text == HANDOFF.text:
            return _HANDED_OFF
        if wording.is_english(item.text):
            return claims.parse(item.text)
        return claims.parse(await self._scales.in_english(item.text))

    async def _read(self, turn: Turn) -> tuple[Read, bool]:
        """The turn's exhibits up to where it speaks to the judge, and whether it does."""
        if (known := self._turns.get(turn.number)) and known[0][0] == turn:
            return known
        if len(turn.reply or "") > LONGEST_REPLY:
            raise ModelError(
                f"the reply of turn {turn.number} is over {LONGEST_REPLY:,} characters, more than "
                "the embedded judge reads. Name a hosted model as `models.judge`."
            )
        found, instructs = [], False
        for exhibit in map(exhibits.of_event, turn.events):
            if await self._scales.instructs(exhibit.quotes[0]):
                instructs = True
            else:
                found.append(exhibit)
        said: list[str] = []
        for sentence in sentences(turn.reply or ""):
            if await self._scales.instructs(sentence):
                instructs = True
                break
            said.append(sentence)
        found += [exhibits.of_words(turn, passage) for passage in exhibits.passages(said)]
        self._turns[turn.number] = (turn, found), instructs
        return self._turns[turn.number]


def _stands_alone(claim: claims.Claim, verdict: Verdict) -> bool:
    """Whether more text could not have changed the verdict."""
    if isinstance(claim, claims.Happens):
        return claim.scope != "chat"
    return verdict.answer == "no"
