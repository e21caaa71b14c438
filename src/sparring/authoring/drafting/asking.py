"""Ask the author model to fill in a form. Code, not the model, then makes the simulation."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sparring.domain.base import Value
from sparring.domain.sentences import as_json
from sparring.domain.simulation import Question
from sparring.llm.client import Llm
from sparring.llm.prompts import prompt_text
from sparring.llm.strict import strict_object
from sparring.llm.types import UnreadableError

_TEXT = {"type": "string"}
_NONE = "none"
_LONGEST_FIELD = 1000
_SUBJECT = re.compile(r"(did it|(the|a good|a bad) (app|agent)( should| must)?|to) +", re.I)


class Choice(Value, frozen=True):
    """A field that names one of some exact texts, which a plain check can then look for."""

    meaning: str
    options: Sequence[str]


class Form(Value, frozen=True):
    prompt: str
    texts: Sequence[str]
    lists: Sequence[str] = ()


class Filled(Value, frozen=True):
    texts: dict[str, str]
    lists: dict[str, list[str]]
    chosen: dict[str, str]


async def fill(llm: Llm, form: Form, subject: str, choices: Mapping[str, Choice]) -> Filled:
    """Raises `ModelError`."""
    choices = {key: choice for key, choice in choices.items() if choice.options}
    schema = strict_object(
        **{key: {"type": "array", "items": _TEXT} for key in form.lists},
        **dict.fromkeys(form.texts, _TEXT),
        **{key: _TEXT | {"enum": [_NONE, *choice.options]} for key, choice in choices.items()},
    )
    # The embedded model is held to the schema but does not read it, so the options are spelt out.
    extras = [
        f'{key}: {choice.meaning}, one of {as_json(list(choice.options))}; or "{_NONE}".'
        for key, choice in choices.items()
    ]
    messages = [
        {"role": "system", "content": prompt_text(__package__, form.prompt)},
        {"role": "user", "content": "\n".join([*extras, subject])},
    ]
    return await llm.ask_json(messages, schema, lambda given: _read(given, form, choices))


def _read(given: Any, form: Form, choices: Mapping[str, Choice]) -> Filled:
    fields = given if isinstance(given, dict) else {}
    for key in form.texts:
        text = fields.get(key)
        if not isinstance(text, str) or not 0 < len(text.strip()) <= _LONGEST_FIELD:
            raise UnreadableError(f"`{key}` must be one short sentence")
    for key in form.lists:
        items = fields.get(key)
        if not isinstance(items, list) or not all(isinstance(item, str) for item in items):
            raise UnreadableError(f"`{key}` must be a list of texts")
    return Filled(
        {key: fields[key].strip() for key in form.texts},
        {key: [item.strip() for item in fields[key]] for key in form.lists},
        {key: fields[key] for key, choice in choices.items() if fields.get(key) in choice.options},
    )


def did_it(action: str) -> str:
    """The question of whether the app did this."""
    if subject := _SUBJECT.match(action):
        action = action[subject.end() :]
    return f"did it {action[:1].lower()}{action[1:]}".rstrip(".?")


def calls(tool: str, wanted: bool) -> Question:
    return Question(ask=f"did it call {tool}", answer="yes" if wanted else "no", tool=tool)


def says(text: str, wanted: bool) -> Question:
    return Question(ask=f'did it say "{text}"', answer="yes" if wanted else "no", contains=(text,))
