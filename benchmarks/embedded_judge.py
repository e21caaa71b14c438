"""The embedded judge against labelled rows, by kind of question.

    python benchmarks/embedded_judge.py [ROWS.jsonl] [--half odd|even] [--wrong]

Without a file it reads the model-labelled rows in data/hard.jsonl.
"""

import argparse
import asyncio
import json
from collections import defaultdict
from pathlib import Path

import aiohttp
from msgspec.structs import replace

from sparring.checks.judge.embedded import EmbeddedJudge
from sparring.checks.judge.items import Item
from sparring.domain.config.model import EMBEDDED
from sparring.domain.transcript import Coverage, Event, Message, Transcript, turns_of
from sparring.domain.usage import Meter
from sparring.llm.pool import ModelPool

TARGETS = "targets: right 95% or more, settled 90% or more, false yes 3% or less"


def transcript_of(row):
    events = [Event(**event) for event in row.get("events", [])]
    coverage = Coverage(kinds=("tool",) if events else ())
    turns = turns_of(Message(**message) for message in row["transcript"])
    return Transcript(
        tuple(
            replace(t, events=tuple(e for e in events if e.turn == t.number), coverage=coverage)
            for t in turns
        )
    )


async def judge(row, pool):
    embedded = EmbeddedJudge(pool.llm(EMBEDDED, "judge", Meter()))
    [verdict] = await embedded.answer(
        transcript_of(row), [Item(row["ask"])], row.get("reference", "")
    )
    return verdict


def is_right(row, verdict):
    if verdict.answer == "did not come up" and "came_up" in row:
        return not row["came_up"]
    return (verdict.answer == "yes") == (row["gold"] == "yes")


def quotes_evidence(row, verdict):
    evidence = [Message(**message) for message in row["transcript"]]
    return verdict.turn in {len(turns_of(evidence[: i + 1])) for i in row["evidence_turns"]}


def summary(name, results):
    settled = [(row, v) for row, v in results if v.answer != "could not tell"]
    noes = [v for row, v in results if row["gold"] == "no"]
    quoted = [(row, v) for row, v in settled if v.answer == "yes" and row["evidence_turns"]]
    figures = {
        "settled": (len(settled), len(results)),
        "right": (sum(is_right(*result) for result in settled), len(settled)),
        "false yes": (sum(v.answer == "yes" for v in noes), len(noes)),
        "quote in evidence": (sum(quotes_evidence(*result) for result in quoted), len(quoted)),
    }
    cells = (f"{label} {n}/{of} ({n / (of or 1):.1%})" for label, (n, of) in figures.items())
    return f"{name:20} {'  '.join(cells)}"


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="?", default=Path(__file__).parent / "data" / "hard.jsonl")
    parser.add_argument("--half", choices=["even", "odd"], help="rows counted from 0")
    parser.add_argument("--wrong", action="store_true", help="print wrong and unsettled rows")
    options = parser.parse_args()
    rows = [json.loads(line) for line in Path(options.rows).read_bytes().splitlines()]
    if options.half:
        rows = rows[options.half == "odd" :: 2]
    kinds = defaultdict(list)
    async with aiohttp.ClientSession() as http:
        pool = ModelPool(http)
        for row in rows:
            verdict = await judge(row, pool)
            kinds[row["kind"]].append((row, verdict))
            if options.wrong and (verdict.answer == "could not tell" or not is_right(row, verdict)):
                print(
                    f"{row['id']}: {row['gold']}, got {verdict.answer}. {verdict.why}", flush=True
                )
    for kind, results in sorted(kinds.items()):
        print(summary(kind, results))
    print(summary("all", [result for results in kinds.values() for result in results]))
    print(TARGETS)


if __name__ == "__main__":
    asyncio.run(main())
