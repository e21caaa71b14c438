"""Whether a tool reads or writes, where its name and description say so plainly."""

import re
from functools import lru_cache
from typing import Literal

Effect = Literal["read", "write"]

_VERBS: dict[Effect, str] = {
    "read": "calculate check compute count describe fetch find get list look lookup query read "
    "retrieve search show track view",
    "write": "add adjust apply approve assign book buy cancel change charge clear close create "
    "delete deposit edit exchange insert issue mark modify move pay place redeem refund register "
    "remove rename reschedule reserve reset restock save schedule send set ship submit subscribe "
    "transfer unsubscribe update withdraw write",
}
_EFFECTS = {verb: effect for effect, verbs in _VERBS.items() for verb in verbs.split()}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_NAMES_ITS_RESULT = re.compile(r"(how|what|whether|which|who)\b|the (\w+ ){1,2}of\b", re.I)


@lru_cache(maxsize=1024)
def effect_of(name: str, description: str) -> Effect | None:
    """None when the words leave it open, or disagree."""
    said = _effects_in(name) | _effects_in(description.partition(".")[0])
    if _NAMES_ITS_RESULT.match(description):
        said.add("read")
    return said.pop() if len(said) == 1 else None


def words_of(phrase: str) -> list[str]:
    """Those of a sentence or of a name such as `findOrders`, in lower case and without an -s."""
    return [word.lower().removesuffix("s") for word in _WORD.findall(phrase)]


def _effects_in(phrase: str) -> set[Effect]:
    """Those of its first word, and of any that follows "and" or "or", as in `find_or_create`."""
    words = words_of(phrase)
    if words[:1] == ["check"] and {"in", "out"} & {*words[1:]}:
        return {"read", "write"}
    verbs = [word for at, word in enumerate(words) if at == 0 or words[at - 1] in ("and", "or")]
    return {_EFFECTS[verb] for verb in verbs if verb in _EFFECTS}
