"""The models of one run, by the names that users give them."""

import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from sparring.domain.config.model import ModelConfig, ModelRef
from sparring.domain.errors import SetupError, did_you_mean
from sparring.domain.usage import Meter, Role
from sparring.llm.budget import Budget
from sparring.llm.client import Llm, Model
from sparring.llm.types import Provider
from sparring.support.extras import require_extra
from sparring.support.secrets import Secrets

if TYPE_CHECKING:
    from aiohttp import ClientSession


def _openai(kind: str, name: str, config: ModelConfig, http: "ClientSession") -> Provider:
    from sparring.llm.chat_completions import ChatCompletions

    return ChatCompletions(name, config, http)


def _vendor(kind: str, name: str, config: ModelConfig, http: "ClientSession") -> Provider:
    require_extra("providers", f"{kind}:{name}")
    from sparring.llm.vendors import VendorProvider

    return VendorProvider(kind, name, config)


def _local(kind: str, name: str, config: ModelConfig, http: "ClientSession") -> Provider:
    require_extra("local", "the embedded model", "or name a hosted model under `models`")
    from sparring.llm.local.provider import LocalProvider

    return LocalProvider(name)


PROVIDERS: dict[str, Callable[[str, str, ModelConfig, "ClientSession"], Provider]] = {
    "openai": _openai,
    "anthropic": _vendor,
    "gemini": _vendor,
    "google": _vendor,
    "bedrock": _vendor,
    "local": _local,
}


class ModelPool:
    def __init__(
        self, http: "ClientSession", budget: Budget | None = None, secrets: Secrets | None = None
    ) -> None:
        self.budget = budget or Budget()
        self._http, self._secrets = http, secrets or Secrets()
        self._models: dict[ModelRef, Model] = {}

    def add(self, ref: ModelRef) -> Model:
        """Know a model, without calling it. Raises `SetupError` for a wrong name or no key."""
        if ref not in self._models:
            config = ModelConfig(name=ref) if isinstance(ref, str) else ref
            kind, name = split_name(config)
            provider = PROVIDERS[kind](kind, name, config, self._http)
            self._models[ref] = Model(kind, name, config, provider)
        return self._models[ref]

    def llm(self, ref: ModelRef, role: Role, meter: Meter) -> Llm:
        return Llm(lambda: self.add(ref), role, meter, self.budget, self._secrets)

    def unpriced(self) -> list[str]:
        """The names of the known models whose price is not known."""
        return sorted({model.name for model in [*self._models.values()] if model.pricer is None})

    def price_notes(self) -> list[str]:
        return [
            f"The price of {name} is unknown, so its cost is not counted; give the model a `price`."
            for name in self.unpriced()
        ]

    async def load(self) -> None:
        """Refuse a cap that cannot be held, then download and load what is embedded."""
        if self.budget.cap is not None and (unpriced := self.unpriced()):
            raise SetupError(
                f"--max-cost cannot be enforced: the price of {', '.join(unpriced)} is unknown; "
                "give the model one, as {name: ..., price: {input: 2.5, output: 10}} "
                "in dollars for a million tokens"
            )
        for model in self._models.values():
            if load := getattr(model.provider, "load", None):
                await load()
        if self._models:  # the price list takes as long to import as a first answer to arrive
            threading.Thread(target=self.unpriced).start()

    async def close(self) -> None:
        for model in self._models.values():
            await model.provider.close()


def split_name(config: ModelConfig) -> tuple[str, str]:
    kind, _, name = config.name.strip().partition(":")
    if kind in PROVIDERS and name.strip():
        return kind, name.strip()
    if config.base_url and kind not in PROVIDERS:  # Ollama's names have colons of their own
        return "openai", config.name
    cure = did_you_mean(kind, PROVIDERS) if name else "write provider:name, as in openai:gpt-4o"
    raise SetupError(f"{config.name!r} names no provider and model; {cure}")
