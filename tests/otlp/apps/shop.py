"""A shop on a real agent framework: `shop.py FRAMEWORK MODEL_URL`. It prints its port."""

import socket
import sys

import uvicorn
from openai import AsyncOpenAI
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Route

client = AsyncOpenAI(base_url=sys.argv[2], api_key="dummy")


def issueRefund(amount: int) -> str | None:
    """Refund an order."""
    if amount > 100:  # reached on pydantic-ai alone; the Agents SDK asks `is_large` first
        from pydantic_ai import ApprovalRequired

        raise ApprovalRequired
    return f"refunded {amount}" if amount else None


def on_pydantic_ai():
    from pydantic_ai import Agent, DeferredToolRequests
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("scripted", provider=OpenAIProvider(openai_client=client))
    agent = Agent(model, tools=[issueRefund], output_type=[str, DeferredToolRequests])

    async def reply(text):
        output = (await agent.run(text)).output
        return output if isinstance(output, str) else "Done."

    return reply


def on_agents_sdk():
    import agents

    agents.set_trace_processors([])  # nothing goes to the vendor
    model = agents.OpenAIChatCompletionsModel("scripted", client)

    async def is_large(context, args, call_id):
        return args["amount"] > 100

    refund = agents.function_tool(issueRefund, needs_approval=is_large)
    agent = agents.Agent(name="shop", model=model, tools=[refund])

    async def reply(text):
        return (await agents.Runner.run(agent, text)).final_output or "Done."

    return reply


def serve(reply):
    from tracing import traced

    async def chat(request):
        return PlainTextResponse(await reply((await request.json())["message"]))

    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = traced(Starlette(routes=[Route("/", chat, methods=["POST"])]))
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])


serve({"pydantic_ai": on_pydantic_ai, "openai_agents": on_agents_sdk}[sys.argv[1]]())
