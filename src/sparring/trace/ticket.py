"""The key, the signed ticket that a request carries, and the proofs that both ends exchange."""

import hmac
import os
import time
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

LIFETIME_SECONDS = 3600  # covers rate limits and clock skew; the listener is what stops replays


class Ticket(NamedTuple):
    mode: str
    """watch, isolate or probe."""
    id: str
    host: str
    port: int


def key_file() -> Path:
    return Path.home() / ".config" / "sparring" / "key"


def find_key() -> bytes | None:
    """Read for each ticket, since the app may have started before the first run made the file."""
    if key := os.environ.get("SPARRING_KEY", "").strip():
        return key.encode()
    try:
        return key_file().read_bytes().strip() or None
    except (OSError, RuntimeError):
        return None


def sign(key: bytes, text: str) -> str:
    mac = _keyed(key).copy()
    mac.update(text.encode())
    return mac.hexdigest()


@lru_cache(maxsize=1)
def _keyed(key: bytes) -> hmac.HMAC:
    """Setting the key costs more than signing a ticket does."""
    return hmac.new(key, digestmod="sha256")


def is_signed(key: bytes, text: str, signature: str) -> bool:
    return hmac.compare_digest(sign(key, text).encode(), signature.encode())


def write_ticket(key: bytes, ticket: Ticket) -> str:
    expiry = int(time.time()) + LIFETIME_SECONDS
    body = f"v1;{ticket.mode};{ticket.id};{ticket.host};{ticket.port};{expiry}"
    return f"{body};{sign(key, body)}"


def read_ticket(key: bytes, text: str) -> Ticket | None:
    """None when it is forged or has expired."""
    body, _, signature = text.rpartition(";")
    if not (body.startswith("v1;") and text.isascii() and is_signed(key, body, signature)):
        return None
    _, mode, turn_id, host, port, expiry = body.split(";")
    return Ticket(mode, turn_id, host, int(port)) if time.time() < int(expiry) else None


def greeting(key: bytes, turn_id: str, purpose: str, nonce: str) -> bytes:
    """The app's first line. `purpose` is `open` for a request, `side` for anything else."""
    body = f"sparring1 {purpose} {turn_id} {nonce}"
    return f"{body} {sign(key, body)}\n".encode()


def welcome(key: bytes, nonce: str) -> bytes:
    """The listener's answer, which whoever takes over its port later cannot give."""
    return f"{sign(key, f'welcome {nonce}')}\n".encode()
