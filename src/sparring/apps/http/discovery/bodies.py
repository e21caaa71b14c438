"""Which request to try next."""

import re
from collections.abc import Iterator
from typing import Any

from sparring.apps.http.codec import parse_embedded
from sparring.domain.paths import values_at

Guess = dict[str, Any]
"""Keys of `app`."""

_MESSAGE, _MESSAGES, _THREAD = "{{message}}", "{{messages}}", "{{thread}}"
USUAL: Guess = {"body": {"message": _MESSAGE, "messages": _MESSAGES}}
_DIFY = {"query": _MESSAGE, "inputs": {}, "response_mode": "streaming", "user": "sparring"}
_BY_ADDRESS: dict[str, Guess] = {
    "/chat/completions": {"protocol": "openai"},
    "/v1/responses": {"protocol": "responses"},
    "/v1/messages": {"protocol": "anthropic"},
    "/webhooks/rest/webhook": {"body": {"sender": _THREAD, "message": _MESSAGE}},
    "/chat-messages": {"body": _DIFY},
}
_TEXT_FIELDS = ("message", "text", "query", "input", "prompt", "question", "content", "q")
_FIELDS = {
    r"(chat_?|conversation_?)?history|messages": _MESSAGES,
    r"(thread|session|conversation|chat|user)_?id|thread|session|sender|user": _THREAD,
    rf"(user_?|chat_?)?({'|'.join(_TEXT_FIELDS)}|msg|utterance)": _MESSAGE,
}
_LAST_RESORTS: tuple[Guess, ...] = (
    {"protocol": "vercel"},
    {"protocol": "ag-ui"},
    {"protocol": "openai"},
    {"body": {"messages": _MESSAGES}},
    {"body": {"message": _MESSAGE}},
    {"protocol": "a2a"},
    {"body": dict.fromkeys(_TEXT_FIELDS, _MESSAGE)},
)


def first_guess(url: str) -> Guess:
    path = url.partition("?")[0].rstrip("/")
    return next((guess for end, guess in _BY_ADDRESS.items() if path.endswith(end)), USUAL)


def next_guesses(complaint: str) -> Iterator[Guess]:
    """What the app's refusal points to, and then the usual forms."""
    if "runId" in complaint or "run_id" in complaint:
        yield {"protocol": "ag-ui"}
    elif "max_tokens" in complaint:
        yield {"protocol": "anthropic"}
    body = {name: value for name in _named_fields(complaint) if (value := _placeholder(name))}
    if body:
        says = {_MESSAGE, _MESSAGES} & set(body.values())
        yield {"body": body if says else USUAL["body"] | body}
    yield from _LAST_RESORTS


def _named_fields(complaint: str) -> list[str]:
    """The fields that a pydantic or zod error finds missing, or that plain words ask for."""
    errors = parse_embedded(complaint)
    places = [
        error.get("loc") or error.get("path")
        for path in ("*", "*.*", "*.*.*")
        for error in values_at(errors, path)
        if isinstance(error, dict) and error.get("type") != "extra_forbidden"
    ]
    if listed := [str(place[-1]) for place in places if place and isinstance(place, list)]:
        return listed
    worded = (
        r"(\w+)\W{1,3}(?:field |is )*(?:required|missing)|missing\W+(?:required |field\W+)*(\w+)"
    )
    return [before or after for before, after in re.findall(worded, complaint[:2000], re.I)]


def _placeholder(field: str) -> str | None:
    return next((v for names, v in _FIELDS.items() if re.fullmatch(names, field, re.I)), None)
