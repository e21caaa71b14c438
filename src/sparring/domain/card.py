"""The failure card: what a person needs in order to act, as plain lines."""

from collections.abc import Callable, Iterator
from typing import Literal

from sparring.domain.finding import Finding
from sparring.domain.outcome import exit_code, exit_code_of
from sparring.domain.results import Run, SimulationResult, Trial
from sparring.domain.sentences import as_json, describe_event
from sparring.domain.transcript import Event, Turn
from sparring.domain.wording import (
    ENDINGS,
    SINGLE_TURN_CURE,
    count,
    describe_totals,
    milliseconds,
    one_line,
    printable,
    remarks,
)

Tone = Literal["failed", "error", "inconclusive", "passed", "quote", "plain", "faint"]
Line = tuple[Tone, str]
_LONGEST_MESSAGE = 400
_MOST_TURNS = 4


def trial_card(result: SimulationResult, trial: Trial, whole: bool = False) -> str:
    return "\n".join(text for _, text in card_lines(result, trial, whole))


def card_lines(result: SimulationResult, trial: Trial, whole: bool = False) -> Iterator[Line]:
    """With `whole`, every turn and finding, rather than those that explain the outcome."""
    which = f"  (trial {trial.index + 1} of {result.planned})" if result.planned > 1 else ""
    yield trial.outcome, f"{trial.outcome.upper()}  {one_line(result.name)}{which}"
    if result.who:
        yield from _field("plain", "who", result.who)
    if trial.error:
        yield from _field("error", "error", trial.error)
    findings = trial.findings if whole else _telling(trial)
    for finding in findings:
        yield from _finding(finding, trial)
    yield from _conversation(trial, findings, whole)
    ending = SINGLE_TURN_CURE if trial.ending == "single turn" else ENDINGS[trial.ending]
    yield from _field("faint", "ending", ending)
    for flag in trial.flags:
        yield from _field("inconclusive", "doubt", flag)
    if trial.replays:
        yield from _field("faint", "replayed", f"{count(trial.replays, 'time')}: a worker died")
    if result.command and not whole:
        yield from _field("plain", "again", result.command)


def simulation_cards(
    result: SimulationResult, trial_at: Callable[[int], Trial], most: int = 3
) -> Iterator[Line]:
    """One example for each cause."""
    for cause in result.causes[:most]:
        yield from card_lines(result, trial_at(cause.example))
        if cause.count > 1:
            yield from _field("faint", "same", f"{cause.count} trials had this cause")
        yield "plain", ""
    for cause in result.causes[most:]:
        yield "faint", f"  also {count(cause.count, 'trial')}: {one_line(cause.reason)}"


def explain_simulation(result: SimulationResult) -> str:
    """Needs `result.trials`."""
    by_index = {trial.index: trial for trial in result.trials}
    lines = [text for _, text in simulation_cards(result, by_index.__getitem__)]
    summary = [describe_totals(result.totals), *remarks(result)]
    if result.untold and not result.causes:
        summary.append("an answer was `could not tell`")
    return "\n".join([*lines, one_line(f"{result.name}: {'; '.join(summary)}", 600)])


def explain_run(run: Run) -> str:
    """Why the run is not green, or "" when it is."""
    if not exit_code(run):
        return ""
    blamed = [result for result in run.simulations if exit_code_of(result, run)]
    parts = [explain_simulation(result) for result in blamed or run.simulations]
    head = f"run {run.id}: {run.outcome} ({describe_totals(run.totals)})"
    return "\n\n".join([head, *filter(None, [printable(run.error or "")]), *parts])


def _telling(trial: Trial) -> list[Finding]:
    if trial.outcome == "inconclusive":
        return [f for f in trial.findings if f.held is None and not f.waived]
    return [f for f in trial.findings if f.held is False or f.error]


def _finding(finding: Finding, trial: Trial) -> Iterator[Line]:
    tones: dict[bool | None, Tone] = {True: "passed", False: "failed", None: "inconclusive"}
    yield from _field("plain", finding.kind, finding.ask)
    verdict = f"wanted {finding.wanted}, got {finding.answer}  (by {finding.by})"
    yield from _field(tones[finding.held], "", verdict)
    if finding.quote:
        yield from _field("quote", "quote", f'"{finding.quote}"  (turn {finding.turn})')
    if (why := finding.error or finding.why) != trial.error:
        yield from _field("plain", "why", why)


def _conversation(trial: Trial, findings: list[Finding], whole: bool) -> Iterator[Line]:
    turns = trial.as_transcript().turns
    quotes = [(f.turn, f.quote) for f in findings if f.quote]
    wanted = {number for number, _ in quotes} or {len(turns) - 1, len(turns)}
    skipped = False
    for turn in turns:
        if whole or len(turns) <= _MOST_TURNS or turn.number == 1 or turn.number in wanted:
            yield from _turn(turn, [quote for at, quote in quotes if at == turn.number], whole)
            skipped = False
        elif not skipped:
            yield "faint", "      ..."
            skipped = True


def _turn(turn: Turn, quotes: list[str], whole: bool) -> Iterator[Line]:
    def line(speaker: str, text: str, marked: bool) -> Iterator[Line]:
        label = f"{'>' if marked else ' '} {turn.number} {speaker}"
        return _field("quote" if marked else "faint", label, text)

    if turn.user:
        yield from line("user", turn.user if whole else _around(turn.user, ""), False)
    for event in turn.events:
        said = event_line(event)
        yield from line(
            "did", said if whole else _around(said, ""), describe_event(event) in quotes
        )
    if turn.reply:
        quote = next((quote for quote in quotes if quote in turn.reply), "")
        yield from line("app", turn.reply if whole else _around(turn.reply, quote), bool(quote))
    if whole and turn.latency_ms is not None:
        timing = milliseconds(turn.latency_ms)
        if turn.first_token_ms is not None:
            timing += f", first token {milliseconds(turn.first_token_ms)}"
        yield from _field("faint", "", f"({timing})")


def event_line(event: Event) -> str:
    """An event with its result, and where that came from."""
    text = describe_event(event)
    if event.error:
        text += f" -> error: {event.error}"
    elif event.result is not None:
        text += f" -> {as_json(event.result)}"
    return f"[{event.source}] {text}" if event.source else text


def _around(text: str, quote: str) -> str:
    """A long text cut down to the part around the quote."""
    if len(text) <= _LONGEST_MESSAGE:
        return text
    start = max(0, text.find(quote) - _LONGEST_MESSAGE // 4)
    end = start + max(_LONGEST_MESSAGE, len(quote) + _LONGEST_MESSAGE // 2)
    return f"{'...' if start else ''}{text[start:end]}{'...' if end < len(text) else ''}"


def _field(tone: Tone, label: str, text: str) -> Iterator[Line]:
    """Every line has a margin, so no text can pass for a line of the report or a CI command."""
    for line in printable(text).split("\n"):
        yield tone, f"  {label:<9} | {line}"
        label = ""
