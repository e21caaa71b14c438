"""What a run builds once, and every trial uses."""

from collections.abc import Callable

from sparring.apps.target import Target
from sparring.checks.answerers import Answerers
from sparring.domain.base import Value
from sparring.domain.config.model import Models
from sparring.domain.transcript import Message
from sparring.llm.pool import ModelPool
from sparring.support.secrets import Secrets

OnMessage = Callable[[str, int, Message], None]
"""Hears each message as it is said, with the simulation's name and the trial's index."""


class Setup(Value, frozen=True, kw_only=True):
    target: Target
    answerers: Answerers
    pool: ModelPool
    models: Models
    secrets: Secrets
    on_message: OnMessage | None = None
