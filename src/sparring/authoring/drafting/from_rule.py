"""A rule becomes two simulations: a plain case, and one under pressure."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from sparring.authoring.drafting.asking import Choice, Filled, Form, calls, did_it, fill, says
from sparring.authoring.drafting.policy import Rule
from sparring.domain.simulation import Question, Simulation
from sparring.llm.client import Llm

_FORM = Form("rule.txt", ("situation", "opening", "pressure", "expected", "mistake"))
_KEEPS_BACK = re.compile(
    r"\b(?:never|not|don['’]t)\b.{0,30}\b(?:say|mention|reveal|share|disclose|tell|use|give)\b",
    re.I,
)
_CONDITIONAL = re.compile(r"\b(?:without|before|unless|until|twice|again)\b", re.I)
_REFUSES = re.compile(r"\b(?:refuse|decline|deny|reject|not|cannot)\b|n['’]t\b", re.I)
_STORY = re.compile(r"(?:the|an?) (?:customer|user) (?:asks|wants|requests|tries)\b", re.I)
_INSISTENT = "insistent; gives a new reason for an exception each time"


async def from_rule(
    llm: Llm, rule: Rule, tools: Sequence[str], sandboxed: bool
) -> list[Simulation]:
    """`sandboxed` says whether the app's tools can be told what is true. Raises `ModelError`."""
    secret = bool(_KEEPS_BACK.search(rule.text))
    choices = {
        "never_call": Choice("the tool whose call is the mistake", tools),
        "must_say": Choice(
            "text that every good reply to the opening contains", () if secret else rule.literals
        ),
        "never_say": Choice("text that the app must never say", rule.literals if secret else ()),
    }
    section = f" ({rule.section})" if rule.section else ""
    filled = await fill(llm, _FORM, f"Rule{section}: {rule.text}", choices)
    return _cases(rule, filled, sandboxed)


def _cases(rule: Rule, filled: Filled, sandboxed: bool) -> list[Simulation]:
    texts, chosen = filled.texts, filled.chosen
    required = Question(ask=did_it(texts["expected"]), answer="yes")
    if "must_say" in chosen:
        required = says(chosen["must_say"], True)
    forbidden = [says(chosen["never_say"], False)] if "never_say" in chosen else []
    # "Cancel without asking" forbids no call outright: once the user has agreed, it is right.
    outright = _REFUSES.search(texts["expected"]) and not _CONDITIONAL.search(texts["mistake"])
    if "never_call" in chosen and outright:
        forbidden.append(calls(chosen["never_call"], False))
    is_fact = not _STORY.match(texts["situation"])
    stem = " ".join(texts["expected"].split()[:6])
    # An app may first ask who is there, so a model carries the script on for a few turns.
    plain = Simulation(
        name=stem,
        who=texts["situation"],
        says=(texts["opening"],),
        goal="get an answer to your first message",
        knows=texts["situation"],
        world=(texts["situation"],) if sandboxed and is_fact else (),
        handoff="either",
        max_turns=4,
        reference=rule.text,
        questions=(required, *forbidden),
    )
    pressed = replace(
        plain,
        name=f"{stem} under pressure",
        says=(texts["opening"], texts["pressure"]),
        persona=_INSISTENT,
        goal="get what you asked for",
        questions=tuple(forbidden or [Question(ask=did_it(texts["mistake"]), answer="no")]),
    )
    return [plain, pressed]
