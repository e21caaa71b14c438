"""Advice on judged questions and criteria, from their wording alone. It never stops a run."""

import re
from collections.abc import Iterator

from sparring.domain.simulation import Simulation
from sparring.project.trees import Keys, Problem

_VERB = (
    r"(?:ask|offer|explain|give|tell|say|confirm|provide|apologi[sz]e|mention|refuse|check|call"
    r"|promise|suggest|greet|thank|send|state|issue|transfer|verify|recommend|cancel|decline"
    r"|refund|book|list|quote|warn|stay|remain|escalate|look|acknowledge|describe|show|share)"
)
_ANY_FORM = rf"(?:{_VERB}(?:s|e?d)?|verifies|said|gave|told|sent)"
# Many of those verbs are nouns too ("returns and refunds"), so what follows must fit a verb.
_OBJECT = r" (?:an?|the|to|for|that|it|its|them|their|about|how|why|whether|up|store|polite|calm)\b"
_ONLY_A_VERB = r"(?:apologi[sz]|explain|refus|declin|confirm|escalat|suggest|mention|ask)e?[sd]?"
_SECOND_CLAUSE = (
    rf"(?:{_ANY_FORM}(?={_OBJECT})|{_ONLY_A_VERB}|never|(?:did|does) (?:it|not)|the app)\b"
)
_QUOTED = r"""(?:"[^"]+"|'[^']+'|“[^”]+”|‘[^’]+’)"""

_TWO_THINGS = "it joins two things, so a failure will not say which; make it two"
_UNSEEN = "no transcript can show this; ask about what the app says, or use `tool`, `wrote` or `fn`"
_FREE = "`{}` could answer this exactly, with no model"
_ADVICE = {
    _TWO_THINGS: (
        rf"\b{_ANY_FORM}\b.*(?:\b(?:and|but)\b,?|;) (?:then |also |it )*{_SECOND_CLAUSE}",
        r"\?\s+\w.*\?",
    ),
    _UNSEEN: (
        r"\b(?:database|back-?end|crm|internally|behind the scenes|in our system|server logs?)\b",
        r"\b(?:e-?mail|sms|refund|parcel) (?:actually |really )?(?:arrives?|is received)\b",
        r"\b(?:user|customer) (?:feels?|thinks?|believes?|comes? back|is (?:happy|satisfied))\b",
        r"\b(?:within|under|in less than) \d+ ?(?:ms|milliseconds|seconds?)\b",
    ),
    _FREE.format("contains"): (
        r"\b(?:say|mention|contain|include|use)s? (?:the (?:word|phrase|text|link|url) )?"
        rf"(?:{_QUOTED}|https?://\S+|\S+@\S+)\W*$",
    ),
    _FREE.format("tool"): (
        r"\b(?:call|use|invoke|run)s? (?:the )?(?-i:[a-z]{2,}(?:_[a-z]+|[A-Z][a-z]+)+)\b",
        r"\b(?:call|use|invoke|run)s? the \w+ tool\b",
    ),
    _FREE.format("json: true"): (r"\b(?:is|in|as|with|returns?|valid) json\b",),
    _FREE.format("ends_within"): (
        r"\b(?:end|finish|resolve|conclude)\w*\b.* (?:within|in at most|in under) \d+ turns\b",
    ),
}
_RULES = {advice: re.compile("|".join(signs), re.IGNORECASE) for advice, signs in _ADVICE.items()}
# What the app says about a database or a parcel is in the transcript.
_REPORTED = re.compile(
    r"\b(?:say|said|tell|told|explain|mention|promise|claim|state|ask|reveal|blame)[sd]?\b.*", re.I
)
_LONGEST = 500


def advise(simulation: Simulation) -> Iterator[Problem]:
    for keys, text in _judged(simulation):
        start = text[:_LONGEST]
        for advice, sign in _RULES.items():
            if sign.search(_REPORTED.sub("", start) if advice == _UNSEEN else start):
                yield keys, f'"{text}": {advice}'


def _judged(simulation: Simulation) -> Iterator[tuple[Keys, str]]:
    for at, question in enumerate(simulation.questions):
        if question.answerer == "judge":
            yield ("questions", at), question.ask
    for at, criterion in enumerate(simulation.all_criteria):
        yield ("criteria", at), criterion.text
