"""The keys of `recorder` and `otlp`: the sources of events."""

from typing import Annotated

from msgspec import Meta

from sparring.domain.base import Settings, Text, doc

Port = Annotated[int, Meta(ge=1, le=65535)]


class RecorderConfig(Settings, frozen=True, kw_only=True):
    """For an app on another host."""

    url: Annotated[Text | None, doc("The address at which the app can reach Sparring.")] = None
    port: Annotated[
        Port | None, doc("The port to listen on, where a forwarder in front of it has another.")
    ] = None


class OtlpConfig(Settings, frozen=True, kw_only=True):
    """The OpenTelemetry receiver."""

    port: Annotated[Port, doc("The loopback port to listen on.")] = 4318
    wait: Annotated[float, Meta(gt=0), doc("Seconds to wait for a turn's late spans.")] = 8
