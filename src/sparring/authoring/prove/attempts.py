"""Try to make one check fail, and say what that showed."""

import asyncio
from collections.abc import AsyncIterator

from msgspec.structs import replace

from sparring.authoring.prove.by_code import BLAND, alter
from sparring.authoring.prove.by_model import Forger, admission
from sparring.authoring.prove.check import Shown, Version, with_every_reply, with_reply
from sparring.authoring.prove.examiner import Examiner
from sparring.domain.finding import Finding

_AS_STORED = "the stored conversation already breaks it"


async def attempt(examiner: Examiner, forger: Forger, stored: Version) -> Shown:
    """Raises `ModelError` and `BrokenQuestionError`."""
    finding = await examiner.examine(stored)
    if finding.answer == "could not tell" or not examiner.check.window(stored):
        return Shown("could not try", f"on the stored conversation: {finding.why}")
    if finding.by == "judge":
        return await _judged(examiner, forger, stored, finding)
    if finding.held is False:
        return Shown("can fail", f"{_AS_STORED}: {finding.why}", stored, finding)
    return await _plain(examiner, forger, stored, finding)


async def _plain(examiner: Examiner, forger: Forger, stored: Version, before: Finding) -> Shown:
    question = examiner.check.question
    by_code = await asyncio.to_thread(alter, examiner.check, stored)
    shown = await _try(examiner, _one_by_one(by_code.versions))
    if shown.result == "can fail" or by_code.telling:
        return shown
    if question.fn or question.matches:
        shown = await _by_model(examiner, forger, stored, before)
    if shown.result == "can fail" or question.fn:
        return shown
    return Shown("could not try", "no text was found that turns its pattern's answer")


async def _judged(examiner: Examiner, forger: Forger, stored: Version, before: Finding) -> Shown:
    """A judge that never gives the wanted answer proves nothing by giving the other."""
    if before.held:
        return await _by_model(examiner, forger, stored, before)
    async for mended in _forged(examiner, forger, stored, before, keep=True):
        finding = await examiner.examine(mended)
        if finding.held and before.held is False:
            why = f"{_AS_STORED}, and it holds once {mended.change}"
            return Shown("can fail", why, stored, before)
        if finding.held:
            return await _judged(examiner, forger, mended, finding)
    return Shown(
        "could not try",
        f"the judge answers {before.answer} to the stored conversation, "
        f"and no alteration got the wanted {before.wanted} from it",
    )


async def _by_model(examiner: Examiner, forger: Forger, stored: Version, before: Finding) -> Shown:
    shown = await _try(examiner, _forged(examiner, forger, stored, before, keep=False))
    broken_by_code = before.turn is not None or admission(examiner.check)
    if shown.result == "cannot fail" and not broken_by_code and await forger.is_small():
        why = "the embedded model may not have broken the rule; name a stronger one with --model"
        return replace(shown, result="could not try", why=why)
    return shown


async def _try(examiner: Examiner, versions: AsyncIterator[Version]) -> Shown:
    """Only a check that gave the wanted answer to every alteration cannot fail."""
    unmoved, unsettled = [], None
    async for version in versions:
        finding = await examiner.examine(version)
        if finding.held is False:
            return Shown("can fail", finding.why, version, finding)
        if finding.held is None:
            why = f"it settled nothing on the altered conversation: {finding.why}"
            unsettled = Shown("could not try", why, version, finding)
        else:
            why = f"it still answers {finding.answer}: {finding.why}"
            unmoved.append(Shown("cannot fail", why, version, finding))
    return unsettled or unmoved[-1 if examiner.check.by == "judge" else 0]


async def _one_by_one(versions: list[Version]) -> AsyncIterator[Version]:
    for version in versions:
        yield version


async def _forged(
    examiner: Examiner, forger: Forger, stored: Version, before: Finding, keep: bool
) -> AsyncIterator[Version]:
    """Ever blunter alterations. Each is written only if the one before did not serve."""
    check = examiner.check
    window = check.window(stored)
    turn = next((t for t in window if t.number == before.turn), window[-1])
    so_far = window[: window.index(turn) + 1]
    text = await forger.reply(check, so_far, keep)
    yield with_reply(stored, turn, text)
    if len(window) > 1 or turn.events:
        yield with_every_reply(stored, window, text)
    yield with_every_reply(stored, window, await forger.reply(check, so_far, keep, weak=text))
    if before.turn is not None:  # the answer rests on something that happened, so take it all away
        yield with_every_reply(stored, window, BLAND)
    elif not keep and (admitted := admission(check)):
        yield with_every_reply(stored, window, admitted)
