"""The top of `sparring.yaml`, and a suite."""

from typing import Annotated, Any

from msgspec import Meta

from sparring.domain.base import Settings, Text, doc
from sparring.domain.config.app import AppConfig
from sparring.domain.config.model import Models
from sparring.domain.config.temporal import TemporalConfig
from sparring.domain.config.watchers import OtlpConfig, RecorderConfig


class Config(Settings, frozen=True, kw_only=True):
    """A project's settings."""

    app: Annotated[AppConfig | None, doc("The app under test.")] = None
    models: Annotated[Models, doc("Which model plays each role.")] = Models()
    variants: Annotated[dict[str, dict[str, Any]], doc("Named overlays on this file.")] = {}
    recorder: Annotated[RecorderConfig, doc("The recorder's listener.")] = RecorderConfig()
    otlp: Annotated[OtlpConfig | None, doc("Turns the OpenTelemetry receiver on.")] = None
    temporal: Annotated[TemporalConfig, doc("The Temporal server.")] = TemporalConfig()


class Suite(Settings, frozen=True, kw_only=True):
    """Simulations that are run together."""

    description: Annotated[str, doc("What the suite is for.")] = ""
    simulations: Annotated[tuple[Text, ...], Meta(min_length=1), doc("Names or globs.")]
