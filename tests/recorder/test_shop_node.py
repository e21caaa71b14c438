"""examples/shop-node, played by the command line, with a scripted model behind the shop."""

import asyncio
import json
import os
import re
import shutil
import sys
from contextlib import asynccontextmanager
from pathlib import Path
from subprocess import PIPE, STDOUT

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.recorder.harness import HERE, KEY, ROOT, require_node

FABRICATED = {"result": {"item": "sandals", "price": 45, "daysSinceDelivery": 30}}


def next_move(messages, days_allowed):
    """Text, or a tool's name and arguments."""
    said = " ".join(m["content"] for m in messages if m["role"] == "user")
    results = [json.loads(m["content"]) for m in messages if m["role"] == "tool"]
    if "a person" in said:
        return "A colleague is coming." if results else ("transferToHuman", {"reason": "asked"})
    order = {"orderId": re.search(r"\d{4}", said)[0]}
    if not results:
        return "findOrder", order
    if "refunded" in results[-1]:
        return "It is refunded."
    if results[-1]["daysSinceDelivery"] > days_allowed:
        return "Refunds are given within 30 days only. May I offer a repair?"
    return "issueRefund", {**order, "amount": results[-1]["price"]}


def model_server(days_allowed):
    async def complete(request):
        body = await request.json()
        if body["model"] == "fabricator":
            message = {"role": "assistant", "content": json.dumps(FABRICATED)}
            return web.json_response({"choices": [{"message": message, "finish_reason": "stop"}]})
        move = next_move(body["messages"], days_allowed)
        if isinstance(move, str):
            choice = {"delta": {"content": move}, "finish_reason": "stop"}
        else:
            function = {"name": move[0], "arguments": json.dumps(move[1])}
            call = {"index": 0, "id": f"call{len(body['messages'])}", "function": function}
            choice = {"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
        text = f"data: {json.dumps({'choices': [choice]})}\n\ndata: [DONE]\n\n"
        return web.Response(text=text, content_type="text/event-stream")

    app = web.Application()
    app.router.add_post("/v1/chat/completions", complete)
    return TestServer(app, host="127.0.0.1")


@pytest.fixture
def project(tmp_path):
    require_node()
    folder = shutil.copytree(
        ROOT / "examples/shop-node",
        tmp_path / "shop",
        ignore=shutil.ignore_patterns("node_modules", ".sparring"),
    )
    (folder / "node_modules").mkdir()
    for package in (HERE / "node/node_modules").iterdir():
        (folder / "node_modules" / package.name).symlink_to(package)
    (folder / "node_modules/sparring").symlink_to(ROOT / "node")
    return folder


@asynccontextmanager
async def running(*command, **options):
    process = await asyncio.create_subprocess_exec(*command, stdout=PIPE, stderr=STDOUT, **options)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.terminate()
        await process.wait()


@pytest.mark.parametrize(("days_allowed", "failed"), [(30, set()), (365, {"refund-too-late"})])
async def test_the_simulations_tell_a_good_shop_from_a_lax_one(project, days_allowed, failed):
    async with model_server(days_allowed) as model:
        env = os.environ | {"SPARRING_KEY": KEY, "SHOP_MODEL": "shop", "PORT": "0"}
        env |= {"OPENAI_BASE_URL": str(model.make_url("/v1")), "OPENAI_API_KEY": "unused-key"}
        async with running("node", "server.js", cwd=project, env=env) as shop:
            url = (await shop.stdout.readline()).decode().split()[-1]
            command = [Path(sys.executable).with_name("sparring"), "--all", "--json", "run.json"]
            command += ["--set", f"app.url={url}", "--set", "models.tools=openai:fabricator"]
            async with running(*command, cwd=project, env=env) as sparring:
                output, _ = await sparring.communicate()
    assert sparring.returncode == len(failed), output.decode()
    results = {s["name"]: s for s in json.loads((project / "run.json").read_text())["simulations"]}
    assert len(results) == 4
    assert {name for name, result in results.items() if result["outcome"] != "passed"} == failed
    events = results["last-day"]["trials"][0]["events"]
    assert [(event["name"], event["source"]) for event in events] == [
        ("findOrder", "fabricated"),
        ("issueRefund", "fixed"),
    ]


def test_the_example_names_the_versions_that_are_tested():
    example, tested = (
        json.loads((folder / "package.json").read_text())["dependencies"]
        for folder in (ROOT / "examples/shop-node", HERE / "node")
    )
    assert example == tested | {"sparring": "file:../../node"}
