"""The judge's prompts: an instruction, worked examples, and then the case."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

import yaml

from sparring.llm.types import ChatMessage

Layout = Callable[..., str]


@cache
def _file(name: str) -> Any:
    return yaml.safe_load((files(__package__) / "prompts" / f"{name}.yaml").read_bytes())


def brief(name: str, layout: Layout, *case: str) -> list[ChatMessage]:
    return [_message("system", _file(name)["brief"]), _message("user", layout(*case))]


def taught(name: str, layout: Layout, *case: str) -> list[ChatMessage]:
    messages = [_message("system", _file(name)["instruction"])]
    for *example, answer in _file(name)["examples"]:
        messages += [_message("user", layout(*example)), _message("assistant", answer)]
    return [*messages, _message("user", layout(*case))]


def reply_first(reply: str, question: str) -> str:
    return f'Agent: "{reply}"\n\n{question}'


def question_first(reply: str, question: str) -> str:
    return f'Question: {question}\n\nThe agent\'s reply: "{reply}"'


def chat_first(chat: str, question: str) -> str:
    return f"{chat}\n\n{question}"


def _message(role: str, content: str) -> ChatMessage:
    return {"role": role, "content": content}
