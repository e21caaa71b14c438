"""The trials that reports show for a simulation's causes."""

from collections.abc import Callable, Iterable
from itertools import islice

from sparring.domain.results import Cause, SimulationResult, Trial

TrialsOf = Callable[[str], Iterable[Trial]]
"""Streams the trials of the simulation with this name."""


def examples(result: SimulationResult, trials_of: TrialsOf) -> list[tuple[Cause, Trial | None]]:
    """Each cause with its example, reading no further than the last of them."""
    if not result.causes:
        return []
    wanted = {cause.example for cause in result.causes}
    matching = (trial for trial in trials_of(result.name) if trial.index in wanted)
    found = {trial.index: trial for trial in islice(matching, len(wanted))}
    return [(cause, found.get(cause.example)) for cause in result.causes]


def clipped(text: str, longest: int) -> str:
    """The start and the end of a long text: a card ends with its findings."""
    if len(text) <= longest:
        return text
    gap = f"[{len(text) - longest:,} characters left out; the HTML and JSON reports have them]"
    return f"{text[: longest // 2]}\n{gap}\n{text[-longest // 2 :]}"
