"""`record()` comes first, before the framework is imported."""

import json

import sparring

sparring.record(reads=["orders"], writes=["refunds"])

import shop  # noqa: E402
from flask import Flask, request  # noqa: E402

app = Flask(__name__)


@app.post("/")
def chat():
    return shop.run(request.json)


@app.post("/stream")
def stream():
    def chunks(body):
        yield " "
        yield json.dumps(shop.run(body))

    return chunks(request.json)
