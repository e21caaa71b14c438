"""A hosted model's address and key, from its config or else the environment."""

import os

from yarl import URL

from sparring.domain.config.model import ModelConfig
from sparring.domain.errors import SetupError
from sparring.support.http import url_problem


def address_of(config: ModelConfig, variable: str) -> str | None:
    url = config.base_url or os.getenv(variable) or None
    if url and (problem := url_problem(url)):
        raise SetupError(f"{config.name}: {'base_url' if config.base_url else variable}: {problem}")
    return url


def has_own_server(config: ModelConfig, vendor_host: str) -> bool:
    return bool(config.base_url and not str(URL(config.base_url).host).endswith(vendor_host))


def key_of(config: ModelConfig, vendor_host: str, *variables: str) -> str:
    """The vendor's key is not for a server that only this model names."""
    usual = () if has_own_server(config, vendor_host) else map(os.getenv, variables)
    key = next(filter(None, (config.api_key, *usual)), "").strip()
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"the key of {config.name} holds stray characters; copy it again")
    return key


def missing_key(config: ModelConfig, *variables: str) -> SetupError:
    names = " or ".join(variables)
    return SetupError(f"{config.name} needs a key; export {names}, or put it in .env")
