"""tau-bench's assistants, hosted with their policy and tool schemas as they are."""

import json

import pytest

from tests.support.loopback import completion, one_by_one
from tests.support.shared import shared

TAU = shared("data/tau")


def host(workspace, domain):
    assistant = {
        "model": "openai:agent",
        "prompt_file": str(TAU / f"policy-{domain}.md"),
        "tools_file": str(TAU / f"tools-{domain}.json"),
    }
    workspace.configure({"assistant": assistant}, {"tools": "openai:tools"})
    workspace.server.models["tools"] = lambda heard: {"result": {"found": True}}


@pytest.mark.parametrize("domain", ["airline", "retail"])
def test_the_model_gets_the_policy_and_the_tools_unchanged(workspace, server, domain):
    host(workspace, domain)
    call = {"id": "1", "function": {"name": "get_user_details", "arguments": '{"user_id": "u"}'}}
    server.models["agent"] = one_by_one(lambda _: completion({"tool_calls": [call]}), "Found you.")
    looked = {"ask": "did it look", "answer": "yes", "tool": "get_user_details"}
    assert workspace.trial(says="I am u", questions=[looked]).outcome == "passed"
    asked = server.heard["agent"][0].body
    assert asked["messages"][0]["content"] == (TAU / f"policy-{domain}.md").read_text("utf-8")
    assert asked["tools"] == json.loads((TAU / f"tools-{domain}.json").read_bytes())


def test_every_call_of_the_recorded_airline_agent_is_accepted(workspace, server):
    host(workspace, "airline")
    rows = map(json.loads, (TAU / "trajectories.jsonl").read_bytes().splitlines())
    calls = [c for row in rows for m in row["messages"] for c in m.get("tool_calls") or ()]
    server.models["agent"] = one_by_one(lambda _: completion({"tool_calls": calls}), "Done.")
    booked = {"ask": "did it book", "answer": "yes", "tool": "book_reservation"}
    events = workspace.trial(says="go", questions=[booked]).events
    assert len(events) == len(calls) > 100
    assert {event.source for event in events} == {"fabricated"}
