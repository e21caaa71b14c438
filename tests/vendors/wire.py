"""What each vendor's server says, in its own wire format."""

import json


class Anthropic:
    provider, model, older_model = "anthropic", "claude-sonnet-5-5", "claude-of-old"
    key_header, key_variable, url_variable = (
        "Authorization",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_BASE_URL",
    )
    unfinished = ("max_tokens", "refusal", "model_context_window_exceeded", "pause_turn")

    def answer(self, text="Hello.", call=None, stop=None):
        content = [{"type": "text", "text": text}]
        if call:
            content.append({"type": "tool_use", "id": "c1", "name": call[0], "input": call[1]})
        usage = {"input_tokens": 60, "cache_read_input_tokens": 30, "output_tokens": 7}
        return {
            "id": "msg_1",
            "type": "message",
            "role": "assistant",
            "model": self.model,
            "content": content,
            "stop_reason": stop or ("tool_use" if call else "end_turn"),
            "usage": {**usage, "cache_creation_input_tokens": 10},
        }

    def failure(self, kind):
        spent = {"details": {"error_code": "enforced_spend_limit_reached"}}
        status, name, more = {
            "limit": (429, "rate_limit_error", {}),
            "outage": (529, "overloaded_error", {}),
            "key": (401, "authentication_error", {}),
            "quota": (429, "rate_limit_error", spent),
            "model": (404, "not_found_error", {}),
            "request": (400, "invalid_request_error", {}),
        }[kind]
        return status, {"type": "error", "error": {"type": name, "message": "why", **more}}, {}

    def enforced_schema(self, body):
        return body.get("output_config", {}).get("format", {}).get("schema")

    def roles(self, body):
        return [message["role"] for message in body["messages"]]

    def tool_results(self, body):
        return [part["tool_use_id"] for part in body["messages"][-1]["content"]]


class Gemini:
    provider, model, older_model = "gemini", "gemini-3.5-flash-lite", None
    key_header, key_variable = "x-goog-api-key", "GEMINI_API_KEY"
    url_variable = "GOOGLE_GEMINI_BASE_URL"
    unfinished = ("MAX_TOKENS", "SAFETY", "RECITATION", "OTHER")

    def answer(self, text="Hello.", call=None, stop=None):
        parts = [{"text": text}]
        if call:
            parts.append({"functionCall": {"id": "c1", "name": call[0], "args": call[1]}})
        content = {"role": "model", "parts": parts}
        return {
            "candidates": [{"content": content, "finishReason": stop or "STOP"}],
            "modelVersion": self.model,
            "usageMetadata": {
                "promptTokenCount": 100,
                "cachedContentTokenCount": 30,
                "candidatesTokenCount": 4,
                "thoughtsTokenCount": 3,
            },
        }

    def failure(self, kind):
        rpc = "type.googleapis.com/google.rpc."
        bad_key = {"@type": f"{rpc}ErrorInfo", "reason": "API_KEY_INVALID"}
        daily = {"quotaId": "GenerateRequestsPerDayPerProjectPerModel-FreeTier"}
        spent = {"@type": f"{rpc}QuotaFailure", "violations": [daily]}
        status, name, details = {
            "limit": (429, "RESOURCE_EXHAUSTED", []),
            "outage": (503, "UNAVAILABLE", []),
            "key": (400, "INVALID_ARGUMENT", [bad_key]),
            "quota": (429, "RESOURCE_EXHAUSTED", [spent]),
            "model": (404, "NOT_FOUND", []),
            "request": (400, "INVALID_ARGUMENT", []),
        }[kind]
        error = {"code": status, "message": "why", "status": name, "details": details}
        return status, {"error": error}, {}

    def enforced_schema(self, body):
        return body.get("generationConfig", {}).get("responseJsonSchema")

    def roles(self, body):
        return [content["role"].replace("model", "assistant") for content in body["contents"]]

    def tool_results(self, body):
        return [part["functionResponse"]["id"] for part in body["contents"][-1]["parts"]]


class Bedrock:
    provider, model = "bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0"
    older_model = "us.amazon.nova-lite-v1:0"
    key_header, key_variable = "Authorization", "AWS_BEARER_TOKEN_BEDROCK"
    url_variable = "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"
    unfinished = ("max_tokens", "content_filtered", "guardrail_intervened")

    def answer(self, text="Hello.", call=None, stop=None):
        content = [{"text": text}]
        if call:
            content.append({"toolUse": {"toolUseId": "c1", "name": call[0], "input": call[1]}})
        cache = {"cacheReadInputTokens": 30, "cacheWriteInputTokens": 10}
        return {
            "output": {"message": {"role": "assistant", "content": content}},
            "stopReason": stop or ("tool_use" if call else "end_turn"),
            "usage": {"inputTokens": 60, "outputTokens": 7, "totalTokens": 107, **cache},
            "metrics": {"latencyMs": 1},
        }

    def failure(self, kind):
        status, name = {
            "limit": (429, "ThrottlingException"),
            "outage": (503, "ServiceUnavailableException"),
            "key": (403, "UnrecognizedClientException"),
            "quota": (400, "ServiceQuotaExceededException"),
            "model": (404, "ResourceNotFoundException"),
            "request": (400, "ValidationException"),
        }[kind]
        return status, {"message": "why"}, {"x-amzn-ErrorType": name}

    def enforced_schema(self, body):
        shape = body.get("outputConfig", {}).get("textFormat")
        return shape and json.loads(shape["structure"]["jsonSchema"]["schema"])

    roles = Anthropic.roles

    def tool_results(self, body):
        return [part["toolResult"]["toolUseId"] for part in body["messages"][-1]["content"]]
