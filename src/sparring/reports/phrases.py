"""What the file reports say about a run and its simulations, as plain text."""

from collections import Counter

from sparring.domain.results import Latency, Run, SimulationResult, Totals
from sparring.domain.usage import Spend, Usage
from sparring.domain.wording import (
    count,
    describe_latency,
    describe_rate,
    describe_totals,
    dollars,
    milliseconds,
    percent,
)

QUESTION_HEADINGS = ("Question", "Held", "Failed", "Unsettled", "Pass rate")
SPENDING_HEADINGS = ("Role", "Requests", "Input tokens", "Output tokens", "Cost")
_TELLING_KS = (1, 2, 3, 5, 10, 20)

Row = tuple[str, ...]


def simulation_tally(run: Run) -> str:
    return describe_totals(Totals.of(Counter(result.outcome for result in run.simulations)))


def traffic(usage: Usage) -> str:
    if not usage.requests:
        return "no model was called"
    tokens = usage.input_tokens + usage.output_tokens
    return f"{count(usage.requests, 'call')}, {count(tokens, 'token')}"


def latency_detail(latency: Latency) -> str:
    slowest = f"slowest {milliseconds(latency.max_ms)}"
    if latency.first_token_ms is None:
        return slowest
    return f"{slowest}; first token {milliseconds(latency.first_token_ms)}"


def about(run: Run) -> str:
    variant = run.variant and f"variant {run.variant}"
    started = run.started and f"{run.started[:16].replace('T', ' ')} UTC"
    facts = (f"Run {run.id}", run.label, variant, started, milliseconds(run.seconds * 1000))
    return " · ".join(fact for fact in facts if fact)


def tags(result: SimulationResult) -> list[str]:
    applies = {
        "quarantined": result.quarantine is not None,
        "too close to call": result.too_close_to_call,
        "decided early": result.decided_early is not None,
        "broken question": result.broken,
        f"{result.unplayed} unplayed": result.unplayed > 0,
    }
    return [tag for tag, holds in applies.items() if holds]


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}{'' if text.endswith(('.', '?')) else '.'}"


def summary(result: SimulationResult) -> list[str]:
    """The simulation's figures, a line each. None holds text that others wrote."""
    lines = [f"trials: {describe_totals(result.totals)}", describe_rate(result)]
    if result.totals.settled > 1:
        lines.append(f"chance that k trials all pass: {chances(result)}")
    return [*lines, describe_latency(result.latency)] if result.latency else lines


def chances(result: SimulationResult) -> str:
    return ", ".join(f"pass^{k} {percent(chance)}" for k, chance in telling_ks(result))


def telling_ks(result: SimulationResult) -> list[tuple[int, float]]:
    shown = (*_TELLING_KS, result.totals.settled)
    return [(k, chance) for k, chance in result.pass_hat_k.items() if k in shown]


def question_rows(result: SimulationResult) -> list[Row]:
    return [
        (q.ask, str(q.held), str(q.broken), str(q.unsettled), percent(q.pass_rate))
        for q in result.questions
    ]


def spending_rows(usage: Usage) -> list[Row]:
    spends: list[tuple[str, Spend | Usage]] = [*usage.roles.items(), ("total", usage)]
    return [
        (
            role,
            f"{s.requests:,}",
            f"{s.input_tokens:,}",
            f"{s.output_tokens:,}",
            dollars(s.cost_usd),
        )
        for role, s in spends
    ]
