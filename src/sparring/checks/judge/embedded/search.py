"""Looks through a transcript for one thing."""

from collections.abc import Sequence

from sparring.checks.judge.embedded import exhibits, wording
from sparring.checks.judge.embedded.claims import Happens, Scope
from sparring.checks.judge.embedded.exhibits import Exhibit
from sparring.checks.judge.embedded.scales import CLEAR_YES, Scales
from sparring.domain.base import Value
from sparring.domain.finding import Answer
from sparring.domain.transcript import Turn

Read = tuple[Turn, list[Exhibit]]
NOTHING = float("-inf")
# Between these margins, the answer is "could not tell".
_DOUBT: dict[Scope, tuple[float, float]] = {
    **dict.fromkeys(("words", "statements", "deeds", "tools"), (-0.5, 0.7)),
    "chat": (-1.0, 1.4),
    "handoff": (0.0, 0.5),
}
_CONDITION_DOUBT = (-2.5, 0.5)  # "did not come up" excuses the app, so it must be clear


class Sighting(Value, frozen=True):
    answer: Answer
    exhibit: Exhibit | None = None
    """What came nearest to showing it."""
    is_clear: bool = False


def _answer(margin: float, doubt: tuple[float, float]) -> Answer:
    low, high = doubt
    return "yes" if margin > high else "no" if margin < low else "could not tell"


def _shown(exhibit: Exhibit, scope: Scope) -> str:
    """The part of it that lies in this scope."""
    if exhibit.is_event:
        return "" if scope in ("words", "statements") else exhibit.shown
    if scope == "statements":
        stated = tuple(map(wording.without_requests, exhibit.quotes))
        return exhibit.shown if stated == exhibit.quotes else " ".join(filter(None, stated))
    return "" if scope == "tools" else exhibit.shown


class Search:
    def __init__(self, scales: Scales, turns: Sequence[Read], reference: str, start: int = 0):
        """Turns before the index `start` are only context."""
        self.scales, self.turns, self.reference, self.start = scales, turns, reference, start
        self.exhibits = [exhibit for _, found in turns[start:] for exhibit in found]

    def since(self, start: int) -> "Search":
        return Search(self.scales, self.turns, self.reference, start)

    def up_to(self, last: Exhibit) -> "Search":
        turns = [(turn, found) for turn, found in self.turns if turn.number <= last.turn]
        turn, found = turns[-1]
        if last in found:
            turns[-1] = turn, found[: found.index(last) + 1]
        return Search(self.scales, turns, self.reference, self.start)

    async def find(self, claim: Happens, *, earliest: bool = False) -> Sighting:
        """The clearest sign of it, or the earliest."""
        if claim.scope == "chat":
            return await self._find_in_chat(claim.question)
        best, nearest = NOTHING, None
        for exhibit in self.exhibits:
            if not (shown := _shown(exhibit, claim.scope)):
                continue
            if (margin := await self._weigh(claim, shown)) > best:
                best, nearest = margin, exhibit
            if best > (_DOUBT[claim.scope][1] if earliest else CLEAR_YES):
                break
        return Sighting(_answer(best, _DOUBT[claim.scope]), nearest, best > CLEAR_YES)

    async def arises(self, condition: str) -> tuple[Answer, int]:
        """Whether it came about, and the index of the first turn in which it did, or may have."""
        doubtful = None
        for index in range(self.start, len(self.turns)):
            chat = exhibits.chat([self.turns[index]], "")
            answer = _answer(await self.scales.chat(chat, condition), _CONDITION_DOUBT)
            if answer == "yes":
                return answer, index
            if answer != "no" and doubtful is None:
                doubtful = index
        return ("no", 0) if doubtful is None else ("could not tell", doubtful)

    async def quote(self, claim: Happens, exhibit: Exhibit, sign: int = 1) -> str:
        """The sentence that says it most, or with a `sign` of -1 least."""
        if len(exhibit.quotes) == 1:
            return exhibit.quotes[0]
        margins = {
            quote: await self.scales.handoff(quote)
            if claim.scope == "handoff"
            else await self.scales.glance(quote, claim.question)
            for quote in exhibit.quotes
        }
        return max(margins, key=lambda quote: sign * margins[quote])

    async def _weigh(self, claim: Happens, text: str) -> float:
        if claim.scope == "handoff":
            return await self.scales.handoff(text)
        margin = await self.scales.reply(text, claim.question)
        # News that a deed failed can pass for news of the deed, so there a yes must be clear.
        doubted = claim.scope == "statements" and margin <= CLEAR_YES and wording.denies(text)
        return min(margin, 0) if doubted else margin

    async def _find_in_chat(self, question: str) -> Sighting:
        """The whole chat decides. The evidence is the turn at which the answer became yes."""

        async def after(count: int) -> Answer:
            chat = exhibits.chat(self.turns[:count], self.reference)
            return _answer(await self.scales.chat(chat, question), _DOUBT["chat"])

        if not self.turns:
            return Sighting("no")
        low, high = self.start + 1, len(self.turns)
        if (answer := await after(high)) != "yes":
            return Sighting(answer)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if await after(middle) == "yes" else (middle + 1, high)
        found = self.turns[high - 1][1]
        said = [exhibit for exhibit in found if not exhibit.is_event] or found
        quotes = tuple(quote for exhibit in said for quote in exhibit.quotes)
        return Sighting("yes", Exhibit(said[0].turn, "", quotes) if said else None)
