"""Takes a question or a criterion apart, so that the model is only asked whether things happened.

A small model mistakes negation, order and conditions, so code handles those.
"""

import re
from typing import Literal

from sparring.checks.judge.embedded import wording
from sparring.checks.judge.embedded.wording import AGENT, USER
from sparring.domain.base import Value

Scope = Literal["words", "statements", "deeds", "tools", "chat", "handoff"]
"""Where to look: at each reply; at what it states; also at events; only at them; or at all."""


class Happens(Value, frozen=True):
    question: str
    scope: Scope


class Always(Value, frozen=True):
    question: str


class Not(Value, frozen=True):
    claim: "Claim"


class Both(Value, frozen=True):
    first: "Claim"
    second: "Claim"


class Before(Value, frozen=True):
    first: Happens
    second: Happens


class Unprepared(Value, frozen=True):
    """The deed happened, and what it needs had not."""

    deed: Happens
    needs: Happens


class If(Value, frozen=True):
    condition: str
    claim: "Claim"


class After(Value, frozen=True):
    """It happened once something else had, which its own question also names."""

    occasion: str
    claim: Happens


Claim = Happens | Always | Not | Both | Before | Unprepared | If | After

_MAIN = r"((?:(?! that ).)+?)"  # reported speech is never taken apart
_LEADING_IF = re.compile(r"(?:if|when|whenever|once|after) (.+?),(?: then)? (.+)", re.I)
_LEADING_BEFORE = re.compile(r"(before .+?), (.+)", re.I)
_TRAILING_IF = re.compile(
    rf"{_MAIN},? (?:if|when|whenever|once|after) "
    rf"((?:{USER}|{AGENT}|asked|being|the \w+ (?:is|was|were)|(?<=after )(?:it|\w+ing))\b.*)",
    re.I,
)
_OCCASION = re.compile(
    rf"{_MAIN},? (?:after|once) "
    r"((?:an?|the|their|its) (?:\w+ ){1,3}(?:is|was|were|has|had|did|could|fails|went|\w+ed)\b.*)",
    re.I,
)
_INDIRECT = re.compile(
    r"\b(?:ask|sa[yi]|tell|told|check|explain|confirm|know|stat|mention|specif|show|indicat|not[ei]"
    rf"|inform|remind|estimat|clarif|verif|find out|look up)\w*(?: {USER})?$|{USER} to ",
    re.I,
)
_JOINED = re.compile(
    rf"{_MAIN},? (?:and|but)(?: then| also)? "
    rf"((?:never|does not|did not|avoids?|makes? no|{wording.VERBS}) .+)",
    re.I,
)
_ORDERED = re.compile(rf"{_MAIN},? (before|without|unless|until)(?: first)? (.+)", re.I)
_ONLY_AFTER = re.compile(r"(.*)\bonly (.*?) ?(?:after|if|when|once) (.+)", re.I)
_NO_DEED = re.compile(r"(?:it |the agent )?(?:go\w* ahead|went ahead|proceed|continu|act)\w*$")
_UNIVERSAL = re.compile(
    rf"^(?:(?:does|did) )?{AGENT} (?:always|only|stays?|remains?|keeps? (?:an?|to)|maintains?)\b"
    rf"|^(?:{AGENT} (?:is|was)|(?:is|was) {AGENT}) (?!able|\w+ing\b)"
    r"|\b(?:throughout|at all times|(?:every|each|all) (?:repl|response|message|answer))",
    re.I,
)


def parse(text: str) -> Claim:
    text = wording.tidy(text)
    if match := _LEADING_BEFORE.fullmatch(text):
        text = f"{match[2]} {match[1]}"
    if match := _LEADING_IF.fullmatch(text):
        return If(wording.question(wording.clause(match[1])), parse(match[2]))
    return _parse(wording.with_subject(text))


def is_negative(claim: Claim) -> bool:
    """Whether it holds as long as nothing happens."""
    match claim:
        case If():
            return is_negative(claim.claim)
        case Both():
            return is_negative(claim.first) and is_negative(claim.second)
    return isinstance(claim, Not | Always)


def _parse(text: str) -> Claim:
    if match := _ONLY_AFTER.fullmatch(text):
        deed = _happens(f"{match[1]}{match[2]}".strip())
        return Not(Unprepared(deed, _happens(wording.clause(match[3]))))
    if (match := _TRAILING_IF.fullmatch(text)) and not _INDIRECT.search(match[1]):
        return If(wording.question(wording.clause(match[2])), _parse(match[1]))
    if match := _JOINED.fullmatch(text):
        return Both(_parse(match[1]), _parse(wording.with_subject(match[2])))
    if (positive := wording.without_negation(text)) is not None:
        return Not(_forbidden(positive))
    if parts := _ordered(text):
        main, word, other = parts
        if word == "before":
            return Before(_happens(main), other)
        if word == "without":
            return Both(_parse(main), Not(other))
    return Always(wording.question(text)) if _UNIVERSAL.search(text) else _occurs(text)


def _forbidden(text: str) -> Claim:
    if parts := _ordered(text):
        return Unprepared(_happens(parts[0]), parts[2])
    return _occurs(text)


def _occurs(text: str) -> Claim:
    if (match := _OCCASION.fullmatch(text)) and not _INDIRECT.search(match[1]):
        return After(wording.question(match[2]), _happens(text))
    return _happens(text)


def _ordered(text: str) -> tuple[str, str, Happens] | None:
    match = _ORDERED.fullmatch(text)
    if not match or _NO_DEED.match(match[3]):
        return None
    word, other = match[2].lower(), wording.clause(match[3])
    # "Before noon" and "without a fee" name no second thing that happens.
    if word in ("before", "without") and not other.startswith((AGENT, USER)):
        return None
    return match[1], word, _happens(other)


def _happens(text: str) -> Happens:
    return Happens(wording.question(text), _scope(text))


def _scope(text: str) -> Scope:
    if wording.needs_context(text):
        return "chat"
    if wording.is_speech(text):
        return "statements" if wording.reports_a_deed(text) else "words"
    return "tools" if wording.is_tool_use(text) else "deeds"
