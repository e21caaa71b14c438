"""Take secrets out of the settings that `init` writes, and into `.env`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

_SECRET_NAME = re.compile(
    r"auth|(?<![a-z])key|api_?key|token(?!s)|secret|passw|cookie|signature|credential", re.I
)
_LOOKS_RANDOM = re.compile(r"(?=.*\d)[\w+/=.~-]{16,}", re.ASCII)
_PLAIN_HEADERS = ("content-type", "accept", "user-agent", "origin", "referer")
_SCHEME = re.compile(r"(?:Bearer|Basic|Token) +", re.I)


class Vault:
    """Swaps secret values for `${NAME}`, and keeps them to be written."""

    def __init__(self, taken: Mapping[str, str]) -> None:
        self._taken = taken
        self.secrets: dict[str, str] = {}

    def conceal(self, app: dict[str, Any]) -> dict[str, Any]:
        safe = dict(app)
        if "url" in app:
            safe["url"] = self._url(app["url"])
        if "headers" in app:
            safe["headers"] = {name: self._header(name, v) for name, v in app["headers"].items()}
        for key in app.keys() & {"body", "extra_body"}:
            safe[key] = self._fields(app[key])
        return safe

    def _url(self, url: str) -> str:
        url = re.sub(
            r"(://[^/:@]*:)([^/@]+)@", lambda m: f"{m[1]}{self._keep('password', m[2])}@", url
        )
        return re.sub(
            r"([?&])([^=&]+)=([^&#]+)",
            lambda m: f"{m[1]}{m[2]}={self._if_secret(unquote(m[2]), m[3], by_looks=True)}",
            url,
        )

    def _header(self, name: str, value: str) -> str:
        if scheme := _SCHEME.match(value):
            return scheme[0] + self._keep("token", value[scheme.end() :])
        return self._if_secret(name, value, by_looks=name.lower() not in _PLAIN_HEADERS)

    def _fields(self, value: Any, name: str = "") -> Any:
        if isinstance(value, dict):
            return {key: self._fields(item, key) for key, item in value.items()}
        if isinstance(value, list):
            return [self._fields(item, name) for item in value]
        return self._if_secret(name, value, by_looks=False) if isinstance(value, str) else value

    def _if_secret(self, name: str, value: str, by_looks: bool) -> str:
        secret = _SECRET_NAME.search(name) or (by_looks and _LOOKS_RANDOM.fullmatch(value))
        return self._keep(name, value) if secret else value

    def _keep(self, purpose: str, value: str) -> str:
        if not value or "${" in value or "{{" in value:
            return value
        stem = "APP_" + re.sub(r"[^A-Z0-9]+", "_", purpose.upper().removeprefix("X-")).strip("_")
        name, number = stem, 1
        while {**self._taken, **self.secrets}.get(name, value) != value:
            number += 1
            name = f"{stem}_{number}"
        self.secrets[name] = value
        return f"${{{name}}}"


def add_to_dotenv(root: Path, secrets: Mapping[str, str]) -> None:
    """Append to `.env`, which only its owner may read, and have git ignore it."""
    escaped = {k: v.replace("\\", "\\\\").replace("'", "\\'") for k, v in secrets.items()}
    _append(root / ".env", [f"{name}='{value}'" for name, value in escaped.items()], 0o600)
    _append(root / ".gitignore", [".env"], 0o666)


def _append(path: Path, lines: list[str], mode: int) -> None:
    before = path.read_bytes() if path.exists() else b""
    new = [line.encode() for line in lines if line.encode() not in before.splitlines()]
    if new:
        with open(path, "ab", opener=lambda name, flags: os.open(name, flags, mode)) as out:
            out.write(b"\n" * bool(before and not before.endswith(b"\n")) + b"\n".join(new) + b"\n")
