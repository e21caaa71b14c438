"""Bare ASGI and WSGI callables, which take any request for a chat message."""

import json

import shop

import sparring


async def bare_asgi(scope, receive, send):
    request = json.loads((await receive())["body"])
    body = json.dumps(await shop.run_async(request)).encode()
    await send({"type": "http.response.start", "status": 200, "headers": []})
    await send({"type": "http.response.body", "body": body})


def bare_wsgi(environ, start_response):
    request = json.loads(environ["wsgi.input"].read())
    body = json.dumps(shop.run(request)).encode()
    start_response("200 OK", [])
    yield body


asgi = sparring.record(bare_asgi, reads=["orders"], writes=["refunds"])
wsgi = sparring.record(bare_wsgi)
