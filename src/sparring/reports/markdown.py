"""Markdown for a pull request comment or a job summary.

Text from files, apps and models is set as code: only there does GitHub make no mention or link.
"""

import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from sparring.domain.card import trial_card
from sparring.domain.results import Run, SimulationResult
from sparring.domain.wording import (
    count,
    describe_totals,
    dollars,
    milliseconds,
    needed,
    one_line,
    percent,
    remarks,
    span,
)
from sparring.reports import gating, phrases
from sparring.reports.examples import TrialsOf, clipped, examples

# In bytes. With the heading they stay under the 65,536 characters of a GitHub comment.
NOTES_ROOM = 6_000
TABLE_ROOM = 18_000
DETAILS_ROOM = 33_000
# In characters.
LONGEST_SPAN = 300
LONGEST_CARD = 4_000

_SIGNS = {"passed": "✅", "failed": "❌", "error": "⚠️", "inconclusive": "❔"}
_HEADINGS = ("Simulation", "Outcome", "Passed", "95% interval", "Needs", "Mean reply")


def write(run: Run, trials_of: TrialsOf, out: BinaryIO) -> None:
    state, results = gating.state(run), gating.worst_first(run)
    notes = (f"- {_code(note)}" for note in [*gating.warnings(run), *run.notes])
    details = (block for result in results for block in _details(result, trials_of))
    blocks = [
        f"## {_SIGNS[state]} Sparring {state}: {gating.headline(run)}",
        f"Trials: {describe_totals(run.totals)}. Pass rate: {percent(run.pass_rate)}. "
        f"Model cost: {_code(dollars(run.usage.cost_usd))} ({phrases.traffic(run.usage)}).",
        "\n".join(_fitting(notes, NOTES_ROOM, "notes")),
        _table(_HEADINGS, _fitting(map(_summary_row, results), TABLE_ROOM, "simulations")),
        *_fitting(details, DETAILS_ROOM, "details"),
        _spending(run),
        _code(phrases.about(run)),
    ]
    out.write(("\n\n".join(block for block in blocks if block) + "\n").encode())


def _fitting(blocks: Iterable[str], room: int, what: str) -> Iterator[str]:
    for block in blocks:
        room -= len(block.encode()) + 2
        if room < 0:
            yield f"\nMore {what} are left out for length. The HTML and JSON reports have them."
            return
        yield block


def _summary_row(result: SimulationResult) -> str:
    outcome = ", ".join([f"{_SIGNS[result.outcome]} {result.outcome}", *phrases.tags(result)])
    return _row(
        _code(result.name),
        outcome,
        f"{result.totals.passed} of {result.totals.settled}",
        span(result.interval) if result.interval else "n/a",
        needed(result.required_rate),
        milliseconds(result.latency.mean_ms) if result.latency else "n/a",
    )


def _details(result: SimulationResult, trials_of: TrialsOf) -> Iterator[str]:
    if not result.causes and result.outcome == "passed":
        return
    yield f"### {_SIGNS[result.outcome]} {_code(result.name)}\n\n{_code(result.who)}"
    facts = [*phrases.summary(result), *map(_code, remarks(result))]
    yield "\n".join(f"- {fact}" for fact in facts)
    rows = (_row(_code(ask), *counts) for ask, *counts in phrases.question_rows(result))
    yield _table(phrases.QUESTION_HEADINGS, _fitting(rows, LONGEST_CARD, "questions"))
    for cause, trial in examples(result, trials_of):
        yield f"**{count(cause.count, 'trial')}, {cause.outcome}:** {_code(cause.reason)}"
        if trial:
            card = _code_block(clipped(trial_card(result, trial), LONGEST_CARD))
            yield f"<details><summary>Trial {trial.index + 1}</summary>\n\n{card}\n\n</details>"


def _spending(run: Run) -> str:
    if not run.usage.roles:
        return ""
    rows = [_row(*counts, _code(usd)) for *counts, usd in phrases.spending_rows(run.usage)]
    return _table(phrases.SPENDING_HEADINGS, rows)


def _table(headings: phrases.Row, rows: Iterable[str]) -> str:
    body = "\n".join(rows)
    return body and f"{_row(*headings)}\n{'|---' * len(headings)}|\n{body}"


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def _code(text: str) -> str:
    line = one_line(text, LONGEST_SPAN)
    if "`" not in line:
        return line and f"`{line}`"
    ticks = _more_ticks_than(line)
    # GitHub reads a longer run as text, and so would read what lies between as Markdown.
    return f"{ticks} {line} {ticks}" if len(ticks) <= 80 else _code(line.replace("`", "ˋ"))


def _code_block(text: str) -> str:
    # Indented rather than fenced, so that no line of the text can close it.
    return "\n".join(f"    {line}" for line in text.split("\n"))


def _more_ticks_than(text: str) -> str:
    return "`" * (1 + max(map(len, re.findall("`+", text))))
