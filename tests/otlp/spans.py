"""Spans in OTLP's JSON form, and an exporter for them."""

import json
from contextlib import asynccontextmanager

import aiohttp

from sparring.domain.config.watchers import OtlpConfig
from sparring.events.otlp.receiver import open_receiver
from tests.apps.harness import reserved_port


def span(number, parent, attributes=None, *, lasts=0, **more):
    """Span 1 hangs from the `traceparent` when its parent is 0. Spans start in number order."""
    return {
        "spanId": f"{number:016X}",
        "parentSpanId": parent and f"{parent:016X}",
        "startTimeUnixNano": str(number),
        "endTimeUnixNano": number + lasts,
        "attributes": [
            {"key": key, "value": {"stringValue": v if isinstance(v, str) else json.dumps(v)}}
            for key, v in (attributes or {}).items()
        ],
        **more,
    }


def tool(name, args=None, call_id=None):
    named = {"gen_ai.tool.name": name, "gen_ai.tool.call.arguments": args}
    named |= {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.id": call_id}
    return {key: value for key, value in named.items() if value is not None}


def model(*calls):
    parts = [{"type": "tool_call", "name": name, "arguments": args} for name, args in calls]
    return {"gen_ai.operation.name": "chat", "gen_ai.output.messages": [{"parts": parts}]}


def ids_of(watch):
    return watch.headers["traceparent"].split("-")[1:3]


def export_of(watch, spans):
    trace, parent = ids_of(watch)
    spans = [
        {**s, "traceId": trace.upper(), "parentSpanId": s["parentSpanId"] or parent} for s in spans
    ]
    return json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}).encode()


class Station:
    """A receiver, and a way to post to it."""

    def __init__(self, watcher, http, port):
        self.watcher, self.http, self.port = watcher, http, port

    def watch(self, turn=1):
        return self.watcher.watch(turn, None)

    async def post(self, body, kind="application/json", path="traces", **headers):
        url = f"http://127.0.0.1:{self.port}/v1/{path}"
        async with self.http.post(url, data=body, headers={"Content-Type": kind, **headers}) as got:
            return got.status, got.content_type, await got.read()

    async def observe(self, *spans):
        watch = self.watch()
        assert (await self.post(export_of(watch, spans)))[0] == 200
        return await collected(watch)


async def collected(watch):
    watch.replied()
    try:
        return await watch.collect()
    finally:
        watch.close()


@asynccontextmanager
async def open_station(wait=0.001):
    with reserved_port() as port:
        async with (
            open_receiver(OtlpConfig(port=port, wait=wait)) as watcher,
            aiohttp.ClientSession() as http,
        ):
            yield Station(watcher, http, port)


def calls(observed):
    return [(event.name, event.args) for event in observed.events]
