"""Questions that the user's own function answers, in JavaScript or in Python."""

from sparring.checks.function.functions import Functions

__all__ = ["Functions"]
