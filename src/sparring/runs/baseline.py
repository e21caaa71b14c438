"""Find an earlier run, in history or in a `--json` file, and gate a new run on it."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from sparring.domain.errors import SetupError
from sparring.domain.results import Run
from sparring.history.store import History
from sparring.runs.plan import Plan


def find_run(history: History, given: str) -> Run:
    """`given` is a `--json` file, a run's ID or `last`."""
    path = Path(given)
    if not path.is_file() and path.suffix != ".json":
        return history.run(given)
    try:
        top = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, msgspec.Raw])
        # The trials are most of the file, and no comparison needs them.
        results = msgspec.json.decode(
            top.get("simulations", b"[]"), type=list[dict[str, msgspec.Raw]]
        )
        slim = {**top, "simulations": [{**r, "trials": msgspec.Raw(b"[]")} for r in results]}
        run = msgspec.json.decode(msgspec.json.encode(slim), type=Run)
    except OSError as error:
        raise SetupError(f"{given}: cannot read it: {error.strerror}") from None
    except ValueError as error:
        raise SetupError(f"{given}: not a report of `sparring run --json`: {error}") from None
    if run.format != 1:
        raise SetupError(f"{given}: its format is {run.format}; upgrade Sparring to read it")
    return run


def with_baseline(plan: Plan, history: History) -> tuple[Plan, Run | None]:
    """The plan is stored for `--resume`, by which time `last` would mean the run itself."""
    given = plan.options.baseline
    if given is None:
        return plan, None
    baseline = find_run(history, given)
    if baseline.id == plan.resumes:
        raise SetupError(
            f"--baseline {given} is the run that is being resumed; name an earlier one"
        )
    lasting = str(Path(given).absolute()) if Path(given).is_file() else baseline.id
    return replace(plan, options=replace(plan.options, baseline=lasting)), baseline


def gate_on(baseline: Run, run: Run) -> Run:
    from sparring.domain.comparison import baseline_failures

    return replace(run, baseline=baseline.id, regressions=baseline_failures(baseline, run))
