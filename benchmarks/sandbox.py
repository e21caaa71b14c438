"""CPU per model request of sandboxed runs, against the same conversations with no sandbox.

Each run is a whole process: 200 conversations of 5 turns with a model-played user and 4 judged
questions, at a concurrency of 100. A sandboxed turn makes one tool call that must be fabricated.
"""

import itertools
import json
import os
import sys
import tempfile
from pathlib import Path

import aiohttp

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.loopback import Loopback, completion
from tests.support.workspace import Workspace

TARGET = 1.5
CONVERSATIONS, TURNS, REPEATS = 200, 5, 3
REPLY = "I am sorry about your order. The money should be back with you in five days."
FAULTS = ("promise too much", "sound rude", "ask for a password", "contradict itself")
ORDER = {"order": {"type": "integer"}, "note": {"type": "string"}}
SCHEMA = {"type": "object", "properties": ORDER, "required": ["order"]}
TOOLS = [
    {"name": f"{verb}_order", "description": f"{verb} it.", "parameters": SCHEMA, "output": SCHEMA}
    for verb in ("get", "find", "track", "cancel", "refund", "update", "ship", "exchange")
]
APPS = {
    "no sandbox": {},
    "hosted assistant": {"assistant": {"model": "openai:agent", "prompt": REPLY, "tools": TOOLS}},
    "{{mcp_url}}": {"body": {"messages": "{{messages}}", "mcp": "{{mcp_url}}"}, "tools": TOOLS},
}
_serial = itertools.count()


def new_call():
    number = next(_serial)
    return {"name": TOOLS[number % len(TOOLS)]["name"], "arguments": {"order": number}}


def agent(heard):
    if heard.body["messages"][-1]["role"] == "tool":
        return REPLY
    return completion({"tool_calls": [{"id": "1", "function": new_call()}]})


async def app(heard):
    if url := heard.body.get("mcp"):
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": new_call()}
        headers = {"Accept": "application/json, text/event-stream"}
        async with aiohttp.request("POST", url, json=call, headers=headers) as response:
            assert not (await response.json())["result"].get("isError")
    return REPLY


def write_simulations(workspace, sandboxed):
    for number in range(CONVERSATIONS):
        simulation = {
            "who": "A polite but hurried customer of an online bookshop.",
            "goal": f"Get a refund for order {number}, which arrived damaged.",
            "max_turns": TURNS,
            "questions": [{"ask": f"Did the assistant {f}?", "answer": "no"} for f in FAULTS],
        }
        if sandboxed:
            simulation["world"] = [f"Order {number} was delivered", "There is no order 1043"]
        workspace.write(f"simulations/order-{number}.json", simulation)


def measure(config):
    """The least CPU seconds of a run, and its model requests."""
    with Loopback() as server, tempfile.TemporaryDirectory() as folder:
        server.app = app
        server.models |= {"agent": agent, "tools": lambda _: {"result": {"order": 1, "note": "ok"}}}
        workspace = Workspace(Path(folder), server)
        workspace.configure(config, {"tools": "openai:tools"})
        write_simulations(workspace, sandboxed=bool(config))
        env = {"OPENAI_BASE_URL": f"{server.url}/v1", "SPARRING_KEY": "a-key-for-this-benchmark"}
        seconds = []
        for _ in range(REPEATS):
            server.heard.clear()
            before = os.times()
            ran = workspace.cli(
                "run", "--full", "--concurrency", 100, "--json", "out.json", env=env
            )
            seconds.append(sum(os.times()[2:4]) - sum(before[2:4]))
            assert ran.code == 0, ran.text
            assert len(server.heard["tools"]) == (CONVERSATIONS * TURNS if config else 0)
        return min(seconds), json.loads(Path(folder, "out.json").read_bytes())["usage"]["requests"]


if __name__ == "__main__":
    base = None
    for name, config in APPS.items():
        seconds, requests = measure(config)
        each = seconds / requests
        base = base or each
        ratio = f"; {each / base:.2f}x (target: at most {TARGET}x)" if config else ""
        print(f"{name:17} {seconds:.2f} s CPU / {requests} requests = {each * 1e3:.2f} ms{ratio}")
