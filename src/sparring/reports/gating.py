"""Why a run is red or green, so that every report agrees with the exit code."""

from typing import Literal, NamedTuple

from sparring.domain.changes import OVERALL
from sparring.domain.outcome import WORST_FIRST, exit_code, exit_code_of
from sparring.domain.results import Outcome, Run, SimulationResult
from sparring.domain.wording import count


class Mark(NamedTuple):
    """A simulation's, or the run's own, part in the exit code."""

    kind: Literal["failure", "error", "skipped", "passed"]
    reason: str = ""


def mark(result: SimulationResult, run: Run) -> Mark:
    code = exit_code_of(result, run)
    if code == 1:
        cause = _cause(result, "failed")
        return Mark("failure", f"Worse than the baseline: {cause}" if run.baseline else cause)
    if code == 2:
        return Mark("error", f"A question is broken: {_cause(result, 'error')}")
    if code and run.strict and result.untold:
        return Mark("error", "An answer was 'could not tell', which --strict does not allow.")
    if code:
        return Mark("error", f"Not checked: {_cause(result, 'error', 'inconclusive')}")
    if result.outcome == "passed":
        return Mark("passed")
    if result.quarantine:
        return Mark("skipped", f"{result.outcome}, but quarantined: {result.quarantine}")
    if result.outcome == "failed":
        return Mark("skipped", "It failed, but is no worse than the baseline.")
    return Mark("skipped", "Its questions did not come up.")


def _cause(result: SimulationResult, *outcomes: Outcome) -> str:
    otherwise = f"{result.totals.passed} of {count(result.planned, 'planned trial')} passed"
    return next((cause.reason for cause in result.causes if cause.outcome in outcomes), otherwise)


def run_mark(run: Run) -> Mark | None:
    """What makes the run red, apart from any one simulation."""
    if run.status != "completed":
        return Mark("error", f"The run did not finish: {run.error or f'it is {run.status}'}")
    if OVERALL in run.regressions:
        return Mark("failure", "Taken together, the simulations are worse than the baseline.")
    if exit_code(run) and not any(exit_code_of(result, run) for result in run.simulations):
        return Mark("error", "Nothing in the run was settled.")
    return None


def state(run: Run) -> Outcome:
    """The run's outcome, with `--strict` and `--baseline` applied."""
    code = exit_code(run)
    if code in (0, 1):
        return "failed" if code else "passed"
    return "error" if run.totals.error or run.status == "failed" else "inconclusive"


def headline(run: Run) -> str:
    passed = sum(result.outcome == "passed" for result in run.simulations)
    return f"{passed:,} of {count(len(run.simulations), 'simulation')} passed"


def warnings(run: Run) -> list[str]:
    """Why the run's state may not be what its simulations' outcomes suggest."""
    whole = run_mark(run)
    found = [whole.reason] if whole else []
    if run.error and run.status == "completed":
        found.append(run.error)
    if run.baseline:
        worse = ", ".join(run.regressions) or "nothing"
        found.append(f"Worse than the baseline, run {run.baseline}: {worse}.")
    if untold := refused_by_strict(run):
        found.append(f"--strict allows no 'could not tell', which came up in {', '.join(untold)}.")
    return found


def refused_by_strict(run: Run) -> list[str]:
    return [r.name for r in run.simulations if run.strict and r.untold and not r.quarantine]


def worst_first(run: Run) -> list[SimulationResult]:
    return sorted(
        run.simulations, key=lambda r: (not exit_code_of(r, run), WORST_FIRST.index(r.outcome))
    )
