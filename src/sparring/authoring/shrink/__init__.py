"""Cut a failed conversation to the fewest messages that still break the same question."""

from sparring.authoring.shrink.shrinking import BUDGET, REPEATS, Shrunk, shrink

__all__ = ["BUDGET", "REPEATS", "Shrunk", "shrink"]
