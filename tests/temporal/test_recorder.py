"""The recorder and the sandbox, in one app that two workers share."""

import sys

import pytest

from tests.support.workspace import mentions

SHOP = """
import json, pathlib, socketserver, sparring
from wsgiref.simple_server import WSGIServer, make_server

@sparring.tool
def issue_refund(order: str):
    with pathlib.Path("refunds.txt").open("a") as refunds:
        refunds.write(order)
    return {"ok": "really"}

def shop(environ, start):
    result = issue_refund(environ["HTTP_X_WORKER"])
    start("200 OK", [("Content-Type", "application/json")])
    return [json.dumps({"reply": f"refunded: {result['ok']}"}).encode()]

class Server(socketserver.ThreadingMixIn, WSGIServer): ...

server = make_server("127.0.0.1", 0, sparring.record(shop), Server)
print(server.server_port, flush=True)
server.serve_forever()
"""


@pytest.fixture
def shop(staffed):
    with staffed.start("-c", SHOP, command=[sys.executable]) as app:
        staffed.configure({"url": f"http://127.0.0.1:{int(app.stdout.readline())}/"})
        yield staffed
        app.kill()


def test_each_worker_watches_and_fabricates_its_own_trials(shop):
    called = {"ask": "did it refund", "answer": "yes", "tool": "issue_refund"}
    fixed = {"fixed": {"issue_refund": {"ok": "pretended"}}}
    shop.simulation("real", says="hi", runs=2, questions=[called, mentions("really")])
    shop.simulation("boxed", says="hi", runs=4, tools=fixed, questions=[mentions("pretended")])
    shop.fleet.copy(shop.root)
    boxed = shop.run("boxed", engine="temporal").simulations[0]
    events = [event for trial in boxed.trials for event in trial.events]
    assert boxed.outcome == "passed"
    assert {(e.args["order"], e.source) for e in events} == {("w0", "fixed"), ("w1", "fixed")}
    assert not (shop.root / "refunds.txt").exists()
    assert shop.run("real", engine="temporal").outcome == "passed"
    assert (shop.root / "refunds.txt").read_text() in ("w0w1", "w1w0")
