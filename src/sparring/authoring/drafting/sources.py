"""Read what drafts are made from: descriptions, policy files and transcripts."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from sparring.authoring.drafting.policy import Rule, split_rules
from sparring.authoring.drafting.privacy import Disguise
from sparring.domain.base import Value
from sparring.domain.errors import SetupError
from sparring.domain.transcript import Message, Transcript, turns_of
from sparring.project.documents import shown
from sparring.project.plain_text import read_text
from sparring.runs.imports import ImportedFile
from sparring.runs.plan import Plan

_FILE_NAME = re.compile(r"\S+\.(md|markdown|txt|jsonl?|ya?ml|pdf|docx?|csv)", re.IGNORECASE)
_STAMP = r"^[ \t]*(?:\[[^\]\n]*\] *)?"
_SPEAKER = re.compile(
    rf"{_STAMP}(?:(user|customer|client|visitor|human|caller)|agent|assistant|app|bot|ai|support)"
    r":[ \t]*",
    re.IGNORECASE | re.MULTILINE,
)
_ANY_SPEAKER = re.compile(rf"{_STAMP}([^\W\d][\w .'’()-]{{1,30}}): ", re.MULTILINE)
_MOST_SPEAKERS = 4
_FIELD = re.compile(r"^[\w -]{1,20}: .{0,60}$", re.MULTILINE)


class Topic(Value, frozen=True):
    """One thing to draft from, and where it is."""

    place: str
    subject: Rule | Transcript


def read_topics(plan: Plan, sources: Sequence[str | Path]) -> list[Topic]:
    """A source is a file, or else a description. With none, the hosted assistant's prompt."""
    if not sources:
        return _own_prompt(plan)
    return [topic for source in sources for topic in _topics(source)]


def _topics(source: str | Path) -> Iterator[Topic]:
    if isinstance(source, str) and not names_a_file(source):
        if not source.strip():
            raise SetupError("the description is blank; say who wants what, and what should happen")
        disguise = Disguise([source], keep_references=True)
        yield Topic("the description", Rule(disguise.apply(source.strip())))
        return
    path = Path(source).absolute()
    suffix = path.suffix.lower()
    if suffix in (".jsonl", ".ndjson"):
        for number, transcript in enumerate(ImportedFile(path), 1):
            yield Topic(f"{shown(path)}, conversation {number}", transcript)
    elif suffix in (".json", ".csv"):  # read as a policy, its people would go undisguised
        raise SetupError(f"{shown(path)}: give transcripts as .jsonl, and a policy as plain text")
    else:
        yield from _in_text(read_text(path), shown(path))


def names_a_file(source: str) -> bool:
    try:
        return bool(_FILE_NAME.fullmatch(source)) or (bool(source) and Path(source).exists())
    except (OSError, ValueError):  # a description can be too long to be a path
        return False


def _in_text(text: str, place: str) -> list[Topic]:
    before, *parts = _SPEAKER.split(text)
    has_customer = any(parts[::2])
    # A prompt may end with an example chat, but then most of it comes before that.
    if has_customer and not _is_mostly_rules(before, text):
        spoken = zip(parts[::2], parts[1::2], strict=True)
        messages = [Message("user" if user else "app", said.strip()) for user, said in spoken]
        return [Topic(place, Transcript(tuple(turns_of(messages))))]
    if not has_customer and _is_a_chat(text):  # as a policy, its people would go undisguised
        raise SetupError(
            f"{place} reads as a chat, but does not say which side is the customer; start its "
            "lines with `Customer:` and `Agent:`, or with `- ` if they are rules"
        )
    return _rules(text, place)


def _is_a_chat(text: str) -> bool:
    """Whether many lines start with a name, and a few names take turns."""
    labels = _ANY_SPEAKER.findall(text)
    turns = [label for label, _ in groupby(labels)]
    lines = sum(1 for line in text.splitlines() if line.strip())
    return 3 * len(labels) > lines and len(turns) > len({*turns}) <= _MOST_SPEAKERS


def _is_mostly_rules(before: str, text: str) -> bool:
    """An export's header of `Field: value` lines is not rules."""
    return 2 * len(_FIELD.sub("", before).strip()) > len(text)


def _rules(text: str, place: str) -> list[Topic]:
    if not (rules := split_rules(text)):
        raise SetupError(f"{place} holds no rule; write each as a sentence or a list item")
    return [Topic(f"{place}:{rule.line}", rule) for rule in rules]


def _own_prompt(plan: Plan) -> list[Topic]:
    app = plan.loaded.config.app
    assistant = app.assistant if app else None
    if assistant and assistant.prompt_file:
        return _rules(read_text(plan.project.root / assistant.prompt_file), assistant.prompt_file)
    if assistant and assistant.prompt:
        return _rules(plan.loaded.secrets.hide(assistant.prompt), "app.assistant.prompt")
    raise SetupError(
        "there is nothing to draft from; give a description in quotes, "
        "a policy or prompt file, or transcripts as FILE.jsonl"
    )
