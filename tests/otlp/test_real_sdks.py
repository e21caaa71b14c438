"""The manual's recipes, on the real SDKs and exporters, with a scripted model behind them."""

import asyncio
import json
import os
import re
import shutil
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from sparring.domain.transcript import Coverage, Event, Observed
from tests.otlp.spans import calls, open_station

HERE = Path(__file__).parent
PAGE = (HERE.parents[1] / "docs/opentelemetry.md").read_text("utf-8")


def recipe(language, containing=""):
    blocks = re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)
    return next(block for block in blocks if containing in block)


async def scripted_model(request):
    """Refunds the amount that the user names, if they name one."""
    last = (await request.json())["messages"][-1]
    message, reason = {"role": "assistant", "content": "Done."}, "stop"
    if last["role"] == "user" and (amount := re.search(r"\d+", str(last["content"]))):
        function = {"name": "issueRefund", "arguments": json.dumps({"amount": int(amount[0])})}
        message["tool_calls"] = [{"id": "c1", "type": "function", "function": function}]
        reason = "tool_calls"
    choices = [{"index": 0, "message": message, "finish_reason": reason}]
    return web.json_response(
        {"id": "1", "object": "chat.completion", "created": 1, "model": "m", "choices": choices}
    )


def command_for(framework, folder):
    if framework != "vercel":
        (folder / "tracing.py").write_text(recipe("python") + recipe("python", framework))
        return [sys.executable, shutil.copy(HERE / "apps/shop.py", folder), framework]
    if not (HERE / "node/node_modules").is_dir():
        pytest.skip("run `npm ci` in tests/otlp/node")
    (folder / "node_modules").symlink_to(HERE / "node/node_modules")
    (folder / "tracing.mjs").write_text(recipe("js"))
    return ["node", "--import", "./tracing.mjs", shutil.copy(HERE / "node/shop.mjs", folder)]


@asynccontextmanager
async def running_shop(framework, folder, otlp_port):
    exports = dict(re.findall(r"export (\w+)=(.*)", recipe("sh").replace("4318", str(otlp_port))))
    inherited = {name: v for name, v in os.environ.items() if not name.startswith("OTEL_")}
    async with RawTestServer(scripted_model) as model:
        shop = await asyncio.create_subprocess_exec(
            *command_for(framework, folder),
            f"http://127.0.0.1:{model.port}/v1",
            cwd=folder,
            env={**inherited, **exports, "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"},
            stdout=asyncio.subprocess.PIPE,
        )
        try:
            yield f"http://127.0.0.1:{int(await shop.stdout.readline())}/"
        finally:
            if shop.returncode is None:
                shop.kill()
            await shop.wait()


def is_whole(seen):
    """These shops end the root span last, so nothing comes after it."""
    return seen.coverage.kinds or "the model asked for" in seen.coverage.gap


@pytest.mark.parametrize("framework", ["pydantic_ai", "openai_agents", "vercel"])
async def test_concurrent_turns_each_get_their_own_calls(framework, tmp_path):
    async def turn(number, message):
        watch = station.watch(number)
        async with station.http.post(url, json={"message": message}, headers=watch.headers) as got:
            assert await got.text() == "Done."
        watch.replied()
        async with asyncio.timeout(60):
            while not is_whole(seen := await watch.collect()):
                await asyncio.sleep(0.02)
        return seen

    async with (
        open_station(wait=0.02) as station,
        running_shop(framework, tmp_path, station.port) as url,
    ):
        refunds = (turn(n, f"refund {n}") for n in range(2, 8))
        others = (turn(1, "hi"), turn(8, "500, which needs approval"), turn(9, "0 returns nothing"))
        greeting, large, empty, *refunds = await asyncio.gather(*others, *refunds)
    assert calls(empty) == [("issueRefund", {"amount": 0})] and empty.coverage.kinds
    assert not large.events and "asked for issueRefund" in large.coverage.gap
    watched = Coverage(("tool",))
    assert greeting == Observed((), watched)
    assert refunds == [
        Observed((Event(n, "tool", "issueRefund", {"amount": n}, f"refunded {n}"),), watched)
        for n in range(2, 8)
    ]
