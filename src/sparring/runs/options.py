"""How a run is to be played: the flags of `sparring run`, and the arguments of `sparring.run`."""

from typing import Annotated, Any, Literal

from msgspec import Meta

from sparring.domain import limits
from sparring.domain.base import Value
from sparring.domain.simulation import Tier

EngineName = Literal["local", "temporal"]


class Options(Value, frozen=True, kw_only=True, omit_defaults=True):
    suite: str | None = None
    tier: Tier = "smoke"
    runs: Annotated[int, Meta(ge=1, le=limits.RUNS)] | None = None
    concurrency: Annotated[int, Meta(ge=1)] = 8
    variant: str | None = None
    settings: tuple[str, ...] = ()
    """Each as `KEY=VALUE`."""
    overrides: dict[str, Any] = {}
    """An overlay on the config, from Python or the web app."""
    strict: bool = False
    sequential: bool = False
    max_cost: Annotated[float, Meta(gt=0)] | None = None
    baseline: str | None = None
    engine: EngineName = "local"
    replayable: bool = True
    """False for a run that graded stored or imported conversations."""
