"""How many files and connections the system still lets this process open."""

import sys
from contextlib import suppress
from pathlib import Path

_FOR_FILES = 24  # history, reports, modules imported late, name look-ups, child processes
_PLENTY = 1_000_000


def conversations_at_once() -> int:
    """Each may hold three: to the app, back from its recorder, and to the model for its tools."""
    if sys.platform == "win32":
        return _PLENTY
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY:
        return _PLENTY
    with suppress(OSError):
        limit -= sum(1 for _ in Path("/dev/fd").iterdir())
    return max(1, (limit - _FOR_FILES) // 3)


def allow_many_connections() -> None:
    with suppress(ImportError, ValueError, OSError):  # Windows has no such limit
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_000 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
