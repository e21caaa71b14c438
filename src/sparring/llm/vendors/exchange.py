"""One attempt at a model through pydantic-ai's direct API, and what its failures mean."""

import asyncio

from pydantic_ai import exceptions as failures
from pydantic_ai.direct import model_request
from pydantic_ai.messages import ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings

from sparring.domain.errors import ModelError, ModelRefusedError
from sparring.domain.sentences import as_json
from sparring.llm.strict import is_strict
from sparring.llm.types import Completion, Request, TryAgainError
from sparring.llm.vendors.messages import completion, history, tool_definition
from sparring.support.functions import describe
from sparring.support.text import excerpt

_CLAUDE_TOKENS = 16_384
_FINAL = {
    failures.ModelAuthenticationError: "; check its key",
    failures.ModelNotFoundError: "; check the model's name and the server's address",
    failures.ModelQuotaExceededError: "",
}


class Exchange:
    def __init__(self, model: Model, timeout: float) -> None:
        self._model, self._timeout = model, timeout
        self._enforces_schemas = model.profile.get("supports_json_schema_output", False)
        self._too_complex: set[str] = set()
        self._settings = ModelSettings()
        if model.profile.get("anthropic_max_output_tokens"):
            # Claude must be given a cap. Its largest would reserve that much of Bedrock's quota,
            # and be streamed, which takes a further permission there.
            self._settings["max_tokens"] = _CLAUDE_TOKENS

    async def complete(self, request: Request) -> Completion:
        try:
            async with asyncio.timeout(self._timeout):
                response = await self._respond(request)
        except TimeoutError:
            raise TryAgainError(f"no answer within {self._timeout:g} s") from None
        except failures.ModelAPIError as error:
            raise _failure(error) from None
        except Exception as error:  # each SDK has errors of its own for what it cannot read or send
            raise ModelError(excerpt(describe(error))) from None
        if not response.parts and not response.finish_reason:
            raise TryAgainError("its answer holds nothing")
        return completion(response)

    async def _respond(self, request: Request) -> ModelResponse:
        # Enforcing a loose schema would close its open objects, and so empty them.
        if self._enforces_schemas and is_strict(request.schema):
            schema = as_json(request.schema)
            if schema not in self._too_complex:
                try:
                    return await self._send(request, native=True)
                except (failures.ModelSchemaTooComplexError, failures.UserError):
                    self._too_complex.add(schema)
        return await self._send(request, native=False)

    async def _send(self, request: Request, native: bool) -> ModelResponse:
        tools = [tool_definition(tool) for tool in request.tools]
        parameters = ModelRequestParameters(function_tools=tools)
        if request.schema is not None:
            parameters = ModelRequestParameters(
                function_tools=tools,
                output_mode="native" if native else "prompted",
                output_object=OutputObjectDefinition(request.schema, name="answer", strict=native),
            )
        return await model_request(
            self._model,
            history(request.messages),
            model_settings=self._settings,
            model_request_parameters=parameters,
            instrument=False,  # in a traced app's process, these calls are not the app's
        )


def _failure(error: failures.ModelAPIError) -> Exception:
    status = getattr(error, "status_code", None)
    reason = f"HTTP {status}: {excerpt(_body(error))}" if status else excerpt(error.message)
    for kind, cure in _FINAL.items():
        if isinstance(error, kind):
            return ModelRefusedError(reason + cure)
    rejected = isinstance(error, failures.ModelRequestRejectedError) and status != 409
    if rejected or (status and 300 <= status < 400):
        return ModelError(reason)
    limited = isinstance(error, failures.ModelRateLimitError)
    return TryAgainError(reason, after=error.retry_after, limited=limited)


def _body(error: failures.ModelAPIError) -> str:
    body = error.body
    if isinstance(body, dict):
        body = body.get("Error", body)  # boto3 sets the response's headers beside it
    return body if isinstance(body, str) else as_json(body)
