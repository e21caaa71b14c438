"""OpenAI's Chat Completions, which any compatible server speaks too."""

import asyncio
import os
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from sparring.domain.config.model import ModelConfig
from sparring.domain.errors import ModelError, ModelRefusedError, SetupError
from sparring.llm.strict import is_strict
from sparring.llm.types import Completion, Request, ToolCall, TryAgainError
from sparring.support.http import proxy_for, read_body, retry_after, url_problem
from sparring.support.text import excerpt

_OPENAI = "https://api.openai.com/v1"
_OUT_OF_MONEY = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
)
_UNFINISHED = {"length": "it was cut off", "content_filter": "a content filter withheld it"}


class _Function(msgspec.Struct):
    name: str
    arguments: Any = "{}"


class _Call(msgspec.Struct):
    function: _Function
    id: str | None = None


class _Message(msgspec.Struct):
    content: str | list[dict[str, Any]] | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Cached(msgspec.Struct):
    cached_tokens: int | None = 0


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = 0
    prompt_tokens_details: _Cached | None = None


class _Response(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


_decode = msgspec.json.Decoder(_Response).decode


class ChatCompletions:
    """Sends no temperature and no token cap: reasoning models refuse both."""

    def __init__(self, name: str, config: ModelConfig, http: aiohttp.ClientSession) -> None:
        base = config.base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI
        if problem := url_problem(base):
            raise SetupError(f"{'base_url' if config.base_url else 'OPENAI_BASE_URL'}: {problem}")
        url = URL(base)
        # OpenAI's key is not for a server that only this model names.
        own_server = config.base_url and url.host != URL(_OPENAI).host
        key = (config.api_key or ("" if own_server else os.getenv("OPENAI_API_KEY", ""))).strip()
        if not key and url.host == URL(_OPENAI).host:
            raise SetupError(f"openai:{name} needs a key; export OPENAI_API_KEY, or put it in .env")
        if not (key.isascii() and key.isprintable()):
            raise SetupError(f"the key of openai:{name} holds stray characters; copy it again")
        self._url = url.with_path(f"{url.path.rstrip('/')}/chat/completions", keep_query=True)
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        self._name, self._timeout, self._http = name, config.timeout, http

    async def complete(self, request: Request) -> Completion:
        try:
            async with (
                asyncio.timeout(self._timeout),
                self._http.post(
                    self._url,
                    data=msgspec.json.encode(self._body(request)),
                    headers=self._headers,
                    proxy=proxy_for(self._url),
                    allow_redirects=False,
                ) as response,
            ):
                body = await read_body(response)
        except TimeoutError:
            raise TryAgainError(f"no answer within {self._timeout:g} s") from None
        except (aiohttp.ClientError, OSError) as error:
            raise TryAgainError(f"{self._url.origin()}: {error or type(error).__name__}") from None
        if response.status != 200:
            raise _failure(response, body)
        try:
            return _completion(_decode(body))
        except (ValueError, IndexError, RecursionError):
            raise TryAgainError(f"its answer is not a chat completion: {excerpt(body)}") from None

    async def close(self) -> None:
        """The session belongs to the run."""

    def _body(self, request: Request) -> dict[str, Any]:
        body: dict[str, Any] = {"model": self._name, "messages": request.messages}
        if (schema := request.schema) is not None:
            shape = {"name": "answer", "schema": schema, "strict": is_strict(schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": shape}
        if request.tools:
            body["tools"] = [
                {
                    "type": "function",
                    "function": {
                        "name": tool.name,
                        "description": tool.description,
                        "parameters": tool.parameters or {"type": "object", "properties": {}},
                    },
                }
                for tool in request.tools
            ]
        return body


def _completion(response: _Response) -> Completion:
    choice, usage = response.choices[0], response.usage or _Usage()
    message = choice.message
    text = message.content or ""
    if isinstance(text, list):
        text = "".join(str(part.get("text", "")) for part in text if part.get("type") == "text")
    refusal = message.refusal and f"it refused: {excerpt(message.refusal)}"
    return Completion(
        text=text,
        tool_calls=tuple(_tool_call(at, call) for at, call in enumerate(message.tool_calls or ())),
        unusable=refusal or _UNFINISHED.get(choice.finish_reason or ""),
        input_tokens=usage.prompt_tokens,
        cached_tokens=(usage.prompt_tokens_details or _Cached()).cached_tokens or 0,
        output_tokens=usage.completion_tokens or 0,
    )


def _tool_call(at: int, call: _Call) -> ToolCall:
    arguments = call.function.arguments
    if not isinstance(arguments, str):  # some compatible servers send the object itself
        arguments = msgspec.json.encode(arguments).decode()
    return ToolCall(call.id or f"call_{at}", call.function.name, arguments)


def _failure(response: aiohttp.ClientResponse, body: bytes) -> Exception:
    status = response.status
    reason = f"HTTP {status}: {excerpt(body)}"
    if status in (401, 402, 403, 404) or any(code.encode() in body for code in _OUT_OF_MONEY):
        cure = {401: "; check its key", 404: "; check the model's name and the server's address"}
        return ModelRefusedError(reason + cure.get(status, ""))
    if status in (408, 409, 429) or status >= 500:
        return TryAgainError(reason, after=retry_after(response.headers), limited=status == 429)
    return ModelError(reason)
