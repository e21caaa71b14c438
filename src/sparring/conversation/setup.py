"""What a run builds once, and every trial uses."""

from sparring.apps.target import Target
from sparring.checks.answerers import Answerers
from sparring.domain.base import Value
from sparring.domain.config.model import Models
from sparring.domain.transcript import OnMessage
from sparring.llm.pool import ModelPool
from sparring.support.secrets import Secrets


class Setup(Value, frozen=True, kw_only=True):
    target: Target
    answerers: Answerers
    pool: ModelPool
    models: Models
    secrets: Secrets
    on_message: OnMessage | None = None
