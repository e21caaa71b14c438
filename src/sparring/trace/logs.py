"""Errors from `logging`, and those that escape a request."""

from __future__ import annotations

from functools import wraps

from sparring.trace.marks import failed
from sparring.trace.scope import is_watching
from sparring.trace.values import describe

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ERROR = 40
_REPORTED = "_sparring_reported"


def watch_logging(logger_class: Any) -> None:
    """Not a handler: that would turn `basicConfig` off, and miss loggers that do not propagate."""
    original = logger_class.callHandlers

    @wraps(original)
    def call_handlers(logger: Any, record: Any) -> Any:
        if (record.levelno or 0) >= _ERROR and is_watching():
            _report(record)
        return original(logger, record)

    logger_class.callHandlers = call_handlers


def report_unhandled(error: Exception) -> None:
    """The server logs it once the request is over, when nothing says whose it was."""
    if is_watching():
        failed(error)
        vars(error)[_REPORTED] = True


def _report(record: Any) -> None:
    error = record.exc_info[1] if isinstance(record.exc_info, tuple) else None
    if hasattr(error, _REPORTED):
        return
    try:
        message = record.getMessage()
    except Exception:
        message = describe(record.msg)
    failed(message if error is None else f"{message} ({describe(error)})")
