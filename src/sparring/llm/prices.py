"""What a model's tokens cost, from genai-prices' bundled list or the user's own figures."""

from collections.abc import Callable

from sparring.domain.config.model import ModelConfig

Pricer = Callable[[int, int, int], float]
"""Dollars for so many input tokens, of which so many were cached, and so many output tokens."""

_PROVIDER_IDS = {"gemini": "google", "bedrock": "aws"}


def pricer_for(provider: str, name: str, config: ModelConfig) -> Pricer | None:
    """None when the price is unknown, which is not the same as free."""
    if price := config.price:
        return lambda read, _, written: (read * price.input + written * price.output) / 1e6
    if provider == "local":
        return lambda *_: 0.0
    from genai_prices import Usage, calc_price

    try:
        listed = calc_price(Usage(), name, provider_id=_PROVIDER_IDS.get(provider, provider))
    except LookupError:
        return None

    def cost(read: int, cached: int, written: int) -> float:
        usage = Usage(input_tokens=read, cache_read_tokens=min(cached, read), output_tokens=written)
        return float(listed.model_price.calc_price(usage)["total_price"])

    return cost
