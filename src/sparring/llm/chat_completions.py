"""OpenAI's Chat Completions, which any compatible server speaks too."""

import os
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from sparring.domain.config.model import ModelConfig
from sparring.domain.errors import ModelError, ModelRefusedError
from sparring.llm.access import address_of, has_own_server, key_of, missing_key
from sparring.llm.strict import is_strict
from sparring.llm.types import Completion, Request, ToolCall, TryAgainError
from sparring.support.http import Deadline, TooLargeError, proxy_for, read_body, retry_after
from sparring.support.text import excerpt

_OPENAI = "api.openai.com"
_ACCOUNT = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
_LONGEST_WAIT = 600
_OUT_OF_MONEY = (
    "insufficient_quota",
    "credit_balance_exhausted",
    "_spend_limit_exceeded",
    "organization_usage_limit_exceeded",
)
_UNFINISHED = {
    "length": "it was cut off",
    "content_filter": "a content filter withheld it",
    "error": "the server failed while it was written",  # routers, inside HTTP 200
}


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
        url = URL(address_of(config, "OPENAI_BASE_URL") or f"https://{_OPENAI}/v1")
        key = key_of(config, _OPENAI, "OPENAI_API_KEY")
        if not key and url.host == _OPENAI:
            raise missing_key(config, "OPENAI_API_KEY")
        self._url = url.with_path(f"{url.path.rstrip('/')}/chat/completions", keep_query=True)
        self._headers = {"Content-Type": "application/json"}
        if key:
            self._headers["Authorization"] = f"Bearer {key}"
        for header, variable in () if has_own_server(config, _OPENAI) else _ACCOUNT.items():
            if (value := os.getenv(variable, "").strip()) and value.isprintable():
                self._headers[header] = value
        self._name, self._timeout, self._http = name, config.timeout, http

    async def complete(self, request: Request) -> Completion:
        try:
            async with (
                Deadline(self._timeout),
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
        except TooLargeError as error:
            raise ModelError(str(error)) from None
        except (aiohttp.ClientError, OSError) as error:
            raise TryAgainError(f"{self._url.origin()}: {_reason(error)}") from None
        if response.status != 200:
            raise _failure(response, body)
        try:
            return _completion(_decode(body))
        except (ValueError, IndexError, RecursionError):
            if _is_out_of_money(body):
                raise _failure(response, body) from None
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


def _reason(error: Exception) -> str:
    """aiohttp's own words for a bad response would show the address, and a proxy's login."""
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered HTTP {error.status}; check HTTPS_PROXY and NO_PROXY"
    if isinstance(error, aiohttp.ClientResponseError):
        return f"it did not answer in valid HTTP: {excerpt(error.message)}"
    if isinstance(error, aiohttp.ClientSSLError):
        return f"{error.args[-1]}; for a certificate of your own, set SSL_CERT_FILE"
    return str(error) or type(error).__name__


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


def _is_out_of_money(body: bytes) -> bool:
    return any(code.encode() in body for code in _OUT_OF_MONEY)


def _failure(response: aiohttp.ClientResponse, body: bytes) -> Exception:
    status = response.status
    reason = f"HTTP {status}: {excerpt(body)}"
    if status in (401, 402, 403, 404) or _is_out_of_money(body):
        cure = {401: "; check its key", 404: "; check the model's name and the server's address"}
        return ModelRefusedError(reason + cure.get(status, ""))
    after = retry_after(response.headers)
    if status == 429 and (after or 0) > _LONGEST_WAIT:  # the day's allowance is spent
        return ModelRefusedError(f"{reason}; it asks for a wait of {after:.0f} s")
    # A request that is over the limit of tokens a minute by itself is a 429 too.
    hopeless = response.headers.get("x-should-retry") == "false" or b"Request too large" in body
    if (status in (408, 409, 429) or status >= 500) and not hopeless:
        return TryAgainError(reason, after=after, limited=status == 429)
    return ModelError(reason)
