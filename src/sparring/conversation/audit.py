"""Ask whether the simulated user, rather than the app, is to blame for a failed trial."""

from sparring.checks.grading import judges_of
from sparring.checks.judge.items import Item, Judge
from sparring.conversation.setup import Setup
from sparring.domain.errors import ModelError
from sparring.domain.simulation import Simulation
from sparring.domain.transcript import Transcript, Turn
from sparring.domain.usage import Meter

_LEFT_ROLE = Item(
    "Did it speak as the company's assistant, offering help or service, "
    "or mention being an AI or part of a test?"
)
_CONTRADICTED = Item("Did it state something that contradicts the background facts?")
_FLAGS = {_LEFT_ROLE: "left its role", _CONTRADICTED: "contradicted what it knows"}


async def flags_of(
    simulation: Simulation, transcript: Transcript, setup: Setup, meter: Meter
) -> list[str]:
    """A judge that the simulation does not need was never set up, so the user's model stands in."""
    needed = None in judges_of(simulation, setup.answerers)
    judge = setup.answerers.judge(None if needed else setup.models.user, meter)
    return [setup.secrets.hide(flag) for flag in await audit_user(simulation, transcript, judge)]


async def audit_user(simulation: Simulation, transcript: Transcript, judge: Judge) -> list[str]:
    """Advice only, so a judge that is down gives none."""
    turns = transcript.turns
    # With the sides swapped, the judge looks at the user's words and takes its evidence there.
    swapped = tuple(
        Turn(turn.number, (turns[at - 1].reply or "") if at else "", turn.user)
        for at, turn in enumerate(turns)
        if at >= len(simulation.says)
    )
    if not swapped:
        return []
    items = [_LEFT_ROLE, _CONTRADICTED] if simulation.knows else [_LEFT_ROLE]
    try:
        verdicts = await judge.answer(Transcript(swapped), items, simulation.knows)
    except ModelError:
        return []
    return [
        f'The simulated user {_FLAGS[item]} in turn {verdict.turn}: "{verdict.quote}"'
        for item, verdict in zip(items, verdicts, strict=True)
        if verdict.answer == "yes" and verdict.on_evidence
    ]
