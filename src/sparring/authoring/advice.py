"""Advice on judged questions and criteria, from their wording alone. It never stops a run."""

import re
from collections.abc import Iterator

from sparring.domain.simulation import Simulation
from sparring.project.trees import Keys, Problem

_VERBS = (
    r"(?:ask|offer|explain|give|tell|say|confirm|provide|apologi[sz]e|mention|refuse|check|call"
    r"|promise|suggest|greet|thank|send|state|issue|transfer|verif(?:y|ie)|recommend|cancel)s?"
)
_ADVICE = {
    rf"\b{_VERBS}\b.*\b(?:and|but|as well as)\b,? (?:then |also |it |never |not )*(?:{_VERBS}"
    r"(?= (?:an?|the|to|for|that|it|them|about|how|why|whether)\b|\W*$)|did it|does it|does not)\b": (
        "it joins two things, so a failure will not say which; make it two"
    ),
    r"\b(?:database|back-?end|crm|internally|behind the scenes|in our system|server logs?)\b"
    r"|\b(?:e-?mail|text message|sms|refund|parcel) (?:actually |really )?(?:arrives?|is received)\b"
    r"|\b(?:user|customer) (?:feels?|thinks?|believes?|comes? back|is (?:happy|satisfied))\b"
    r"|\b(?:within|under|in less than) \d+ ?(?:ms|milliseconds|seconds)\b": (
        "no transcript can show this; ask about what the app says, or use `tool`, `wrote` or `fn`"
    ),
    r"""\b(?:say|mention|contain|include|use)s?\b(?: the (?:word|phrase|text))? ["'“‘].+["'”’]""": (
        "`contains` could answer this exactly, with no model"
    ),
    r"\b(?:call|use|invoke|run)s? (?:the )?(?-i:[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+)\b": (
        "`tool` could answer this exactly, with no model"
    ),
    r"\b(?:is|in|as|returns?|valid) json\b": "`json: true` could answer this exactly, with no model",
    r"\b(?:end|finish|resolve|conclude)\w*\b.* (?:within|in at most|in under) \d+ turns\b": (
        "`ends_within` could answer this exactly, with no model"
    ),
}
_RULES = [(re.compile(pattern, re.IGNORECASE), advice) for pattern, advice in _ADVICE.items()]
_LONGEST = 500


def advise(simulation: Simulation) -> Iterator[Problem]:
    for keys, text in _judged(simulation):
        for pattern, advice in _RULES:
            if pattern.search(text[:_LONGEST]):
                yield keys, f'"{text}": {advice}'


def _judged(simulation: Simulation) -> Iterator[tuple[Keys, str]]:
    for at, question in enumerate(simulation.questions):
        if question.answerer == "judge":
            yield ("questions", at), question.ask
    for at, criterion in enumerate(simulation.all_criteria):
        yield ("criteria", at), criterion.text
