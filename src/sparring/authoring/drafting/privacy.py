"""Replace personal details with made-up ones, the same way throughout one conversation."""

import re
from collections.abc import Iterable
from itertools import cycle
from typing import Any

_WORD = r"[^\W\d_]{2,30}(?:['’-][^\W\d_]{2,30})?"
_CAPITAL = rf"(?=[A-ZÀ-ÖØ-ÞĀ-ŽА-Я]){_WORD}"
_NAMED = re.compile(
    r"(?i:\b(?:name(?: is|['’]s|:)|me llamo|je m['’]appelle|ich hei(?:ß|ss)e|mein name ist)) +"
    rf"({_WORD}(?: {_WORD})?(?: {_CAPITAL})?)"
    r"|(?i:\b(?:i am|i['’]m|this is|it['’]s|call me|hi|hello|hey|dear|thanks|thank you|sorry"
    r"|regards|sincerely|cheers|mrs?|ms|miss|dr|wife|husband|son|daughter|friend"
    r"|customer|named|called))"
    rf"[,.]?\s+({_CAPITAL}(?: {_CAPITAL}){{0,2}})"
    rf"|({_CAPITAL}(?: {_CAPITAL})?) here\b"
    r"|\b([a-z]{2,20}[._][a-z]{2,20})(?:_\d{3,}\b|\d{0,6}@)"
)
_NOT_NAMES = frozenset(
    re.findall(
        r"\w+",
        "a again agent all am an and are as at but can card could credit customer do for from gift "
        "good have help here how if in is it just let me my new no not of ok okay on order our "
        "please right so sorry still support sure team thank thanks that the there this to user "
        "very was we what when where why with would wrong yes you your mr mrs ms dr click monday "
        "service care tuesday wednesday thursday friday saturday sunday",
    )
)
_ALSO_WORDS = frozenset(("will", "may", "mark", "bill", "hope", "long", "price", "day", "brown"))
_STREET = (
    "street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|court|ct|way|place|terrace|square"
)
_DETAILS = re.compile(
    r"(?P<email>(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)"
    r"|(?P<link>https?://[^\s?]{1,300}\?\S+)"
    r"|(?P<cue>(?i:\b(?:password|passcode|pin|cvv|cvc)(?: is:? |: ?| (?=\d))))"
    r"(?P<secret>\S*[^\s.,])"
    r"|(?P<born>(?i:\b(?:born|birth\w*|dob)\b)[^\d\n]{0,20}?)"
    r"(?P<birthday>(?:[A-Z][a-z]{2,8} )?\d{1,4}(?:st|nd|rd|th)?[ ,./-]+(?:\w{1,9}[ ,./-]+)?\d{2,4})"
    r"|(?P<kept>\b\d{4}-\d\d-\d\d\b|\b\d\d?[./-]\d\d?[./-]\d{4}\b(?![./-]?\d)|[$€£]\d[\d,.]*)"
    rf"|(?P<address>(?i:\b\d{{1,5}}[a-z]? (?:(?!(?:days?|the|to|on|in|a)\b)[\w'’]+ ){{1,3}}"
    rf"(?:{_STREET})\b"
    r"(?:,? (?:apt|apartment|suite|flat|unit)\.? #?\w+)?"
    r"|\b\w{2,30}(?:straße|strasse|weg|gasse|straat) \d+\w?))"
    r"|(?P<iban>\b[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){3,7}(?: ?[A-Z\d]{1,3})?\b)"
    r"|(?P<postcode>(?i:\b[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}\b))"
    r"|(?P<digits>(?<!\d)\d(?:[ ().-]{0,2}\d){6,18}(?!\d))"
    r"|(?P<reference>\d{5,}|(?<=_)\d{3,4}\b|(?<=ending in )\d{4}|(?<=ending )\d{4})"
)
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
_PERSONAL_KEY = re.compile(r"(first|last|full|given|family|customer|sur)_?name", re.IGNORECASE)


class Disguise:
    def __init__(self, texts: Iterable[str], keep_references: bool = False) -> None:
        """With `keep_references`, order numbers and the like stay: an author chose them."""
        whole = "\n".join(texts)
        self._lowered = whole.lower()
        self._keep_references = keep_references
        self._swaps: dict[str, str] = {}
        self._words: dict[str, str] = {}
        self._spare = cycle([n for n in _NAMES if n.lower() not in self._lowered] or ["Person"])
        for found in _NAMED.finditer(whole):
            self.learn_name(next(filter(None, found.groups())))

    def learn_name(self, name: str) -> None:
        for word in re.findall(_WORD, name.lower())[:4]:
            if word in _NOT_NAMES:
                break
            if word not in self._words and word in self._lowered:
                self._words[word] = next(self._spare)

    def learn_detail(self, text: str) -> None:
        """Any other text that points at a person."""
        if len(text) > 3 and text.lower() in self._lowered and not _DETAILS.fullmatch(text):
            self._words.setdefault(text.lower(), "[removed]")

    def learn_fields(self, value: Any, key: str = "") -> None:
        """Tools' arguments and results say outright what is a name."""
        if isinstance(value, dict):
            for name, item in value.items():
                self.learn_fields(item, str(name))
        elif isinstance(value, list):
            for item in value:
                self.learn_fields(item, key)
        elif isinstance(value, str) and _PERSONAL_KEY.fullmatch(key):
            self.learn_name(value)

    def apply(self, text: str) -> str:
        text = _DETAILS.sub(self._detail, text)
        if not self._words:
            return text
        known = "|".join(map(re.escape, sorted(self._words, key=len, reverse=True)))
        return re.sub(rf"(?<![a-zà-ÿ])(?:{known})(?![a-zà-ÿ])", self._word, text, flags=re.I)

    def _word(self, found: re.Match[str]) -> str:
        word = found[0]
        if word in _ALSO_WORDS and not self._stands_as_name(found):
            return word
        return self._words.get(word.lower(), "[removed]")

    def _stands_as_name(self, found: re.Match[str]) -> bool:
        """Tells "my name is mark" and "ann brown" from "mark it" and "in brown"."""
        before = found.string[max(0, found.start() - 30) : found.start()].lower()
        last_word = ["", *re.findall(_WORD, before)][-1]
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
