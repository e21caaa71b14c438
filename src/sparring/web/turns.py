"""Make a worker wait its turn before it loads an embedded model.

Each process holds a copy of its own, of several gigabytes. The model checks free memory as it
loads, but processes that start together would each find enough.
"""

import asyncio
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

from sparring.llm.local.provider import LocalProvider
from sparring.llm.pool import PROVIDERS

if TYPE_CHECKING:
    from sparring.llm.local.model import LocalModel


def take_turns(ask: Callable[[], None], granted: asyncio.Event) -> None:
    class InTurn(LocalProvider):
        async def load(self) -> "LocalModel":
            if not granted.is_set():
                ask()
                await granted.wait()
            return await super().load()

    def in_turn(*given: Any) -> InTurn:
        return InTurn(cast(LocalProvider, usual(*given)).name)

    usual, PROVIDERS["local"] = PROVIDERS["local"], in_turn
