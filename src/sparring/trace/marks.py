"""Reads, writes and errors, as the app marks them."""

from __future__ import annotations

from sparring.trace import inventory
from sparring.trace.scope import hold_turn
from sparring.trace.values import describe, plain


def read(name: str, details: object = None) -> None:
    """Mark that the app read from `name`: a table, an index, a document."""
    _mark("read", name, details)


def wrote(name: str, details: object = None) -> None:
    """Mark that the app wrote to `name`."""
    _mark("write", name, details)


def failed(error: object) -> None:
    """Mark an error, an exception or a text, that does not go through `logging`."""
    _mark("error", error, None)


def _mark(kind: str, subject: object, details: object) -> None:
    name = describe(subject)
    if kind != "error":
        inventory.learn(kind, name)
    if turn := hold_turn(kind, name):
        try:
            turn.link.send({"op": "event", "kind": kind, "name": name, "args": plain(details)})
        finally:
            turn.release()
