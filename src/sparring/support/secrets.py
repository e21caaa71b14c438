"""Keep secrets out of everything that is stored or shown."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import quote, quote_plus

_CREDENTIAL_KEY = re.compile(r"authorization|cookie|api[-_]?key|token$|secret|password", re.I)
_URL_PASSWORD = re.compile(r"://([^/:@\s]*:([^/@\s]+))@")
_SHORTEST = 4  # hiding a value such as `1` would garble every number, and protect nothing
_SHORTEST_INSIDE_WORDS = 8


class Secrets:
    """Replaces each value, and its usual encodings, with `${NAME}`."""

    def __init__(self, named: Iterable[tuple[str, str]] = ()) -> None:
        self._masks: dict[str, str] = {}
        for name, value in named:
            for form in _forms(value.strip()):
                if len(form) >= _SHORTEST:
                    self._masks.setdefault(form, f"${{{name}}}")
        self._pattern: re.Pattern[str] | None = None

    def found_in(self, text: str) -> bool:
        return any(map(text.__contains__, self._masks))

    def hide(self, text: str) -> str:
        if not self.found_in(text):
            return text
        if self._pattern is None:
            longest_first = sorted(self._masks, key=len, reverse=True)
            self._pattern = re.compile("|".join(map(_pattern_for, longest_first)))
        return self._pattern.sub(lambda found: self._masks[found[0]], text)

    def hide_within(self, value: Any) -> Any:
        """A JSON value with every text in it cleaned."""
        if isinstance(value, str):
            return self.hide(value)
        if isinstance(value, dict):
            return {self.hide_within(key): self.hide_within(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.hide_within(item) for item in value]
        return self._masks.get(str(value), value) if type(value) is int else value


def _pattern_for(form: str) -> str:
    if len(form) >= _SHORTEST_INSIDE_WORDS:
        return re.escape(form)
    return rf"(?<![^\W_]){re.escape(form)}(?![^\W_])"


def _forms(value: str) -> Iterator[str]:
    raw = value.encode(errors="replace")
    yield from (value, quote(raw, safe=""), quote(raw), quote_plus(raw))
    for escaped in (json.dumps(value), json.dumps(value, ensure_ascii=False), repr(value)):
        yield from (escaped[1:-1], escaped[1:-1].replace("/", "\\/"))
    yield value.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    if len(value) < _SHORTEST_INSIDE_WORDS:
        return
    yield raw.hex()
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(raw).decode()
        for shift in range(3):  # inside a longer text, only whole groups of three are its own
            yield encode(raw[shift : len(raw) - (len(raw) - shift) % 3]).decode()


def credentials_in(tree: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Values in a config that are credentials by their place, even if written out in full."""
    if isinstance(tree, dict):
        for name, item in tree.items():
            if name not in ("save", "parameters", "output"):  # paths and schemas, not values
                yield from credentials_in(item, name)
    elif isinstance(tree, list):
        for item in tree:
            yield from credentials_in(item, key)
    elif isinstance(tree, str) and "{{" not in tree and "${" not in tree:
        if _CREDENTIAL_KEY.search(key):
            yield key, re.sub(r"^(Bearer|Basic|Token) +", "", tree, flags=re.I)
        elif login := _URL_PASSWORD.search(tree):
            yield from (("password", login[2]), ("login", login[1]))
