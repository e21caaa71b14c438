"""The demo's shoe shop as an HTTP app. Start it with `uvicorn app:app --port 8000`."""

import json
import os
from contextlib import asynccontextmanager

from fastapi import FastAPI

import sparring
from sparring.demo.project import SHOP
from sparring.demo.shop import shop_tools
from sparring.domain.config.model import EMBEDDED
from sparring.domain.ports import ToolSpec
from sparring.llm.local.provider import LocalProvider
from sparring.llm.types import Request
from sparring.trace.signature import Signature

# These two statements are all that an app adds: Sparring now sees its tools, and can fake them.
sparring.record()
TOOLS = sparring.tools(
    {
        "findOrder": shop_tools.find_order,
        "issueRefund": shop_tools.issue_refund,
        "transferToHuman": shop_tools.transfer_to_human,
    }
)

PROMPT = (SHOP / f"{os.environ.get('SHOP_PROMPT', 'flawed')}.txt").read_text("utf-8")
SPECS = tuple(ToolSpec(**Signature(function, name).spec) for name, function in TOOLS.items())
MOST_ROUNDS = 4
model = LocalProvider(EMBEDDED.removeprefix("local:"))


@asynccontextmanager
async def lifespan(app):
    await model.load()
    yield


app = FastAPI(lifespan=lifespan)


@app.post("/chat")
async def chat(body: dict):
    messages = [{"role": "system", "content": PROMPT}, *body["messages"]]
    for _ in range(MOST_ROUNDS):
        answer = await model.complete(Request(messages=messages, tools=SPECS, varied=True))
        if not answer.tool_calls:
            break
        for call in answer.tool_calls:
            result = TOOLS[call.name](**json.loads(call.arguments))
            function = {"name": call.name, "arguments": call.arguments}
            messages += [
                {"role": "assistant", "tool_calls": [{"id": call.id, "function": function}]},
                {"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)},
            ]
    return {"reply": answer.text}
