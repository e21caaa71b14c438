"""A turn's connection to Sparring's listener: one JSON message a line."""

import hmac
import json
import os
import socket
import threading
from contextlib import suppress
from typing import Any

from sparring.trace.background import in_background
from sparring.trace.scope import Turn
from sparring.trace.ticket import Ticket, find_key, greeting, read_ticket, welcome

LINE_BYTES = 10_000_000
TIMEOUT_SECONDS = 10
RULING_SECONDS = 600


class SocketLink:
    def __init__(self, key: bytes, ticket: Ticket, purpose: str) -> None:
        """Raises `OSError` unless the listener accepts the turn and shows that it has the key."""
        self._key, self._ticket = key, ticket
        self._sending, self._asking = threading.RLock(), threading.Lock()
        self._socket = socket.create_connection((ticket.host, ticket.port), TIMEOUT_SECONDS)
        self._lines = self._socket.makefile("rb")
        try:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            nonce = os.urandom(16).hex()
            self._socket.sendall(greeting(key, ticket.id, purpose, nonce))
            if not hmac.compare_digest(self._lines.readline(100), welcome(key, nonce)):
                raise ConnectionError("the turn is over")
        except OSError:
            self.close()
            raise
        if ticket.mode == "isolate":
            self._socket.settimeout(RULING_SECONDS)

    def send(self, message: dict[str, Any]) -> None:
        with self._sending:
            try:
                self._socket.sendall(_line(message))
            except (OSError, ValueError):
                self._hang_up()  # with no closing message, the turn counts as unwatched

    def ask(self, message: dict[str, Any]) -> dict[str, Any]:
        with self._asking:
            self.send(message)
            if not (line := self._lines.readline()):
                raise ConnectionError("the turn is over")
        ruling: dict[str, Any] = json.loads(line)
        return ruling

    def send_late(self, message: dict[str, Any]) -> None:
        def deliver() -> None:
            with suppress(OSError):
                side = SocketLink(self._key, self._ticket, "side")
                side.send(message)
                side.close()

        in_background(deliver)

    def close(self) -> None:
        self._hang_up()  # wakes a thread that waits in `ask`
        self._lines.close()
        self._socket.close()

    def _hang_up(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)


def open_turn(text: str) -> Turn | None:
    """The turn that a ticket stands for. None for a bad one, or when Sparring does not answer."""
    key = find_key()
    if key is None or (ticket := read_ticket(key, text)) is None:
        return None
    try:
        link = SocketLink(key, ticket, "open")
    except OSError:
        return None
    return Turn(link, isolated=ticket.mode == "isolate")


def _line(message: dict[str, Any]) -> bytes:
    line = json.dumps(message).encode()
    if len(line) >= LINE_BYTES:
        line = json.dumps({**message, "args": None, "result": None}).encode()
    return line + b"\n"
