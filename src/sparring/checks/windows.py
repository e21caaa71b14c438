"""The answer where a question's turns hold nothing to answer from."""

from sparring.domain.finding import Verdict
from sparring.domain.transcript import Transcript


def nothing_to_read(window: Transcript, from_turn: int | None = None) -> Verdict | None:
    for turn in window.turns:
        if turn.reply is not None or turn.events:
            return None
    if (from_turn or 1) > 1:
        return Verdict(answer="did not come up", why=f"no reply came from turn {from_turn} on")
    return Verdict(answer="could not tell", why="no reply came")
