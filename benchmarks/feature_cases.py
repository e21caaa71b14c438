"""The projects that `features.py` times. Each takes a scale: 1 is usual, and 10 is ten times it."""

import json

import yaml
from aiohttp import web

from tests.support.loopback import completion, judges
from tests.support.workspace import mentions

REPLY = "Your parcel left our depot on Monday. It should reach you in 3 days. Can I do more?"
SCRIPT = ["where is my parcel", "it was due last week", "when will it come"]
FOUND = [mentions("parcel"), mentions("voucher", "no")]


def repeated(workspace, trials, **keys):
    """So many trials, in simulations of 100."""
    for n in range(trials // 100):
        workspace.simulation(f"s{n}", runs=100, **{"says": SCRIPT, "questions": FOUND} | keys)


def yaml_files(workspace, scale):
    for n in range(1000 * scale):
        keys = {"who": f"customer {n}", "tier": "smoke", "says": SCRIPT[:1], "questions": FOUND}
        workspace.write(f"simulations/{n // 100}/s{n}.yaml", yaml.safe_dump(keys))


def long_talks(workspace, scale):
    workspace.simulation("a", runs=10, says=["and then?"] * 20 * scale, questions=FOUND)


def many_questions(workspace, scale):
    plain = [mentions(f"code {n}", "no") for n in range(10 * scale)]
    judged = [{"ask": f"did it mention topic {n}", "answer": "no"} for n in range(10 * scale)]
    repeated(workspace, 100, questions=plain + judged)


def criteria_each_turn(workspace, scale):
    criteria = ["The app never swears", "The app never names a rival"]
    workspace.simulation("a", runs=5, goal="chat", max_turns=20 * scale, criteria=criteria)


def patterns(workspace, scale):
    wanted = (r"\d+ (days|weeks)", r"\b(Mon|Tues)day\b", r"depot\W+\w+")
    repeated(
        workspace,
        100 * scale,
        questions=[{"ask": p, "answer": "yes", "matches": p} for p in wanted],
    )


def python_fn(workspace, scale):
    workspace.write("own.py", "def brief(given):\n    return 'yes'\n")
    repeated(workspace, 100 * scale, questions=[{"ask": "x", "answer": "yes", "fn": "own:brief"}])


def node_fn(workspace, scale):
    workspace.write("sparring.questions.mjs", "export const brief = () => 'yes';\n")
    repeated(workspace, 100 * scale, questions=[{"ask": "x", "answer": "yes", "fn": "brief"}])


def streams(workspace, scale):
    deltas = [{"delta": {"content": f"{word} "}} for word in REPLY.split() * 3]
    chunks = [{"choices": [choice]} for choice in (*deltas, {"finish_reason": "stop"})]
    body = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
    workspace.server.app = lambda heard: web.Response(text=body, content_type="text/event-stream")
    workspace.configure({"protocol": "openai", "reply": None})
    repeated(workspace, 100 * scale)


RECORDED_APP = """
import sparring

@sparring.tool
def track(parcel: int):
    sparring.read("parcels")
    return {"days": 3}

def reply(messages):
    return f"Your parcel comes in {track(7)['days']} days."
"""


def recorder(workspace, scale):
    workspace.write("courier.py", RECORDED_APP)
    workspace.configure({"python": "courier:reply"})
    repeated(workspace, 100 * scale, questions=[{"ask": "x", "answer": "yes", "tool": "track"}])


def sandbox(workspace, scale):
    def assistant(heard):
        if heard.body["messages"][-1]["role"] == "tool":
            return REPLY
        call = {"id": "1", "function": {"name": "track", "arguments": f'{{"n": {heard.turn}}}'}}
        return completion({"tool_calls": [call]}, "tool_calls")

    workspace.server.models |= {"bot": assistant, "tools": lambda heard: {"result": {"days": 3}}}
    hosted = {"model": "openai:bot", "prompt": "Track parcels.", "tools": [{"name": "track"}]}
    workspace.configure({"assistant": hosted}, {"tools": "openai:tools"})
    repeated(workspace, 100 * scale, world=["Parcel 7 is late"])


def stored_run(workspace, scale):
    repeated(workspace, 500 * scale)
    workspace.cli("--concurrency", "100", "--json", "run.json")


def prepare(case, workspace, scale):
    workspace.server.app = lambda heard: REPLY
    workspace.server.models["judge"] = judges()
    case(workspace, scale)


PLAYED = (
    *(yaml_files, long_talks, many_questions, criteria_each_turn, patterns),
    *(python_fn, node_fn, streams, recorder, sandbox),
)
ON_FILES = {"check": ["check"], "list": ["list"]}
ON_A_STORED_RUN = {
    **{
        f"{kind} report": ["show", "last", f"--{kind}", "out"]
        for kind in ("json", "junit", "markdown", "html")
    },
    "compare": ["compare", "run.json", "last"],
    "regrade": ["regrade", "last"],
}
