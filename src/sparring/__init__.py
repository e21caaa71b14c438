"""Sparring tests conversational AI apps. Names load on first use, so importing it is free."""

from importlib import import_module

TYPE_CHECKING = False  # importing `typing` would cost every app that only records
if TYPE_CHECKING:
    from typing import Any

    from sparring.api import arun as arun
    from sparring.api import run as run
    from sparring.authoring_api import calibrate as calibrate
    from sparring.authoring_api import new as new
    from sparring.authoring_api import prove as prove
    from sparring.authoring_api import shrink as shrink
    from sparring.domain.errors import SetupError as SetupError
    from sparring.domain.errors import SparringError as SparringError
    from sparring.domain.results import Run as Run
    from sparring.domain.simulation import Criterion as Criterion
    from sparring.domain.simulation import Question as Question
    from sparring.domain.simulation import Simulation as Simulation
    from sparring.trace import failed as failed
    from sparring.trace import read as read
    from sparring.trace import record as record
    from sparring.trace import tool as tool
    from sparring.trace import tools as tools
    from sparring.trace import wrote as wrote

__version__ = "0.1.0"

_EXPORTS = {
    "api": ("run", "arun"),
    "authoring_api": ("calibrate", "prove", "shrink", "new"),
    "domain.errors": ("SetupError", "SparringError"),
    "domain.results": ("Run",),
    "domain.simulation": ("Criterion", "Question", "Simulation"),
    "trace": ("failed", "read", "record", "tool", "tools", "wrote"),
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}


def __getattr__(name: str) -> "Any":
    if name not in _HOMES:
        raise AttributeError(f"module 'sparring' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"sparring.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(_HOMES)
