"""How a model is named."""

from typing import Annotated

from msgspec import Meta

from sparring.domain.base import Settings, Text, doc

EMBEDDED = "local:HuggingFaceTB/SmolLM3-3B"
Dollars = Annotated[float, Meta(ge=0)]


class Price(Settings, frozen=True, kw_only=True):
    """US dollars for a million tokens."""

    input: Annotated[Dollars, doc("Dollars for a million input tokens.")]
    output: Annotated[Dollars, doc("Dollars for a million output tokens.")]


class ModelConfig(Settings, frozen=True, kw_only=True):
    """A model with a server, key or price of its own."""

    name: Annotated[Text, doc("`provider:name`; with `base_url`, the provider may be left out.")]
    base_url: Annotated[Text | None, doc("The model's own server.")] = None
    api_key: Annotated[Text | None, doc("Its key, as `${NAME}`.")] = None
    price: Annotated[Price | None, doc("Its price, where Sparring does not know it.")] = None
    timeout: Annotated[float, Meta(gt=0), doc("Seconds to wait for one answer.")] = 120


ModelRef = Text | ModelConfig


class Models(Settings, frozen=True, kw_only=True):
    """Which model plays each role."""

    user: Annotated[ModelRef, doc("Plays the user.")] = EMBEDDED
    judge: Annotated[ModelRef, doc("Answers plain-word questions.")] = EMBEDDED
    tools: Annotated[ModelRef, doc("Fabricates tool results.")] = EMBEDDED
