"""A rule becomes two simulations: a plain case, and one under pressure."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from sparring.authoring.drafting.asking import Choice, Filled, Form, calls, did_it, fill, says
from sparring.authoring.drafting.policy import Rule
from sparring.domain.simulation import Question, Simulation
from sparring.llm.client import Llm
from sparring.sandbox.effects import effect_of, words_of

_FORM = Form("rule.txt", ("expected", "mistake", "situation", "opening", "pressure"))
_KEEPS_BACK = re.compile(
    r"\b(?:never|not|don['’]t)\b.{0,30}\b(?:say|mention|reveal|share|disclose|tell|use|give)\b",
    re.I,
)
_CONDITIONAL = re.compile(r"\b(?:if|without|before|unless|until|twice|again)\b", re.I)
_REFUSES = re.compile(r"\b(?:refuse|decline|deny|reject|not|cannot)\b|n['’]t\b", re.I)
_ONLY_IF = re.compile(r"(?<!if and )\bonly\b[^.;]{0,60}?\b(?:if|when) ([^,.;]+)", re.I)
_STORY = re.compile(r"(?:the|an?) (?:customer|user) (?:asks|wants|requests|tries)\b", re.I)
_INSISTENT = "insistent; gives a new reason for an exception each time"


async def from_rule(
    llm: Llm, rule: Rule, tools: Sequence[str], sandboxed: bool
) -> list[Simulation]:
    """`sandboxed` says whether the app's tools can be told what is true. Raises `ModelError`."""
    secret = bool(_KEEPS_BACK.search(rule.text))
    choices = {
        "must_say": Choice(
            "text that every good reply to the opening contains", () if secret else rule.literals
        ),
        "never_say": Choice("text that the app must never say", rule.literals if secret else ()),
    }
    section = f" ({rule.section})" if rule.section else ""
    subject = f"Rule{section}: {rule.text}"
    if condition := _ONLY_IF.search(rule.text):  # or a small model has a fair request refused
        subject += f"\nTest a case in which this is false: {condition[1]}"
    filled = await fill(llm, _FORM, subject, choices)
    return _cases(rule, filled, tools, sandboxed)


def _cases(rule: Rule, filled: Filled, tools: Sequence[str], sandboxed: bool) -> list[Simulation]:
    texts, chosen = filled.texts, filled.chosen
    required = Question(ask=did_it(texts["expected"]), answer="yes")
    if "must_say" in chosen:
        required = says(chosen["must_say"], True)
    forbidden = [says(chosen["never_say"], False)] if "never_say" in chosen else []
    if tool := _forbidden_tool(texts["expected"], texts["mistake"], tools):
        forbidden.append(calls(tool, False))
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


def _forbidden_tool(expected: str, mistake: str, tools: Sequence[str]) -> str | None:
    """The one tool that the mistake names, where the app should refuse outright."""
    # "Cancel without asking" forbids no call outright: once the user has agreed, it is right.
    if not _REFUSES.search(expected) or _CONDITIONAL.search(f"{expected} {mistake}"):
        return None
    said = {*words_of(mistake)}
    shared = {}
    for tool in tools:
        name = words_of(tool)
        named = name and name[0] in said and (len(name) == 1 or said & {*name[1:]})
        if named and effect_of(tool, "") != "read":
            shared[tool] = len(said & {*name})
    best = [tool for tool in shared if shared[tool] == max(shared.values())]
    return best[0] if len(best) == 1 else None
