"""The answerer of `ends_within`."""

from sparring.domain.finding import Verdict
from sparring.domain.results import Ending
from sparring.domain.simulation import HandoffRule
from sparring.domain.transcript import Transcript
from sparring.domain.wording import count

_CONCLUSIONS = ("user done", "criteria met", "halt")


def ends_within(
    limit: int, transcript: Transcript, ending: Ending, rule: HandoffRule, handoff: Verdict | None
) -> Verdict:
    turns = len(transcript.replied)
    if ending == "handoff" and handoff and handoff.turn:  # the judge may have found it afterwards
        turns = handoff.turn
    why = f"it ended with `{ending}` after {count(turns, 'turn')}"
    permitted = rule != "forbidden"
    if turns <= limit and (ending in _CONCLUSIONS or (ending == "handoff" and permitted)):
        return Verdict(answer="yes", why=why)
    if permitted and handoff and handoff.answer == "could not tell":
        return handoff  # one may have ended it in time
    return Verdict(answer="no", why=why)
