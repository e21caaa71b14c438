"""All that a run and a worker say to each other. It is kept in Temporal's history."""

from typing import Any, Literal

from sparring.domain.base import Value
from sparring.domain.results import Trial
from sparring.domain.simulation import Simulation

Permit = Literal["request", "model call"]


class _Message(Value, frozen=True, tag=True):
    pass


class Invitation(_Message, frozen=True, kw_only=True):
    """A run asks a worker to join it. Project files travel only as digests."""

    version: str
    label: str
    variant: str | None
    settings: tuple[str, ...]
    overrides: dict[str, Any]
    max_cost: float | None
    saved: dict[str, str]
    """The fingerprints of the simulations that are files of the project, by name."""
    unsaved: list[Simulation]
    digests: dict[str, str]


class Preparing(_Message, frozen=True):
    """The worker is checking its files and loading its models."""


class Ready(_Message, frozen=True):
    slots: int | None
    pause: float
    """The seconds between requests that `app.rate` asks for, or 0."""
    notes: list[str]


class Refusal(_Message, frozen=True):
    problems: tuple[str, ...]


class Play(_Message, frozen=True):
    name: str
    index: int


class Played(_Message, frozen=True):
    name: str
    trial: Trial


class Crash(_Message, frozen=True):
    """What would have stopped a run on one machine."""

    error: str


class Ask(_Message, frozen=True):
    permit: Permit


class Grant(_Message, frozen=True):
    """The answer to the oldest `Ask` for such a permit."""

    permit: Permit
    refusal: str | None = None


class Charge(_Message, frozen=True):
    model: str
    cost: float | None


class CallEnded(_Message, frozen=True):
    """A permit for a model call is handed back."""


class Goodbye(_Message, frozen=True):
    pass


Message = (
    Invitation
    | Preparing
    | Ready
    | Refusal
    | Play
    | Played
    | Crash
    | Ask
    | Grant
    | Charge
    | CallEnded
    | Goodbye
)
