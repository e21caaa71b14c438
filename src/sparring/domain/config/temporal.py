"""The keys of `temporal`: the server that spreads trials over workers."""

from typing import Annotated

from msgspec import Meta

from sparring.domain.base import Settings, Text, doc

Seconds = Annotated[float, Meta(gt=0)]


class TemporalConfig(Settings, frozen=True, kw_only=True):
    """The server behind `--engine temporal` and `sparring worker`."""

    address: Annotated[Text, doc("The server's host and port.")] = "localhost:7233"
    namespace: Annotated[Text, doc("The Temporal namespace.")] = "default"
    task_queue: Annotated[Text, doc("Where runs and workers find each other.")] = "sparring"
    api_key: Annotated[Text | None, doc("The server's key, as `${NAME}`.")] = None
    tls: Annotated[
        bool | None, doc("Whether to use TLS; by default, when a key or certificate is given.")
    ] = None
    ca_file: Annotated[Text | None, doc("The PEM certificate that signed the server's.")] = None
    cert_file: Annotated[Text | None, doc("The client's PEM certificate, for mutual TLS.")] = None
    key_file: Annotated[Text | None, doc("The client's PEM private key, for mutual TLS.")] = None
    server_name: Annotated[Text | None, doc("The name on the server's certificate.")] = None
    start_timeout: Annotated[Seconds, doc("Seconds to wait for a run's first worker.")] = 8
    outage_timeout: Annotated[
        Seconds, doc("Seconds to wait in mid-run for the server, or for a new worker.")
    ] = 30
