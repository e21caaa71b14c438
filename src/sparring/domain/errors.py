"""The one family of exceptions. Each message says where, what, and what to do next."""

from collections.abc import Iterable


class SparringError(Exception):
    """Shown to the user as it is, with no traceback."""

    exit_code = 3


class SetupError(SparringError):
    """Files, flags or the environment are wrong. Holds every problem that was found."""

    exit_code = 2

    def __init__(self, *problems: str) -> None:
        super().__init__("\n".join(problems))
        self.problems = problems


class AppError(SparringError):
    """The app gave no usable reply. Never the app's behaviour, so never a verdict."""


class ModelError(SparringError):
    """A model was down or unreadable, after retries."""


class ModelRefusedError(ModelError):
    """No retry can help (a bad key, exhausted quota), so the run stops."""


class OverBudgetError(ModelRefusedError):
    """The run has spent what it may. A trial that meets this is left unplayed."""


class BrokenQuestionError(SparringError):
    """A question cannot be answered as it is written."""

    exit_code = 2


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """The cure for an unknown name: the nearest known ones, or else what there is."""
    import difflib

    by_folded = {option.casefold(): option for option in known}
    if not by_folded:
        return "there are none"
    if near := difflib.get_close_matches(name.casefold(), by_folded, n=3):
        return f"did you mean {' or '.join(repr(by_folded[option]) for option in near)}?"
    options = sorted(by_folded.values())
    return f"choose from {', '.join(options[:25])}{', ...' if len(options) > 25 else ''}"
