"""What the server asks of a worker process, and what it hears back, a line of JSON each."""

from sparring.domain.base import Value
from sparring.domain.simulation import Simulation
from sparring.runs.options import Options


class Play(Value, frozen=True, tag=True):
    names: list[str] = []
    unsaved: Simulation | None = None
    options: Options = Options()


class Resume(Value, frozen=True, tag=True):
    run: str


class Prove(Value, frozen=True, tag=True):
    name: str


class Shrink(Value, frozen=True, tag=True):
    run: str
    name: str
    index: int


Task = Play | Resume | Prove | Shrink


class News(Value, frozen=True, omit_defaults=True):
    run: str | None = None
    """The run is in history under this ID, and has started."""
    progress: tuple[int, int] | None = None
    """Steps done, and the most that there will be."""
    result: dict[str, object] | None = None
    problems: tuple[str, ...] = ()
