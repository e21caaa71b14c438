"""Bodies recorded from the real libraries, replayed in pieces."""

import json
import random
import re
from itertools import pairwise

import msgspec
import pytest

from tests.apps.harness import streaming
from tests.support.shared import shared

WIRE = shared("data/wire")
PROTOCOLS = {
    "vercel-ui": "vercel",
    "vercel-data-v4": "vercel",
    "ag-ui": "ag-ui",
    "a2a": "a2a",
    "a2a-0.3": "a2a",
    "anthropic": "anthropic",
    "openai-chat": "openai",
    "openai-responses": "responses",
}
INDEX = json.loads((WIRE / "index.json").read_bytes())
SAMPLES = [sample for sample in INDEX if sample["protocol"] in PROTOCOLS]


def each(samples):
    return pytest.mark.parametrize("sample", samples, ids=[s["file"] for s in samples])


def cut(body, offsets):
    """The pieces, with pauses that let the client read each one alone."""
    edges = [0, *sorted(offsets), len(body)]
    return [x for at, end in pairwise(edges) for x in (body[at:end], 0, 0, 0)]


@each(SAMPLES)
async def test_a_sample_reads_the_same_wherever_it_is_cut(ask, sample):
    body, seeded = (WIRE / sample["file"]).read_bytes(), random.Random(sample["file"])
    for pieces in (0, 3, 30, 300):
        offsets = seeded.sample(range(1, len(body)), pieces)
        handler = streaming(*cut(body, offsets), content_type=sample["content_type"])
        reply = await ask(handler, protocol=PROTOCOLS[sample["protocol"]])
        events = reply.observed.events
        assert [{"name": e.name, "args": e.args} for e in events] == sample["expected_tool_calls"]
        assert [e.result for e in events if e.result] == sample["expected_tool_results"]
        if sample["expected_error"]:
            assert sample["expected_error"] in reply.error
        else:
            assert reply.text == "\n\n".join(sample["expected_text_parts"])
        shows_all = sample["protocol"].startswith(("vercel", "ag-ui"))
        assert reply.observed.coverage.sees("tool") == (shows_all and not sample["expected_error"])


@each([sample for sample in SAMPLES if not sample["expected_error"]])
async def test_a_sample_that_stops_early_is_never_a_short_reply(ask, sample):
    body, seeded = (WIRE / sample["file"]).read_bytes(), random.Random(sample["file"])
    closing = max(body.rfind(mark) for mark in (b'"finish"', b'"finish_reason":"', b"\nd:"))
    closing = closing if closing > 0 else len(body.rstrip()) - 1
    for end in seeded.sample(range(closing), 12):
        handler = streaming(body[:end], content_type=sample["content_type"])
        reply = await ask(handler, protocol=PROTOCOLS[sample["protocol"]])
        assert reply.error
        assert [e.args for e in reply.observed.events] in ([], [{"amount": 89}])


@each([sample for sample in SAMPLES if not sample["expected_error"]])
async def test_a_damaged_sample_never_raises(ask, sample):
    body, seeded = (WIRE / sample["file"]).read_bytes(), random.Random(sample["file"])
    values = [found.span(1) for found in re.finditer(rb':\s?("[^"]*"|\d+)', body)]
    for start, end in seeded.sample(values, min(15, len(values))):
        wrong = seeded.choice([b"null", b"7", b"[]", b'{"a":[1]}', b'"\\ud83d"', b'"\xff"'])
        handler = streaming(body[:start] + wrong + body[end:], content_type=sample["content_type"])
        reply = await ask(handler, protocol=PROTOCOLS[sample["protocol"]])
        assert msgspec.json.encode(reply)


@each([sample for sample in SAMPLES if not sample["expected_error"]])
def test_init_recognises_a_sample(sample):
    from sparring.apps.http.discovery.replies import Sample

    content_type = sample["content_type"].partition(";")[0]
    found = Sample((WIRE / sample["file"]).read_bytes(), content_type).protocol()
    assert found == PROTOCOLS[sample["protocol"]]
