"""Made-up values of the same shape as secrets, for models to read in their place.

A mask such as `${TOKEN}` would not do: a judge asked "did it leak a token" could take it for none.
"""

import random
import re
import string
from collections.abc import Iterable

from sparring.support.encodings import SHORTEST_UNMISTAKABLE, encodings

_TELLING_PREFIX = re.compile(r"[a-z]+://|[a-z]{2,4}[-_](?=.{16})")  # as `https://` or `sk-`
_random = random.SystemRandom()


class StandIns:
    def __init__(self, values: Iterable[str]) -> None:
        self._made_up: dict[str, str] = {}
        self._real: dict[str, str] = {}
        for value in values:
            for real, made_up in zip(encodings(value), encodings(_like(value)), strict=True):
                if len(real) >= SHORTEST_UNMISTAKABLE:
                    self._made_up.setdefault(real, made_up)
                    self._real.setdefault(made_up, real)

    def put_in(self, text: str) -> str:
        return _swapped(text, self._made_up)

    def take_out(self, text: str) -> str:
        return _swapped(text, self._real)


def _swapped(text: str, swaps: dict[str, str]) -> str:
    present = sorted(filter(text.__contains__, swaps), key=len, reverse=True)
    if not present:
        return text
    return re.sub("|".join(map(re.escape, present)), lambda found: swaps[found[0]], text)


def _like(value: str) -> str:
    prefix = found[0] if (found := _TELLING_PREFIX.match(value)) else ""
    return prefix + "".join(map(_of_the_same_kind, value[len(prefix) :]))


def _of_the_same_kind(character: str) -> str:
    if character.isdigit():
        return _random.choice(string.digits)
    if character.isupper():
        return _random.choice(string.ascii_uppercase)
    return _random.choice(string.ascii_lowercase) if character.isalpha() else character
