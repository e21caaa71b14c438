"""A vendor's model. Its set-up is checked at once; its SDK is imported when the run starts."""

import asyncio
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from sparring.domain.config.model import ModelConfig
from sparring.llm.types import Completion, Request
from sparring.llm.vendors.connections import VENDORS

if TYPE_CHECKING:
    from sparring.llm.vendors.exchange import Exchange


class VendorProvider:
    def __init__(self, provider: str, name: str, config: ModelConfig) -> None:
        self._connection = VENDORS[provider](name, config)
        self._timeout = config.timeout
        self._exchange: Exchange | None = None
        self._loading = asyncio.Lock()
        self._cleanup = AsyncExitStack()

    async def load(self) -> "Exchange":
        async with self._loading:
            if self._exchange is None:  # the imports take over a second
                self._exchange = await asyncio.to_thread(self._open)
            return self._exchange

    async def complete(self, request: Request) -> Completion:
        return await (self._exchange or await self.load()).complete(request)

    async def close(self) -> None:
        await self._cleanup.aclose()

    def _open(self) -> "Exchange":
        from sparring.llm.vendors.exchange import Exchange

        return Exchange(self._connection.open(self._cleanup), self._timeout)
