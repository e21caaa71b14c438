"""The answerer of `ends_within`."""

from sparring.domain.finding import Verdict
from sparring.domain.results import Ending
from sparring.domain.simulation import HandoffRule
from sparring.domain.wording import count

_CONCLUSIONS = ("user done", "criteria met", "halt")


def ends_within(limit: int, ending: Ending, turns: int, rule: HandoffRule) -> Verdict:
    concluded = ending in _CONCLUSIONS or (ending == "handoff" and rule != "forbidden")
    return Verdict(
        answer="yes" if concluded and turns <= limit else "no",
        why=f"it ended with `{ending}` after {count(turns, 'turn')}",
    )
