"""The keys of `temporal`: the server that spreads trials over workers."""

from typing import Annotated

from sparring.domain.base import Settings, Text, doc


class TemporalConfig(Settings, frozen=True, kw_only=True):
    """The server behind `--engine temporal` and `sparring worker`."""

    address: Annotated[Text, doc("The server's host and port.")] = "localhost:7233"
