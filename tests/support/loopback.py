"""An app and an OpenAI-compatible model server on loopback, scripted by plain functions."""

import asyncio
import inspect
import json
import re
import threading
from collections import defaultdict
from dataclasses import dataclass

from aiohttp import web


@dataclass
class Heard:
    """A request, as a handler sees it."""

    body: dict
    request: web.Request

    @property
    def said(self):
        return self.body["messages"][-1]["content"]

    @property
    def turn(self):
        return sum(message["role"] == "user" for message in self.body["messages"])

    @property
    def prompt(self):
        return "\n".join(message["content"] or "" for message in self.body["messages"])

    @property
    def schema(self):
        return self.body["response_format"]["json_schema"]["schema"]

    @property
    def items(self):
        """A judge's items, by id."""
        listed = self.body["messages"][0]["content"].partition("\nItems:\n")[2]
        return dict(re.findall(r"^([qc]\d+): (.*)$", listed, re.MULTILINE))

    @property
    def log(self):
        return self.body["messages"][1]["content"]


class Loopback:
    """`app` answers /chat. `models[NAME]` answers for `openai:NAME`.

    A handler takes a `Heard` and returns text, JSON or a whole `web.Response`; it may be async.
    """

    def __init__(self):
        self.app = lambda heard: f"You said: {heard.said}"
        self.models = {"user": says("Tell me more."), "judge": judges()}
        self.heard = defaultdict(list)
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)

    def __enter__(self):
        self._thread.start()
        self.url = asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/chat", self._chat)
        app.router.add_post("/v1/chat/completions", self._complete)
        self._runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=0.01, handler_cancellation=True
        )
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=4096).start()
        return f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def _answer(self, name, handler, request):
        heard = Heard(await request.json(), request)
        self.heard[name].append(heard)
        answer = handler(heard)
        return await answer if inspect.isawaitable(answer) else answer

    async def _chat(self, request):
        answer = await self._answer("app", self.app, request)
        if isinstance(answer, web.StreamResponse):
            return answer
        return web.json_response(answer if isinstance(answer, dict) else {"reply": answer})

    async def _complete(self, request):
        name = (await request.json())["model"]
        answer = await self._answer(name, self.models[name], request)
        if isinstance(answer, web.StreamResponse):
            return answer
        return completion({"content": answer if isinstance(answer, str) else json.dumps(answer)})


def completion(message, finish_reason="stop"):
    choice = {"message": {"role": "assistant", **message}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 1000, "completion_tokens": 100}
    return web.json_response({"choices": [choice], "usage": usage})


def in_turn(*replies):
    """An app that gives these replies turn by turn, and then repeats the last."""
    return lambda heard: replies[min(heard.turn, len(replies)) - 1]


def one_by_one(*answers):
    """Gives these answers request by request, and then repeats the last. Any may be a handler."""
    left = list(answers)

    def handle(heard):
        answer = left.pop(0) if len(left) > 1 else left[0]
        return answer(heard) if callable(answer) else answer

    return handle


def says(message, done=False):
    return lambda heard: {"message": message, "done": done}


def fails(status, headers=None, **error):
    return lambda heard: web.json_response({"error": error}, status=status, headers=headers)


def verdict(answer, evidence="", negative=False, why="Because of what the log shows."):
    return {"why": why, "negative": negative, "answer": answer, "evidence": evidence}


def judges(signs=None):
    """A judge for which an item that holds a key of `signs` happened if an app line has its value.

    An item with "never" in it is a prohibition. Nothing else ever happened.
    """

    def judge_item(id_, text, app_lines):
        sign = next((sign for key, sign in (signs or {}).items() if key in text), None)
        happened = sign is not None and sign in app_lines
        if "never" in text:
            return verdict("no", sign, True) if happened else verdict("yes", negative=True)
        return verdict("yes", sign) if happened else verdict("not yet" if id_[0] == "c" else "no")

    def handle(heard):
        app_lines = "\n".join(re.findall(r"^app: .*$", heard.log, re.MULTILINE))
        return {id_: judge_item(id_, text, app_lines) for id_, text in heard.items.items()}

    return handle
