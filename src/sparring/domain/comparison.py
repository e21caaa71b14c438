"""Whether one run is better or worse than another, beyond chance."""

from itertools import count

from sparring.domain.base import Value
from sparring.domain.changes import Change, Comparison, Sample, Side, SimulationChange
from sparring.domain.results import Run, SimulationResult
from sparring.domain.statistics import Table, cochran_mantel_haenszel, fisher_exact, tarone_level
from sparring.domain.tally import overall_latency

SIMULATION_ALPHA = 0.04
OVERALL_ALPHA = 0.01


class _Pair(Value, frozen=True):
    """A simulation's results in the two runs, either of which may lack it."""

    name: str
    before: SimulationResult | None
    after: SimulationResult | None

    @property
    def obstacle(self) -> str:
        """Why the two cannot be compared, if they cannot."""
        if self.before is None or self.after is None:
            return f"only in the {'first' if self.after is None else 'second'} run"
        if self.before.fingerprint != self.after.fingerprint:
            return "its file changed"
        for which, result in (("first", self.before), ("second", self.after)):
            if not _settled(result):
                return f"did not settle in the {which} run"
        return ""

    @property
    def table(self) -> Table | None:
        if self.obstacle or self.before is None or self.after is None:
            return None
        then, now = self.before.totals, self.after.totals
        return Table(then.passed, then.settled, now.passed, now.settled)

    @property
    def quarantined(self) -> bool:
        return self.after is not None and self.after.quarantine is not None


def compare(before: Run, after: Run) -> Comparison:
    """Test each simulation for a change in its pass rate, and all of them together."""
    pairs = _pairs(before, after)
    tables = [table for pair in pairs if (table := pair.table)]
    gating = [table for pair in pairs if (table := pair.table) and not pair.quarantined]
    level = tarone_level(tables, SIMULATION_ALPHA)
    changes = [_change(pair, level) for pair in pairs]
    p_value = cochran_mantel_haenszel(gating) if gating else None
    extremes = [_extreme(table) for table in gating]
    return Comparison(
        overall=_verdict(p_value, OVERALL_ALPHA, sum(table.shift for table in gating)),
        p_value=p_value,
        level=level,
        could_show_nothing=cochran_mantel_haenszel(extremes) > OVERALL_ALPHA
        and all(fisher_exact(table) > level for table in extremes),
        runs_needed=_runs_needed(len(tables)) if any(c.too_few for c in changes) else None,
        before=_side(before),
        after=_side(after),
        notes=_notes(before, after),
        simulations=changes,
    )


def baseline_failures(before: Run, after: Run) -> list[str]:
    """What `--baseline` fails on: all that is worse, and new failures where it cannot tell."""
    comparison = compare(before, after)
    new_failures = [
        pair.name
        for pair in _pairs(before, after)
        if _newly_fails(pair) and not _could_show_a_fall(pair, comparison.level)
    ]
    return new_failures + comparison.worse


def _newly_fails(pair: _Pair) -> bool:
    fails_now = pair.after is not None and pair.after.outcome == "failed"
    failed_then = pair.before is not None and pair.before.outcome == "failed"
    return fails_now and not failed_then and not pair.quarantined


def _could_show_a_fall(pair: _Pair, level: float) -> bool:
    """`--sequential` stops as soon as the gate is missed, which is too soon for a comparison."""
    if pair.table is None or (pair.after and pair.after.decided_early):
        return False
    return fisher_exact(pair.table._replace(passed_after=0)) <= level


def _pairs(before: Run, after: Run) -> list[_Pair]:
    then = {result.name: result for result in before.simulations}
    now = {result.name: result for result in after.simulations}
    return [_Pair(name, then.get(name), now.get(name)) for name in now | then]


def _settled(result: SimulationResult) -> bool:
    """One outage in twenty trials must not hide what the other nineteen show."""
    return 2 * result.totals.settled >= max(result.totals.trials + result.unplayed, 1)


def _extreme(table: Table) -> Table:
    """The clearest change that samples of these sizes can hold."""
    return table._replace(passed_before=table.settled_before, passed_after=0)


def _verdict(p_value: float | None, level: float, shift: float) -> Change:
    if p_value is None:
        return "not comparable"
    if p_value > level:
        return "no clear change"
    return "better" if shift > 0 else "worse"


def _change(pair: _Pair, level: float) -> SimulationChange:
    table = pair.table
    p_value = fisher_exact(table) if table else None
    too_few = table is not None and fisher_exact(_extreme(table)) > level
    return SimulationChange(
        name=pair.name,
        verdict=_verdict(p_value, level, table.shift if table else 0),
        reason="too few trials to tell" if too_few else pair.obstacle,
        p_value=p_value,
        too_few=too_few,
        quarantined=pair.quarantined,
        before=_sample(pair.before),
        after=_sample(pair.after),
    )


def _runs_needed(simulations: int) -> int:
    level = SIMULATION_ALPHA / simulations
    return next(runs for runs in count(1) if fisher_exact(Table(runs, runs, 0, runs)) <= level)


def _sample(result: SimulationResult | None) -> Sample | None:
    if result is None:
        return None
    return Sample(**{field: getattr(result, field) for field in Sample.__struct_fields__})


def _side(run: Run) -> Side:
    latency = overall_latency([result for result in run.simulations if result.totals.trials])
    return Side(
        id=run.id,
        variant=run.variant,
        started=run.started,
        totals=run.totals,
        pass_rate=run.pass_rate,
        usage=run.usage,
        mean_latency_ms=latency.mean_ms if latency else None,
    )


def _notes(before: Run, after: Run) -> list[str]:
    notes = []
    for run in (before, after):
        if run.status != "completed":
            notes.append(f"Run {run.id} did not complete: its status is {run.status}.")
        if any(result.decided_early for result in run.simulations):
            notes.append(
                f"Run {run.id} stopped simulations early (--sequential), which exaggerates their "
                "rates. Compare runs of a fixed length for exact p-values."
            )
    return notes
