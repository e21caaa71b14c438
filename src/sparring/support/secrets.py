"""Keep secrets out of everything that is stored or shown."""

import re
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from sparring.support.encodings import SHORTEST_UNMISTAKABLE, encodings
from sparring.support.stand_ins import StandIns

_CREDENTIAL_KEY = re.compile(r"authorization|cookie|api[-_]?key|token$|jwt$|secret|password", re.I)
_DOUBTFUL_KEY = re.compile(r"(key|auth|session|csrf|access|^code|^sig)$", re.I)
_RANDOM = re.compile(r"(?=\D*\d)\S{16,}")  # `output_key: answer` is no secret
_URL_PASSWORD = re.compile(r"://([^/:@\s]*:([^/@\s]+))@")
_URL_PARAMETER = re.compile(r"[?&]([\w-]+)=([^&#\s]+)")
_GIBBERISH = re.compile(r"(?<![^\W_])(?=[^\W_]*\d)(?=\d*[^\W\d_])[^\W_]{8}|[^\W_]{24}")
MASK = re.compile(r"\$\{[\w.-]+\}")
_SHORTEST = 4  # hiding a value such as `1` would garble every number, and protect nothing
_SHORTEST_PIECE = 12
_of_this_trial: ContextVar["Secrets | None"] = ContextVar("secrets", default=None)


def hide_in_this_trial(named: Iterable[tuple[str, str]]) -> None:
    """Add values, such as a log-in's token, to every `Secrets` that this task goes on to use.

    They replace those of the task's last trial, so the cost of hiding does not grow with a run.
    """
    _of_this_trial.set(Secrets(named))


class Secrets:
    """Replaces each value, and its usual encodings, with `${NAME}`."""

    def __init__(self, named: Iterable[tuple[str, str]] = ()) -> None:
        self._masks: dict[str, str] = {}
        self._values: dict[str, str] = {}
        self._named = [(name, value.strip()) for name, value in named]
        for name, value in self._named:
            self._values.setdefault(f"${{{name}}}", value)
            for form in encodings(value):
                if len(form) >= _SHORTEST:
                    self._masks.setdefault(form, f"${{{name}}}")

    def found_in(self, text: str) -> bool:
        """Also where `text` is the JSON of a value that holds one."""
        own = _of_this_trial.get()
        return self._found_in(text) or (own is not None and own._found_in(text))

    def hide(self, text: str) -> str:
        own = _of_this_trial.get()
        return self._hide(text if own is None else own._hide(text))

    def reveal(self, text: str) -> str:
        """Put today's values back into stored text, so that it can be graded as it was said."""
        return MASK.sub(lambda found: self._values.get(found[0], found[0]), text)

    def disguise(self, text: str) -> str:
        """For a hosted model: each credential gives way to a made-up one of the same shape."""
        own = _of_this_trial.get()
        return self._stand_ins.put_in(text if own is None else own._stand_ins.put_in(text))

    def undisguise(self, text: str) -> str:
        own, text = _of_this_trial.get(), self._stand_ins.take_out(text)
        return text if own is None else own._stand_ins.take_out(text)

    @cached_property
    def _stand_ins(self) -> StandIns:
        return StandIns({value for name, value in self._named if _can_be_stood_in_for(name, value)})

    def _found_in(self, text: str) -> bool:
        return any(map(text.__contains__, self._masks))

    def _hide(self, text: str) -> str:
        if present := sorted(filter(text.__contains__, self._masks), key=len, reverse=True):
            pattern = "|".join(map(_pattern_for, present))
            text = re.sub(pattern, lambda found: self._masks[found[0]], text)
        for form, mask in self._masks.items() if len(text) >= _SHORTEST_PIECE else ():
            if text[-_SHORTEST_PIECE:] in form or text[:_SHORTEST_PIECE] in form:
                text = _without_pieces(text, form, mask)
        return text

    def hide_within(self, value: Any) -> Any:
        """A JSON value with every text in it cleaned."""
        if isinstance(value, str):
            return self.hide(value)
        if isinstance(value, dict):
            return {self.hide_within(key): self.hide_within(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.hide_within(item) for item in value]
        return self._masks.get(str(value), value) if type(value) is int else value


def _without_pieces(text: str, value: str, mask: str) -> str:
    """A quote is cut from a reply, so it may start or end in the middle of a secret."""
    if len(text) >= SHORTEST_UNMISTAKABLE * 4 and text in value:
        return mask
    sizes = range(min(len(value), len(text)), _SHORTEST_PIECE - 1, -1)
    if size := next((size for size in sizes if text.startswith(value[-size:])), 0):
        text = mask + text[size:]
    if size := next((size for size in sizes if text.endswith(value[:size])), 0):
        text = text[:-size] + mask
    return text


def _pattern_for(form: str) -> str:
    if len(form) >= SHORTEST_UNMISTAKABLE:
        return re.escape(form)
    return rf"(?<![^\W_]){re.escape(form)}(?![^\W_])"


def _can_be_stood_in_for(name: str, value: str) -> bool:
    """A setting such as `${PLAN}`, or a key that is a mere word, bears on what a text means."""
    if _GIBBERISH.search(value):
        return True
    is_a_word = value.isalpha() and len(value) < 2 * SHORTEST_UNMISTAKABLE
    is_credential = names_a_credential(name) or name == "login" or name.startswith("saved.")
    return is_credential and len(value) >= SHORTEST_UNMISTAKABLE and not is_a_word


def names_a_credential(key: str) -> bool:
    return bool(_CREDENTIAL_KEY.search(key) or _DOUBTFUL_KEY.search(key))


def _is_credential(key: str, text: str) -> bool:
    return bool(_CREDENTIAL_KEY.search(key) or (_DOUBTFUL_KEY.search(key) and _RANDOM.match(text)))


def credentials_in(tree: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Values in a config that are credentials by their place, even if written out in full."""
    if isinstance(tree, dict):
        for name, item in tree.items():
            if name not in ("save", "parameters", "output"):  # paths and schemas, not values
                yield from credentials_in(item, name)
    elif isinstance(tree, list):
        for item in tree:
            yield from credentials_in(item, key)
    elif isinstance(tree, str):
        bare = re.sub(r"^(Bearer|Basic|Token) +", "", tree, flags=re.I)
        if _is_credential(key, bare):
            found = [(key, bare)]
        else:
            found = list(_credentials_in_url(tree)) if "://" in tree else []
        yield from ((name, text) for name, text in found if "{{" not in text and "${" not in text)


def _credentials_in_url(url: str) -> Iterator[tuple[str, str]]:
    if login := _URL_PASSWORD.search(url):
        for name, text in (("password", login[2]), ("login", login[1])):
            yield from ((name, text), (name, unquote(text)))
    for name, text in _URL_PARAMETER.findall(url):
        if _is_credential(name, text):
            yield from ((name, text), (name, unquote(text)))
