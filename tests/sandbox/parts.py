"""A scripted model on loopback, and other parts that the sandbox's tests share."""

import inspect
import json
from contextlib import asynccontextmanager

from aiohttp import web

from sparring.domain.config.model import ModelConfig
from sparring.domain.ports import ToolSpec
from sparring.domain.simulation import Simulation, ToolRules
from sparring.domain.usage import Meter
from sparring.sandbox.gate import Sandbox

UNITS = {"type": "object", "properties": {"units": {"type": "integer"}}, "required": ["units"]}
SKU = {"type": "object", "properties": {"sku": {"type": "string"}}, "required": ["sku"]}
GET_STOCK = ToolSpec("get_stock", "Get the units in stock.", SKU, UNITS)
SHIP = ToolSpec("ship", "Ship units.")


class ScriptedModel:
    """Gives its answers in order, and the last one for ever.

    An answer is text, a dict (sent as JSON), a list of `(tool, arguments)` calls with any text
    among them, an HTTP status, or a function of the request that gives one of those.
    """

    def __init__(self, name):
        self.name = name
        self.answers = [{"result": {"units": 1}}]
        self.requests = []
        self.ref = None

    def script(self, *answers):
        self.answers = list(answers)

    def prompt(self, at=-1):
        return "\n".join(message["content"] or "" for message in self.requests[at]["messages"])

    async def answer(self, body):
        self.requests.append(body)
        answer = self.answers.pop(0) if self.answers[1:] else self.answers[0]
        if callable(answer):
            answer = answer(body)
            answer = await answer if inspect.isawaitable(answer) else answer
        if isinstance(answer, int):
            return web.json_response({"error": {"message": "no"}}, status=answer)
        return web.json_response({"choices": [{"message": _message(answer)}]})


def _message(answer):
    if not isinstance(answer, list):
        return {"content": answer if isinstance(answer, str) else json.dumps(answer)}
    calls = [
        {"id": f"c{at}", "function": {"name": call[0], "arguments": call[1]}}
        for at, call in enumerate(answer)
        if isinstance(call, tuple)
    ]
    return {"content": "".join(s for s in answer if isinstance(s, str)), "tool_calls": calls}


@asynccontextmanager
async def serving(handler):
    """The address of a loopback server that gives every request to `handler`."""
    app = web.Application()
    app.router.add_route("*", "/{path:.*}", handler)
    runner = web.AppRunner(app, shutdown_timeout=0.1)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    try:
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


@asynccontextmanager
async def scripted_model(name):
    model = ScriptedModel(name)

    async def handle(request):
        return await model.answer(await request.json())

    async with serving(handle) as url:
        model.ref = ModelConfig(name=name, base_url=url)
        yield model


def sandbox_on(pool, model, world=(), **rules):
    simulation = Simulation(world=tuple(world), tools=ToolRules(**rules))
    return Sandbox(simulation, pool.llm(model.ref, "tools", Meter()))
