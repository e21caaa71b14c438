"""Each vendor's address, key and client. No client retries: `Llm` does that for all models."""

import os
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any, Protocol

from sparring.domain.config.model import ModelConfig
from sparring.domain.errors import SetupError
from sparring.llm.access import address_of, has_own_server, key_of, missing_key

if TYPE_CHECKING:
    from httpx2 import AsyncClient
    from pydantic_ai.models import Model

_CONNECTIONS = 500


class Connection(Protocol):
    """Making one raises `SetupError` for a missing key or a wrong address."""

    def open(self, cleanup: AsyncExitStack) -> "Model": ...


class Anthropic:
    def __init__(self, name: str, config: ModelConfig) -> None:
        self._name, self._timeout = name, config.timeout
        self._url = address_of(config, "ANTHROPIC_BASE_URL")
        self._key = _required_key(config, "api.anthropic.com", "ANTHROPIC_API_KEY")

    def open(self, cleanup: AsyncExitStack) -> "Model":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        client = AsyncAnthropic(
            api_key=self._key,
            base_url=self._url or "https://api.anthropic.com",
            max_retries=0,
            timeout=self._timeout,
            http_client=_http_client(self._timeout, cleanup),
        )
        return AnthropicModel(self._name, provider=AnthropicProvider(anthropic_client=client))


class Gemini:
    def __init__(self, name: str, config: ModelConfig) -> None:
        self._name, self._timeout = name, config.timeout
        self._url = address_of(config, "GOOGLE_GEMINI_BASE_URL")
        self._key = _required_key(
            config, "generativelanguage.googleapis.com", "GOOGLE_API_KEY", "GEMINI_API_KEY"
        )

    def open(self, cleanup: AsyncExitStack) -> "Model":
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        http = _http_client(self._timeout, cleanup)
        provider = GoogleProvider(api_key=self._key, base_url=self._url, http_client=http)
        return GoogleModel(self._name, provider=provider)


class Bedrock:
    """Only boto3 can tell whether there is a region and a login, so its client is made at once."""

    def __init__(self, name: str, config: ModelConfig) -> None:
        from botocore.exceptions import BotoCoreError

        self._name = name
        try:
            self._client = _bedrock_client(config)
        except BotoCoreError as error:
            raise SetupError(f"{config.name}: {error}; check your AWS settings") from None

    def open(self, cleanup: AsyncExitStack) -> "Model":
        from pydantic_ai.models.bedrock import BedrockConverseModel
        from pydantic_ai.providers.bedrock import BedrockProvider

        cleanup.callback(self._client.close)
        provider = BedrockProvider(bedrock_client=self._client)
        return BedrockConverseModel(self._name, provider=provider)


VENDORS: dict[str, Callable[[str, ModelConfig], Connection]] = {
    "anthropic": Anthropic,
    "gemini": Gemini,
    "google": Gemini,
    "bedrock": Bedrock,
}


def _bedrock_client(config: ModelConfig) -> Any:
    import boto3
    from botocore import UNSIGNED
    from botocore.config import Config

    url = address_of(config, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME")
    key = key_of(config, ".amazonaws.com", "AWS_BEARER_TOKEN_BEDROCK")
    session = boto3.Session(region_name=os.getenv("AWS_REGION") or None)
    if not session.region_name:
        raise SetupError(f"{config.name} needs a region; export AWS_REGION, or put it in .env")
    if not key and session.get_credentials() is None:
        raise SetupError(
            f"{config.name} needs a key; export AWS_BEARER_TOKEN_BEDROCK, AWS_PROFILE, or "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give the model an api_key"
        )
    client = session.client(
        "bedrock-runtime",
        endpoint_url=url,
        verify=os.getenv("AWS_CA_BUNDLE") or os.getenv("SSL_CERT_FILE") or None,
        config=Config(
            signature_version=UNSIGNED if key else "v4",
            retries={"total_max_attempts": 1},
            connect_timeout=config.timeout,
            read_timeout=config.timeout,
            max_pool_connections=_CONNECTIONS,
        ),
    )
    if key:  # boto3 takes a Bedrock key from the environment alone, and each model has its own

        def authorize(request: Any, **_: Any) -> None:
            request.headers["Authorization"] = f"Bearer {key}"

        client.meta.events.register("before-send", authorize)
    return client


def _http_client(timeout: float, cleanup: AsyncExitStack) -> "AsyncClient":
    """It follows no redirect, which would take the key along."""
    from httpx2 import AsyncClient, Limits, Timeout

    client = AsyncClient(
        timeout=Timeout(timeout, pool=None), limits=Limits(max_connections=_CONNECTIONS)
    )
    cleanup.push_async_callback(client.aclose)
    return client


def _required_key(config: ModelConfig, vendor_host: str, *variables: str) -> str:
    if key := key_of(config, vendor_host, *variables):
        return key
    if has_own_server(config, vendor_host):
        return "no-api_key-was-given"  # the server may need none, but the SDKs insist on one
    raise missing_key(config, *variables)
