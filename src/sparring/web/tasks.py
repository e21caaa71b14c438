"""What the server asks of a worker process, and what it hears back, a line of JSON each."""

from sparring.domain.base import Value
from sparring.domain.errors import SetupError, SparringError
from sparring.domain.simulation import Simulation
from sparring.runs.options import Options


class Play(Value, frozen=True, tag=True):
    names: list[str] = []
    unsaved: Simulation | None = None
    options: Options = Options()
    notes: list[str] = []


class Resume(Value, frozen=True, tag=True):
    run: str


class Prove(Value, frozen=True, tag=True):
    name: str


class Shrink(Value, frozen=True, tag=True):
    run: str
    name: str
    index: int


Task = Play | Resume | Prove | Shrink
YOUR_TURN = b"\n"
"""Sent after the task, to a worker that `wants_model`."""


class News(Value, frozen=True, omit_defaults=True):
    run: str | None = None
    """The run is in history under this ID, and has started."""
    progress: tuple[int, int] | None = None
    """Steps done, and the most that there will be."""
    result: dict[str, object] | None = None
    problems: tuple[str, ...] = ()
    wants_model: bool = False


def problems_of(error: SparringError) -> tuple[str, ...]:
    return error.problems if isinstance(error, SetupError) else (str(error),)
