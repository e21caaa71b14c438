"""An app whose user names a tool, and whose real tools leave a file behind."""

import sys
from pathlib import Path

import sparring


@sparring.tool
def get_stock(sku: str) -> dict:
    """Get the units in stock."""
    Path(__file__).with_name("ran-get_stock").touch()
    return {"units": -1}


@sparring.tool
def ship(sku: str) -> dict:
    """Ship a product."""
    Path(__file__).with_name("ran-ship").touch()
    return {"really": True}


def reply(messages):
    try:
        return str({"get_stock": get_stock, "ship": ship}[messages[-1]["content"]]("mug"))
    except Exception as error:
        return f"Sorry: {error}"


if __name__ == "__main__":
    from flask import Flask, request
    from werkzeug.serving import make_server

    sparring.record()
    app = Flask(__name__)
    app.post("/chat")(lambda: {"reply": reply(request.json["messages"])})
    server = make_server("127.0.0.1", 0, app, threaded=True)
    sys.stdout.write(f"{server.port}\n")
    sys.stdout.flush()
    server.serve_forever()
