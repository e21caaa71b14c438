"""Results in words, the same in every report."""

import re

from sparring.domain.results import Ending, Latency, SimulationResult, Totals, Trial
from sparring.domain.usage import Spend, Usage

ENDINGS: dict[Ending, str] = {
    "script done": "The script ran out.",
    "user done": "The user had finished.",
    "criteria met": "Every criterion was met.",
    "criterion broken": "A criterion was broken.",
    "halt": "A reply held the halt text.",
    "handoff": "The app handed the user to a person.",
    "turn limit": "The turn limit was reached.",
    "single turn": "Only the first message was sent, because the app is given no history.",
    "error": "An error stopped the conversation.",
}
SINGLE_TURN_CURE = (
    "Only the first message of each conversation is sent, because the request has neither "
    "{{messages}} nor {{thread}}. Put one of them in the app's `body`."
)
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Control and direction characters are spelt out, so that text cannot drive a terminal."""
    spelt = _CONTROLS.sub(lambda found: repr(found[0])[1:-1], text.replace("\r\n", "\n"))
    return spelt.replace("##[", "## [")  # CI runners obey this anywhere in a line


def one_line(text: str, longest: int = 200) -> str:
    line = printable(" ".join(text[: 4 * longest].split()))
    return line if len(line) <= longest else f"{line[: longest - 3]}..."


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(rate: float | None) -> str:
    """Never rounds up to 100% or down to 0%."""
    if rate is None:
        return "n/a"
    return f"{rate:.0%}" if rate in (0, 1) else f"{min(max(rate, 0.01), 0.99):.0%}"


def span(bounds: tuple[float, float]) -> str:
    return f"{percent(bounds[0])} to {percent(bounds[1])}"


def needed(required: float) -> str:
    return f"{required * 100:g}%"


def milliseconds(ms: float) -> str:
    return f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.1f} s"


def dollars(cost: float | None) -> str:
    if cost is None:
        return "price unknown"
    return f"${cost:,.2f}" if cost >= 1 or cost == 0 else f"${cost:.4f}"


def describe_spend(spend: Spend | Usage) -> str:
    return (
        f"{count(spend.requests, 'call')}, {spend.input_tokens:,} tokens in, "
        f"{spend.output_tokens:,} out, {dollars(spend.cost_usd)}"
    )


def describe_totals(totals: Totals) -> str:
    parts = [
        f"{number:,} {outcome}"
        for outcome in ("passed", "failed", "inconclusive", "error")
        if (number := getattr(totals, outcome))
    ]
    return ", ".join(parts) or "none played"


def describe_rate(result: SimulationResult) -> str:
    if result.interval is None:
        return "no trial settled"
    return (
        f"{percent(result.pass_rate)} passed (95% interval {span(result.interval)}; "
        f"needs {needed(result.required_rate)})"
    )


def describe_latency(latency: Latency) -> str:
    first = latency.first_token_ms
    mean, worst = milliseconds(latency.mean_ms), milliseconds(latency.max_ms)
    text = f"replies took {mean} on average, {worst} at worst"
    return text if first is None else f"{text}; first token after {milliseconds(first)}"


def remarks(result: SimulationResult) -> list[str]:
    """What a reader needs to know beside the outcome."""
    said = []
    if result.quarantine:
        said.append(f"quarantined, so it does not gate: {result.quarantine}")
    elif not result.gates:
        said.append("its questions did not come up, so it does not gate")
    if result.unplayed:
        said.append(f"{count(result.unplayed, 'trial')} went unplayed")
    if result.decided_early:
        said.append(f"decided early, after {result.totals.trials} of {result.planned} trials")
    elif result.too_close_to_call:
        said.append("the interval spans the required rate, so another run could go the other way")
    return said


def cause_of(trial: Trial) -> str:
    """Why a trial did not pass, in one line."""
    if trial.outcome == "failed":
        broken = [finding for finding in trial.findings if finding.held is False]
        return "; ".join(f"{f.ask} (wanted {f.wanted}, got {f.answer})" for f in broken)
    if trial.outcome == "error":
        return trial.error or ""
    if trial.cut_short:
        return f"cut short: {ENDINGS[trial.ending]}"
    unsettled = [f for f in trial.findings if f.held is None and not f.waived]
    return "; ".join(f"{f.ask} ({f.answer})" for f in unsettled) or "nothing was settled"
