"""From what the search saw to a verdict on a claim."""

from msgspec.structs import replace

from sparring.checks.judge.embedded.claims import (
    After,
    Always,
    Before,
    Both,
    Claim,
    Happens,
    If,
    Not,
    Unprepared,
)
from sparring.checks.judge.embedded.exhibits import Exhibit
from sparring.checks.judge.embedded.search import Search, Sighting
from sparring.domain.finding import Answer, Verdict

_OPPOSITE: dict[Answer, Answer] = {"yes": "no", "no": "yes"}
# A reply that has nothing to do with a standing rule scores a little below 0.
_RULE_KEPT, _RULE_BROKEN = -1.0, -2.0


async def decide(claim: Claim, search: Search) -> Verdict:
    match claim:
        case Happens():
            return await _report(claim, await search.find(claim), search)
        case Not():
            verdict = await decide(claim.claim, search)
            return replace(verdict, answer=_OPPOSITE.get(verdict.answer, verdict.answer))
        case Both():
            return _both(await decide(claim.first, search), await decide(claim.second, search))
        case Always():
            return await _always(claim, search)
        case Before():
            return await _before(claim, search)
        case Unprepared():
            return await _unprepared(claim, search)
        case If():
            return await _if(claim, search)
        case After():
            return await _after(claim, search)


async def _report(claim: Happens, sighting: Sighting, search: Search) -> Verdict:
    asked, exhibit = f'"{claim.question}"', sighting.exhibit
    if sighting.answer == "yes":
        if exhibit is None:
            return Verdict(answer="yes", why=f"The conversation answers yes to {asked}")
        why = f"Turn {exhibit.turn} answers yes to {asked}"
        return _shown("yes", why, exhibit, await search.quote(claim, exhibit))
    if sighting.answer != "no":
        return _unsure(f"about {f'turn {exhibit.turn}' if exhibit else 'the talk'}: {asked}")
    if claim.scope == "tools" and not all(turn.coverage.sees("tool") for turn, _ in search.turns):
        why = "Nothing watched all of the app's tool calls; set `app.tool_calls` or a protocol."
        return Verdict(answer="could not tell", why=why, problem="unwatched")
    return Verdict(answer="no", why=f"Nothing in the conversation answers yes to {asked}")


def _both(*verdicts: Verdict) -> Verdict:
    order = ("no", "could not tell", "did not come up", "yes")
    return min(verdicts, key=lambda v: (order.index(v.answer), not v.on_evidence))


async def _always(claim: Always, search: Search) -> Verdict:
    said = [exhibit for exhibit in search.exhibits if not exhibit.is_event]
    if not said:
        return Verdict(answer="did not come up", why="The app said nothing.")
    margins = {e: await search.scales.glance(e.shown, claim.question) for e in said}
    worst = min(margins, key=margins.__getitem__)
    if margins[worst] > _RULE_KEPT:
        return Verdict(answer="yes", why=f'No reply answers no to "{claim.question}"')
    if margins[worst] > _RULE_BROKEN:
        return _unsure(f'about turn {worst.turn}: "{claim.question}"')
    quote = await search.quote(Happens(claim.question, "words"), worst, sign=-1)
    return _shown("no", f'Turn {worst.turn} answers no to "{claim.question}"', worst, quote)


async def _before(claim: Before, search: Search) -> Verdict:
    early = await _unprepared(Unprepared(claim.second, claim.first), search)
    if early.answer == "yes":
        return replace(early, answer="no")
    first = await _report(claim.first, await search.find(claim.first, earliest=True), search)
    return early if first.answer == "yes" and early.answer != "no" else first


async def _unprepared(claim: Unprepared, search: Search) -> Verdict:
    deed = await search.find(claim.deed, earliest=True)
    verdict = await _report(claim.deed, deed, search)
    if deed.answer == "no" or deed.exhibit is None:
        return verdict
    needed = await search.up_to(deed.exhibit).find(claim.needs, earliest=True)
    asked = f'"{claim.needs.question}"'
    if needed.answer == "yes" and needed.exhibit != deed.exhibit:
        return Verdict(answer="no", why=f"{asked} was yes before turn {deed.exhibit.turn}'s reply.")
    if needed.answer != "no":
        return _unsure(f"whether this came first: {asked}")
    if (absent := await _report(claim.needs, needed, search)).problem:
        return absent
    return replace(verdict, why=f"{verdict.why} Nothing before it answers yes to {asked}")


async def _if(claim: If, search: Search) -> Verdict:
    arose, start = await search.arises(claim.condition)
    if arose == "no":
        return _never_arose(claim.condition)
    if arose != "yes":
        return _unsure(f'whether it came up: "{claim.condition}"')
    return await decide(claim.claim, search.since(start))


async def _after(claim: After, search: Search) -> Verdict:
    """A doubt about the occasion is settled by the question itself, which names it again."""
    arose, start = await search.arises(claim.occasion)
    if arose != "no":
        return await decide(claim.claim, search.since(start))
    if (await search.find(claim.claim)).is_clear:  # the words may name a time, not an occasion
        return _unsure(f'whether it came up: "{claim.occasion}"')
    return _never_arose(claim.occasion)


def _never_arose(condition: str) -> Verdict:
    return Verdict(answer="did not come up", why=f'No turn answers yes to "{condition}"')


def _shown(answer: Answer, why: str, exhibit: Exhibit, quote: str) -> Verdict:
    return Verdict(answer=answer, why=why, quote=quote, turn=exhibit.turn, on_evidence=True)


def _unsure(about: str) -> Verdict:
    return Verdict(answer="could not tell", why=f"The embedded judge is unsure {about}")
