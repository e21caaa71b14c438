"""What it costs to read replies: plain JSON against a bare loop, and each stream against that.

The app is another process, which writes each event as an HTTP chunk of its own. The figures are
this process's CPU time, the least of several rounds.
"""

import asyncio
import json
import multiprocessing
import socket
import time
from pathlib import Path

import msgspec
from aiohttp import ClientSession, web

from sparring.apps.http.endpoint import HttpEndpoint
from sparring.apps.http.framing import ServerSentEvents
from sparring.domain.config.app import AppConfig
from sparring.domain.ports import Visit
from sparring.domain.transcript import Message
from sparring.domain.usage import Meter
from sparring.support.http import new_session

CONVERSATIONS, TURNS, EVENTS, AT_ONCE, ROUNDS = 1000, 3, 50, 8, 3
WORD = "café "
TEXT = WORD * EVENTS
ID = "9337d7a1-c7d7-4ef7-ad84-5b9143a42495"


def data(event, named=False):
    name = f"event: {event['type']}\n" if named else ""
    return f"{name}data: {json.dumps(event, ensure_ascii=False)}\n\n".encode()


def a2a(kind, **fields):
    result = {kind: {"taskId": ID, "contextId": ID, **fields}}
    return data({"result": result, "id": 1, "jsonrpc": "2.0"}).replace(b"\n", b"\r\n")


CHUNK = {"id": "chatcmpl-1", "created": 1, "model": "m", "object": "chat.completion.chunk"}
PLACE = {"item_id": "msg_1", "output_index": 0, "content_index": 0, "sequence_number": 4}
BLOCK = {"index": 0, "delta": {"type": "text_delta", "text": WORD}}
STREAMS = {  # an event that holds a word, and the closing one
    "openai": (
        data(
            {**CHUNK, "choices": [{"index": 0, "delta": {"content": WORD}, "finish_reason": None}]}
        ),
        b"data: [DONE]\n\n",
    ),
    "responses": (
        data({"type": "response.output_text.delta", "delta": WORD, **PLACE}, named=True),
        data({"type": "response.completed", "response": {}}, named=True),
    ),
    "anthropic": (
        data({"type": "content_block_delta", **BLOCK}, named=True),
        data({"type": "message_stop"}, named=True),
    ),
    "vercel": (data({"type": "text-delta", "id": "0", "delta": WORD}), b"data: [DONE]\n\n"),
    "vercel-4": (f'0:"{WORD}"\n'.encode(), b'd:{"finishReason":"stop"}\n'),
    "ag-ui": (
        data({"type": "TEXT_MESSAGE_CONTENT", "timestamp": 1, "messageId": ID, "delta": WORD}),
        data({"type": "RUN_FINISHED"}),
    ),
    "a2a": (
        a2a("artifactUpdate", artifact={"artifactId": "a", "parts": [{"text": WORD}]}, append=True),
        a2a("statusUpdate", status={"state": "TASK_STATE_COMPLETED"}),
    ),
    "sse": (
        data({"event": "message", "conversation_id": ID, "answer": WORD}),
        data({"event": "message_end"}),
    ),
}


def serve(listener):
    async def answer(request):
        await request.read()
        name, events = request.match_info["name"], int(request.query["events"])
        if name == "json":
            return web.json_response({"reply": TEXT})
        word, closing = STREAMS[name]
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for piece in [word] * events if events == EVENTS else [word * events]:
            await response.write(piece)
        await response.write_eof(closing)
        return response

    app = web.Application()
    app.router.add_post("/{name}", answer)
    web.run_app(app, sock=listener, print=None, access_log=None)


def endpoint_for(name, origin, http, events=EVENTS):
    settings = {"protocol": name.removesuffix("-4")}
    if name == "json":
        settings = {"reply": "reply"}
    elif name == "sse":
        settings["reply"] = {"path": "answer", "where": {"event": "message"}}
    config = msgspec.convert({"url": f"{origin}/{name}?events={events}", **settings}, AppConfig)
    return HttpEndpoint(config, Path.cwd(), http)


async def converse(endpoint, turns=TURNS, text=TEXT):
    messages = []
    async with endpoint.connect(Visit(thread=ID, meter=Meter())) as line:
        for turn in range(1, turns + 1):
            messages.append(Message("user", "Where is my order?"))
            reply = await line.send(messages, turn, {})
            assert getattr(reply, "text", None) == text, reply
            messages.append(Message("app", reply.text))


async def converse_bare(http, url):
    messages = []
    for _ in range(TURNS):
        messages.append({"role": "user", "content": "Where is my order?"})
        async with http.post(url, json={"messages": messages}) as response:
            messages.append({"role": "assistant", "content": (await response.json())["reply"]})


async def cpu_seconds(play, *args, times=CONVERSATIONS):
    left = iter(range(times))

    async def worker():
        for _ in left:
            await play(*args)

    began = time.process_time()
    await asyncio.gather(*(worker() for _ in range(AT_ONCE)))
    return time.process_time() - began


async def compare(origin, http, bare):
    plays = {"bare": (converse_bare, bare, f"{origin}/json?events=1")}
    plays |= {name: (converse, endpoint_for(name, origin, http)) for name in ("json", *STREAMS)}
    rounds = [
        {name: await cpu_seconds(*play) for name, play in plays.items()} for _ in range(ROUNDS)
    ]
    best = {name: min(seconds[name] for seconds in rounds) for name in plays}
    print(f"{CONVERSATIONS} conversations of {TURNS} turns, {EVENTS} events a reply")
    print(f"  {'bare loop':10} {best['bare']:5.2f} s")
    print(f"  {'json':10} {best['json']:5.2f} s  {best['json'] / best['bare']:.2f}x the bare loop")
    for name in STREAMS:
        ratio = best[name] / best["json"]
        print(f"  {name:10} {best[name]:5.2f} s  {ratio:.2f}x json (target: at most 3)")


async def scale(origin, http):
    print("One reply of 1 MB, and one of 10 MB (target: about 10x)")
    for name, (word, _) in STREAMS.items():
        seconds = []
        for size in (990_000, 9_900_000):
            events = size // len(word)
            play = (converse, endpoint_for(name, origin, http, events), 1, WORD * events)
            seconds.append(min([await cpu_seconds(*play, times=1) for _ in range(ROUNDS)]))
        print(f"  {name:10} {seconds[0]:.3f} s  {seconds[1]:.3f} s  {seconds[1] / seconds[0]:.1f}x")
    small, large = (one_event_in_small_reads(size) for size in (1_000_000, 10_000_000))
    print(f"  one event in reads of 50 bytes: {small:.3f} s  {large:.3f} s  {large / small:.1f}x")


def one_event_in_small_reads(size):
    framer, piece, began = ServerSentEvents(), b"x" * 50, time.process_time()
    framer.feed(b"data: ")
    for _ in range(size // len(piece)):
        framer.feed(piece)
    assert len(framer.feed(b"\n\n")[0]) == size
    return time.process_time() - began


async def main(origin):
    async with new_session() as http, ClientSession(raise_for_status=True) as bare:
        await compare(origin, http, bare)
        await scale(origin, http)


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = multiprocessing.Process(target=serve, args=[listener], daemon=True)
        server.start()
        try:
            asyncio.run(main(f"http://127.0.0.1:{listener.getsockname()[1]}"))
        finally:
            server.terminate()
