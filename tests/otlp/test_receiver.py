import asyncio
import gzip
import io
import json
import random
import re

import pytest

from sparring.domain.config.watchers import OtlpConfig
from sparring.domain.errors import SetupError
from sparring.domain.transcript import Coverage, Event, Observed
from sparring.events.otlp.receiver import open_receiver
from tests.apps.clock import skip_ahead
from tests.otlp.spans import calls, collected, export_of, ids_of, model, open_station, span, tool
from tests.support.shared import shared

SAMPLES = ["pydantic-ai.pb", "openinference.pb", "openllmetry.pb"]
SAMPLES += ["vercel-genai.json", "vercel-legacy.json"]
PROTOBUF, GZIP = "application/x-protobuf", {"Content-Encoding": "gzip"}
TURN = [span(1, 0), span(2, 1, model()), span(3, 1, tool("refund", {"amount": 89}))]


def sample_for(watch, name):
    """The sample's entry and its bytes, as if it had continued this watch's trace."""
    wire = shared("data/wire")
    index = json.loads((wire / "index.json").read_bytes())
    entry = next(entry for entry in index if entry["file"] == f"otlp-{name}")
    body = (wire / entry["file"]).read_bytes()
    spell = bytes.fromhex if name.endswith(".pb") else str.encode
    for old, new in zip((entry["trace_id"], "00000000000000a1"), ids_of(watch), strict=True):
        body = body.replace(spell(old), spell(new))
    return entry, body


@pytest.mark.parametrize("name", SAMPLES)
async def test_a_sample_sent_twice_and_in_pieces_shows_its_one_call(station, name):
    watch = station.watch(turn=3)
    entry, body = sample_for(watch, name)
    kind = entry["content_type"]

    async def pieces():
        for at in range(0, len(body), size := random.Random(name).randrange(50, 999)):
            yield body[at : at + size]

    accepted = (200, kind, b"" if kind == PROTOBUF else b"{}")
    assert await station.post(pieces(), kind) == accepted
    assert await station.post(gzip.compress(body), kind, **GZIP) == accepted
    [call], [result] = entry["expected_tool_calls"], entry["expected_tool_results"]
    expected = Event(3, "tool", call["name"], call["args"], result)
    assert await collected(watch) == Observed((expected,), Coverage(("tool",)))


@pytest.mark.parametrize("name", SAMPLES)
async def test_a_damaged_sample_is_read_or_refused(station, name):
    rng, watch = random.Random(name), station.watch()
    entry, body = sample_for(watch, name)
    for _ in range(25):
        at = rng.randrange(len(body))
        damaged = body[:at] + rng.randbytes(1) + body[at + 1 :]
        assert (await station.post(damaged, entry["content_type"]))[0] in (200, 400)
    assert (await collected(watch)).events


async def test_a_tool_span_that_comes_after_the_root_is_waited_for():
    async with open_station(wait=100) as station:
        watch, other = station.watch(2), station.watch(5)
        for each in (watch, other):
            await station.post(export_of(each, TURN[:2]))
        both = asyncio.gather(collected(watch), collected(other))
        await asyncio.sleep(0)
        skip_ahead(20)
        await station.post(export_of(watch, TURN[2:]))
        skip_ahead(80)
        late, quiet = await both
    assert late.events == (Event(2, "tool", "refund", {"amount": 89}),)
    assert quiet == Observed((), Coverage(("tool",)))


async def test_silence_names_its_cure(station):
    watch = station.watch()
    assert re.fullmatch("00-[0-9a-f]{32}-[0-9a-f]{16}-01", watch.headers["traceparent"])
    coverage = (await collected(watch)).coverage
    assert not coverage.kinds and f"ENDPOINT=http://127.0.0.1:{station.port}" in coverage.gap
    await station.post(export_of(watch, TURN))
    coverage = (await collected(station.watch())).coverage
    assert not coverage.kinds and "traceparent" in coverage.gap


async def test_a_refused_batch_leaves_the_turn_unwatched(station):
    async def after(spoil, **headers):
        watch = station.watch()
        await station.post(export_of(watch, TURN))
        status, *_ = await station.post(io.BytesIO(spoil(export_of(watch, TURN))), **headers)
        seen = await collected(watch)
        assert calls(seen) == [("refund", {"amount": 89})]
        return status, seen.coverage

    status, coverage = await after(lambda body: gzip.compress(body + b" " * 21 * 2**20), **GZIP)
    assert (status, coverage.kinds) == (413, ()) and "20 MiB" in coverage.gap
    for spoil, headers in ((lambda body: body[:-9], {}), (bytes, GZIP)):
        status, coverage = await after(spoil, **headers)
        assert (status, coverage.kinds) == (400, ()) and "batch" in coverage.gap
    assert await after(lambda _: b"another app's nonsense") == (400, Coverage(("tool",)))


async def test_other_requests(station):
    for body in (b"[]", b'{"resourceSpans": 1}', b"[" * 100_000, b"\xff"):
        assert (await station.post(body))[0] == 400
    assert (await station.post(b"\xff\xff", PROTOBUF))[0] == 400
    assert (await station.post(b"{}", "text/plain"))[0] == 415
    assert (await station.post(b"", PROTOBUF, path="metrics"))[0] == 200


async def test_a_large_batch_with_half_an_emoji_in_it(station):
    cut = span(4, 1, {**tool("note"), "gen_ai.tool.call.result": "x" * 500_000 + "\ud83d"})
    seen = await station.observe(*TURN, cut)
    assert seen.events[1].result.encode().endswith(b"x?") and seen.coverage.kinds


async def test_a_port_in_use(station):
    with pytest.raises(SetupError, match=f"port {station.port}: .*choose another port"):
        async with open_receiver(OtlpConfig(port=station.port)):
            pass
