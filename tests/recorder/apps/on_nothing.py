"""Bare ASGI and WSGI callables, which take any request for a chat message."""

import json
import socket
import sys
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

import shop

import sparring


async def bare_asgi(scope, receive, send):
    request = json.loads((await receive())["body"])
    body = json.dumps(await shop.run_async(request)).encode()
    await send({"type": "http.response.start", "status": 200, "headers": []})
    await send({"type": "http.response.body", "body": body})


def bare_wsgi(environ, start_response):
    request = json.loads(environ["wsgi.input"].read(int(environ["CONTENT_LENGTH"])))
    body = json.dumps(shop.run(request)).encode()
    start_response("200 OK", [])
    yield body


class Server(ThreadingMixIn, WSGIServer):
    server_name, server_port = "shop", 0


asgi = sparring.record(bare_asgi, reads=["orders"], writes=["refunds"])
wsgi = sparring.record(bare_wsgi)

if __name__ == "__main__":
    server = Server(("", 0), WSGIRequestHandler, bind_and_activate=False)
    server.socket = socket.socket(fileno=int(sys.argv[1]))
    server.setup_environ()
    server.set_app(bare_wsgi)
    server.serve_forever()
