"""A comparison in words: the terminal's text, and the pieces that pages share with it."""

from collections.abc import Iterator

from sparring.domain.changes import Comparison, Sample, Side, SimulationChange
from sparring.domain.wording import count, dollars, milliseconds, one_line, percent, printable, span
from sparring.reports.columns import columns
from sparring.reports.phrases import Row

_WORST_FIRST = ("worse", "better", "not comparable", "no clear change")


def describe(comparison: Comparison) -> str:
    headings = ("Simulation", "Before", "After", "p", "Verdict")
    paragraphs = [
        columns([headings, *map(_change_row, worst_first(comparison))]),
        columns([("", "Before", "After"), *side_by_side(comparison)]),
        "\n".join(
            [f"Overall: {comparison.overall}. {conclusion(comparison)}", *advice(comparison)]
        ),
    ]
    return printable("\n\n".join(paragraphs))


def worst_first(comparison: Comparison) -> list[SimulationChange]:
    return sorted(comparison.simulations, key=lambda c: _WORST_FIRST.index(c.verdict))


def conclusion(comparison: Comparison) -> str:
    verdicts = [change.verdict for change in comparison.simulations]
    counts = ", ".join(f"{verdicts.count(v)} {v}" for v in _WORST_FIRST if v in verdicts)
    simulations = f"Of {count(len(verdicts), 'simulation')}: {counts or 'none'}."
    if comparison.p_value is None:
        return simulations
    return f"{simulations} Overall p: {p_value(comparison.p_value)}."


def advice(comparison: Comparison) -> Iterator[str]:
    if comparison.could_show_nothing:
        yield "These samples could show nothing, whatever the app had done."
    if needed := comparison.runs_needed:
        small = sum(change.too_few for change in comparison.simulations)
        yield (
            f"{count(small, 'simulation')} had too few trials. Play both sides with at least "
            f"--runs {needed} to show a fall from all passes to none, or about --runs 20 to "
            "show one from 95% to 40%."
        )
    yield from comparison.notes


def side_by_side(comparison: Comparison) -> list[Row]:
    before, after = _facts(comparison.before), _facts(comparison.after)
    return [(label, before[label], after[label]) for label in before]


def p_value(p: float | None) -> str:
    if p is None:
        return "n/a"
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _facts(side: Side) -> dict[str, str]:
    spent, trials = side.usage.cost_usd, side.totals.trials
    return {
        "Run": side.id,
        "Variant": side.variant or "default",
        "Pass rate": f"{percent(side.pass_rate)} of {side.totals.settled:,} settled",
        "Mean reply": "n/a" if side.mean_latency_ms is None else milliseconds(side.mean_latency_ms),
        "Model tokens": f"{side.usage.input_tokens + side.usage.output_tokens:,}",
        "Model cost": dollars(spent),
        "Cost per trial": dollars(spent and spent / max(trials, 1)),
    }


def _change_row(change: SimulationChange) -> Row:
    remarks = [r for r in (change.reason, "quarantined" if change.quarantined else "") if r]
    verdict = f"{change.verdict} ({'; '.join(remarks)})" if remarks else change.verdict
    before, after = _sample(change.before), _sample(change.after)
    return one_line(change.name), before, after, p_value(change.p_value), verdict


def _sample(sample: Sample | None) -> str:
    if sample is None:
        return "not run"
    if sample.interval is None:
        return "none settled"
    return f"{sample.totals.passed}/{sample.totals.settled} ({span(sample.interval)})"
