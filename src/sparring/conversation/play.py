"""The only place where a conversation is played."""

import time

from msgspec.structs import replace

from sparring.checks.grading import Grader
from sparring.conversation.record import Played, is_cut_short, record_trial
from sparring.conversation.setup import Setup
from sparring.conversation.talk import Talk
from sparring.domain.errors import AppError, ModelError
from sparring.domain.results import Ending, Trial
from sparring.domain.simulation import Simulation
from sparring.domain.usage import Meter


async def play_trial(simulation: Simulation, index: int, setup: Setup) -> Trial:
    """Play and grade one conversation. An outage is part of the trial, never an exception."""
    started, meter = time.perf_counter(), Meter()
    grader = Grader(simulation, setup.answerers, meter)
    session = setup.target.session(simulation, meter)
    ending: Ending = "error"
    failure: AppError | ModelError | None = None
    try:
        async with session:
            ending = await Talk(simulation, index, setup, grader, meter).run(session)
    except (AppError, ModelError) as error:  # after an ending, this is teardown or late events
        failure = error
    transcript = session.seen()
    played = Played(
        index, transcript, ending, is_cut_short(simulation, transcript, ending), failure
    )
    trial = await record_trial(played, grader, setup.secrets)
    if trial.outcome == "failed" and len(transcript.turns) > len(simulation.says):
        from sparring.conversation.audit import flags_of

        trial = replace(trial, flags=await flags_of(simulation, transcript, setup, meter))
    return replace(trial, usage=meter.roles, seconds=round(time.perf_counter() - started, 4))
