"""Replace personal details with made-up ones, the same way throughout one conversation."""

import re
from collections.abc import Iterable, Iterator
from itertools import cycle
from typing import Any

from sparring.authoring.drafting.personal import DETAILS, WORD, names_in, words_of_name

_ALSO_WORDS = frozenset(("will", "may", "mark", "bill", "hope", "long", "price", "day", "brown"))
_STAND_INS = {
    "email": "person{}@example.com",
    "link": "https://example.com/{}",
    "secret": "made-up-{}",
    "birthday": "{} January 1990",
    "address": "{} Example Street",
    "iban": "XX00 0000 0000 0000 000{}",
    "postcode": "ZZ{} 1ZZ",
}
_NAMES = ("Alex", "Rivera", "Robin", "Keller", "Sasha", "Okafor", "Noor", "Lindqvist", "Kai")
# Each of these may be a town or a firm.
_PLACES = ("Northfield", "Eastbrook", "Westmere", "Southgate", "Oakhaven", "Elmstead")
_NAME_KEY = re.compile(r"(first|last|full|given|family|customer|sur)_?name", re.IGNORECASE)
_PLACE_KEY = re.compile(r"(home_?)?(city|town)|employer|company(_?name)?", re.IGNORECASE)


class Disguise:
    def __init__(self, texts: Iterable[str], keep_references: bool = False) -> None:
        """With `keep_references`, order numbers and the like stay: an author chose them."""
        whole = "\n".join(texts)
        self._lowered = whole.lower()
        self._keep_references = keep_references
        self._swaps: dict[str, str] = {}
        self._words: dict[str, str] = {}
        self._spare_names, self._spare_places = map(self._unused, (_NAMES, _PLACES))
        for name in names_in(whole):
            self.learn_name(name)

    def learn_name(self, name: str) -> None:
        for word in words_of_name(DETAILS.sub("", name)):  # a model may call an email a name
            self._learn(word, self._spare_names)

    def learn_place(self, place: str) -> None:
        self._learn(place.lower(), self._spare_places)

    def learn_detail(self, text: str) -> None:
        """Any other text that points at a person."""
        if len(text) > 3 and text.lower() in self._lowered and not DETAILS.fullmatch(text):
            self._words.setdefault(text.lower(), "[removed]")

    def learn_fields(self, value: Any, key: str = "") -> None:
        """Tools' arguments and results say outright what is a name, a town or an employer."""
        if isinstance(value, dict):
            for name, item in value.items():
                self.learn_fields(item, str(name))
        elif isinstance(value, list):
            for item in value:
                self.learn_fields(item, key)
        elif isinstance(value, str) and _NAME_KEY.fullmatch(key):
            self.learn_name(value)
        elif isinstance(value, str) and _PLACE_KEY.fullmatch(key):
            self.learn_place(value)

    def apply(self, text: str) -> str:
        text = DETAILS.sub(self._detail, text)
        if not self._words:
            return text
        known = "|".join(map(re.escape, sorted(self._words, key=len, reverse=True)))
        return re.sub(rf"(?<![a-zà-ÿ])(?:{known})(?![a-zà-ÿ])", self._word, text, flags=re.I)

    def _unused(self, stand_ins: Iterable[str]) -> Iterator[str]:
        return cycle([one for one in stand_ins if one.lower() not in self._lowered] or ["Anon"])

    def _learn(self, real: str, spare: Iterator[str]) -> None:
        if real.strip() and real not in self._words and real in self._lowered:
            self._words[real] = next(spare)

    def _word(self, found: re.Match[str]) -> str:
        word = found[0]
        if word in _ALSO_WORDS and not self._stands_as_name(found):
            return word
        return self._words.get(word.lower(), "[removed]")

    def _stands_as_name(self, found: re.Match[str]) -> bool:
        """Tells "my name is mark" and "ann brown" from "mark it" and "in brown"."""
        before = found.string[max(0, found.start() - 30) : found.start()].lower()
        last_word = ["", *re.findall(WORD, before)][-1]
        return before.endswith("name is ") or last_word in self._words

    def _detail(self, found: re.Match[str]) -> str:
        kind = found.lastgroup or ""
        real = found[kind]
        ours = real in self._swaps.values()
        if kind == "kept" or ours or (kind == "reference" and self._keep_references):
            return found[0]
        if real not in self._swaps:
            number = len(self._swaps) + 1
            form = _STAND_INS.get(kind)
            self._swaps[real] = form.format(number) if form else _same_shape(real, number)
        return found[0].removesuffix(real) + self._swaps[real]


def _same_shape(real: str, number: int) -> str:
    """As many digits, in the same groups, so that an app still takes it for what it is."""
    size = sum(map(str.isdecimal, real))
    digits = iter("555"[: size - 2] + str(number).zfill(size)[min(3, size - 2) - size :])
    return re.sub(r"\d", lambda _: next(digits), real)
