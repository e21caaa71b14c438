"""Apps on the real libraries, with scripts in place of models."""

from a2a.helpers import new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard
from fastapi import FastAPI, Request
from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests, Tool
from pydantic_ai.models.function import DeltaToolCall, FunctionModel
from pydantic_ai.ui.ag_ui import AGUIAdapter
from pydantic_ai.ui.vercel_ai import VercelAIAdapter

app = FastAPI()
refunds = []
heard = []


async def script(messages, _):
    last = messages[-1].parts[-1]
    if last.part_kind == "tool-return":
        yield "Refunded." if "refunded" in str(last.content) else "Not done."
    elif "refund" in last.content:
        yield "One moment ☕"
        yield {1: DeltaToolCall("issueRefund", '{"amount"')}
        yield {1: DeltaToolCall(json_args=":89}")}
    elif "crash" in last.content:
        yield "So"
        raise RuntimeError("overloaded")
    else:
        yield " ".join(part.part_kind for message in messages for part in message.parts)


def issue_refund(amount: int):
    refunds.append(amount)
    return {"refunded": amount}


def agent(careful):
    tool = Tool(issue_refund, name="issueRefund", requires_approval=careful)
    model = FunctionModel(stream_function=script)
    return Agent(model, tools=[tool], output_type=[str, DeferredToolRequests])


@app.post("/agent")
async def ag_ui(request: Request, careful: bool = False):
    return await AGUIAdapter.dispatch_request(request, agent=agent(careful))


@app.post("/vercel")
async def vercel(request: Request):
    return await VercelAIAdapter.dispatch_request(request, agent=agent(False))


class Question(BaseModel):
    question: str
    session_id: str


@app.post("/ask")
async def ask(asked: Question):
    return {"id": "r-1", "result": {"answer": f"You asked: {asked.question}"}}


class Desk(AgentExecutor):
    """Asks which order, and then answers within the same task."""

    async def execute(self, context, event_queue):
        said = context.get_user_input()
        heard.append((said, context.context_id, context.task_id))
        if said == "hi":
            return await event_queue.enqueue_event(
                new_text_message("Hello.", context_id=context.context_id)
            )
        task = context.current_task or new_task_from_user_message(context.message)
        if not context.current_task:
            await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work()
        if "crash" in said:
            return await updater.failed(updater.new_agent_message([new_text_part("overloaded")]))
        if "refund" in said:
            await updater.add_artifact([new_text_part("Refunds take a day.")])
            question = updater.new_agent_message([new_text_part("Which order?")])
            return await updater.requires_input(question)
        await updater.add_artifact([new_text_part("Noted: ")], "answer")
        await updater.add_artifact([new_text_part(said)], "answer", append=True)
        return await updater.complete()

    async def cancel(self, context, event_queue):
        raise NotImplementedError


def a2a_route(path, streams):
    card = AgentCard(name="desk", capabilities=AgentCapabilities(streaming=streams))
    handler = DefaultRequestHandler(Desk(), InMemoryTaskStore(), card)
    return create_jsonrpc_routes(handler, path, enable_v0_3_compat=True)[0]


app.router.routes += [a2a_route("/a2a", True), a2a_route("/a2a-whole", False)]
both_versions = a2a_route("/a2a-0.3", True)


@app.post("/a2a-0.3")
async def only_the_older_version(request: Request):
    """The SDK's 0.3 handlers, behind the answer that a 0.3 server gives to a newer method."""
    call = await request.json()
    if "/" in call["method"]:
        return await both_versions.endpoint(request)
    error = {"code": -32601, "message": "Method not found"}
    return {"jsonrpc": "2.0", "id": call["id"], "error": error}
