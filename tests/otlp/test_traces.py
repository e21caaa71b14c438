import pytest

from tests.otlp.spans import calls, model, span, tool

ROOT, AMOUNT = span(1, 0), {"amount": 89}
REFUND = ("refund", AMOUNT)
AGENT = span(1, 0, {"gen_ai.operation.name": "invoke_agent"})
INFERENCE = "llm.output_messages.0.message.tool_calls.0.tool_call.function"
TRACELOOP = {"traceloop.span.kind": "tool", "traceloop.entity.name": "refund"}


@pytest.mark.parametrize(
    "attributes",
    [
        model(REFUND),
        model(("refund", '{"amount": 89}')),
        {"openinference.span.kind": "LLM"}
        | {f"{INFERENCE}.name": "refund", f"{INFERENCE}.arguments": AMOUNT},
        {"ai.operationId": "ai.generateText.doGenerate"}
        | {"ai.response.toolCalls": [{"toolName": "refund", "args": '{"amount":89}'}]},
        {"llm.request.type": "chat", "gen_ai.completion.0.tool_calls.0.name": "refund"}
        | {"gen_ai.completion.0.tool_calls.0.arguments": AMOUNT},
        {**TRACELOOP, "traceloop.entity.input": {"input_str": "", "inputs": AMOUNT, "kwargs": {}}},
    ],
)
async def test_one_span_is_enough_to_show_a_call(station, attributes):
    seen = await station.observe(ROOT, span(2, 1, attributes))
    assert calls(seen) == [REFUND] and seen.coverage.kinds == ("tool",)


CALLS = {
    "no tool": ([span(2, 1, model())], []),
    "order is by start": (
        [span(3, 1, tool("b")), span(2, 1, tool("a", {}))],
        [("a", {}), ("b", None)],
    ),
    "twice under one id": (
        [span(2, 1, tool(*REFUND, "c1")), span(3, 1, tool(*REFUND, "c1"))],
        [REFUND] * 2,
    ),
    "twice at once": (
        [span(2, 1, tool(*REFUND), lasts=5), span(3, 1, tool(*REFUND))],
        [REFUND] * 2,
    ),
    "client and server": ([span(2, 1, tool("refund")), span(3, 2, tool(*REFUND))], [REFUND]),
    "two tracers side by side": (
        [span(2, 1, tool(*REFUND, "c1"), lasts=5), span(3, 1, tool(*REFUND, "c1"))],
        [REFUND],
    ),
    "two tracers on one model": (
        [span(2, 1, model(REFUND, REFUND)), span(3, 2, model(REFUND, REFUND))],
        [REFUND] * 2,
    ),
    "a tool that calls itself": (
        [span(2, 1, tool(*REFUND)), span(3, 2, tool("refund", {"amount": 1}))],
        [REFUND, ("refund", {"amount": 1})],
    ),
    "arguments cut short": ([span(2, 1, tool("refund", '{"amou'))], [("refund", None)]),
    "positional arguments": (
        [
            span(2, 1, model(REFUND)),
            span(3, 1, {**TRACELOOP, "traceloop.entity.input": {"args": [89], "kwargs": {}}}),
        ],
        [REFUND],
    ),
    "a framework's own tool": (
        [span(2, 1, tool(*REFUND)), span(3, 1, model(("transfer_to_billing", {})))],
        [REFUND, ("transfer_to_billing", {})],
    ),
}


@pytest.mark.parametrize(("spans", "expected"), CALLS.values(), ids=CALLS)
async def test_each_call_counts_once(station, spans, expected):
    seen = await station.observe(ROOT, *spans)
    assert calls(seen) == expected and seen.coverage.kinds == ("tool",)


GAPS = {
    "root span": ([span(2, 1, tool(*REFUND))], [REFUND]),
    "no model or tool spans": ([ROOT, span(2, 1)], []),
    "without their parent": ([ROOT, span(2, 1, model()), span(4, 3)], []),
    "asked for refund": ([AGENT, span(2, 1, model(REFUND))], []),
    "no tool span shows": (
        [ROOT, span(2, 1, model(REFUND, REFUND)), span(3, 1, tool(*REFUND))],
        [REFUND],
    ),
    "no span names them": (
        [ROOT, span(2, 1, {**model(), "gen_ai.response.finish_reasons": ["tool_calls"]})],
        [],
    ),
    "not the turn's root": ([span(2, 3, tool(*REFUND)), span(3, 2)], [REFUND]),
}


@pytest.mark.parametrize("gap", GAPS)
async def test_an_incomplete_trace_vouches_for_nothing_but_keeps_its_calls(station, gap):
    spans, expected = GAPS[gap]
    seen = await station.observe(*spans)
    assert calls(seen) == expected
    assert not seen.coverage.kinds and gap in seen.coverage.gap


async def test_a_failed_tool_was_still_called(station):
    failed = span(2, 1, tool(*REFUND), status={"code": 2, "message": "declined"})
    assert [event.error for event in (await station.observe(ROOT, failed)).events] == ["declined"]
