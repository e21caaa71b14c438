"""`local:NAME`. Importing this module is cheap: torch waits until the model is loaded."""

import asyncio
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from sparring.llm.types import ChatMessage, Completion, Request
from sparring.support.extras import require_extra

if TYPE_CHECKING:
    from sparring.llm.local.model import LocalModel

_MODELS: dict[str, "LocalModel"] = {}
_LOADER = ThreadPoolExecutor(1, thread_name_prefix="sparring-load")


class LocalProvider:
    """A hub name or a folder. Every provider of that name in the process shares one model."""

    def __init__(self, name: str) -> None:
        self.name = name

    async def load(self) -> "LocalModel":
        """Download the model if need be, and load it. Raises `SetupError`."""
        if self.name not in _MODELS:
            stop = threading.Event()
            try:
                await asyncio.wrap_future(_LOADER.submit(_load, self.name, stop))
            finally:
                stop.set()
        return _MODELS[self.name]

    async def complete(self, request: Request) -> Completion:
        return await (await self.load()).complete(request)

    async def margin(self, messages: Sequence[ChatMessage]) -> tuple[float, int]:
        """The log odds of Yes against No as the answer, and the prompt's length in tokens."""
        return await (await self.load()).margin(messages)

    async def close(self) -> None:
        """The model stays loaded, for the process's next run."""


def _load(name: str, stop: threading.Event) -> None:
    if name not in _MODELS:
        require_extra("local", "The embedded model", "or name a hosted model under `models`")
        from sparring.llm.local.model import open_model

        _MODELS[name] = open_model(name, stop)
