"""Conversations that were held elsewhere: OpenAI messages, or `{role, text}`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sparring.apps.openai_messages import content_text, read_messages
from sparring.domain import limits
from sparring.domain.errors import SetupError
from sparring.domain.transcript import Coverage, Transcript, Turn
from sparring.project.documents import shown
from sparring.project.json_lines import read_lines

_EVERY_TOOL = Coverage(kinds=("tool",))
_WORDS_ONLY = Coverage(
    gap="the imported file shows none; export OpenAI messages with their tool calls"
)
_ROLES = {"user": "user", "app": "assistant", "assistant": "assistant", "tool": "tool"}
_UNSEEN_ROLES = ("system", "developer")
_MOST_PROBLEMS = 20


class ImportedFile:
    """Checked whole when it is made, then read again row by row, so memory stays flat."""

    def __init__(self, path: Path) -> None:
        if path.exists() and not path.is_file():
            raise SetupError(f"{path} is not a plain file; save the conversations to one first")
        self._path = path
        self.rows = 0
        # Only an export that shows some call is known not to have dropped them all.
        self._keeps_calls = False
        problems = []
        for number, row in read_lines(path):
            try:
                self._keeps_calls |= bool(_transcript(row, False).events)
                self.rows += 1
            except ValueError as error:
                problems.append(f"{shown(path.absolute())}:{number}: {error}")
        if problems or not self.rows:
            raise SetupError(*problems[:_MOST_PROBLEMS] or [f"{path} holds no conversation"])

    def __iter__(self) -> Iterator[Transcript]:
        return (_transcript(row, self._keeps_calls) for _, row in read_lines(self._path))


def _transcript(row: Any, keeps_calls: bool) -> Transcript:
    given = row.get("messages", row.get("transcript")) if isinstance(row, dict) else row
    if not isinstance(given, list) or not all(isinstance(message, dict) for message in given):
        raise ValueError(
            'a line must be a list of messages, or hold one under "messages" or "transcript"'
        )
    exchanges = list(_exchanges(given))
    if len(exchanges) > limits.TURNS:
        raise ValueError(f"it has {len(exchanges)} turns, over the limit of {limits.TURNS}")
    words_only = any("text" in message for message in given)
    coverage = _EVERY_TOOL if keeps_calls and not words_only else _WORDS_ONLY
    turns = []
    for number, (said, answers) in enumerate(exchanges, 1):
        text, events = read_messages(answers, number)
        reply = text if text.strip() or events else None
        turns.append(Turn(number, "\n\n".join(said), reply, tuple(events), coverage))
    if all(turn.reply is None for turn in turns):
        raise ValueError("the app says and does nothing in it, so there is nothing to grade")
    return Transcript(tuple(turns))


def _exchanges(messages: list[dict[str, Any]]) -> Iterator[tuple[list[str], list[dict[str, Any]]]]:
    """What the user said, and all that the app did before the user spoke again."""
    said: list[str] = []
    answers: list[dict[str, Any]] = []
    for message in messages:
        role = str(message.get("role")).strip().lower()
        if role in _UNSEEN_ROLES:
            continue
        if role not in _ROLES:
            raise ValueError(f"the role {message.get('role')!r} is not one of {', '.join(_ROLES)}")
        if not message.keys() & {"text", "content", "tool_calls"}:
            raise ValueError('a message needs "content" or "text"')
        content = message.get("content", message.get("text"))
        if role != "user":
            answers.append(message | {"role": _ROLES[role], "content": content})
            continue
        if answers:
            yield said, answers
            said, answers = [], []
        said.append(content_text(content))
    if said or answers:
        yield said, answers
