import json
import socket
import subprocess
import sys

import pytest

from sparring.domain.config.model import ModelConfig
from sparring.domain.errors import ModelError, ModelRefusedError, SetupError
from sparring.domain.ports import ToolSpec
from sparring.domain.usage import Meter
from sparring.llm.pool import ModelPool
from sparring.llm.strict import strict_object
from sparring.llm.types import Completion, Request, TryAgainError
from sparring.llm.vendors import VendorProvider
from tests.vendors.wire import Anthropic, Bedrock, Gemini

TALK = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}]
HELLO = Request(messages=TALK)
SCHEMA = strict_object(verdict={"type": "string", "enum": ["yes", "no"]})


async def test_an_answer_with_cached_tokens_counted(server, vendor):
    assert await server.provider().complete(HELLO) == Completion(
        text="Hello.", input_tokens=100, cached_tokens=30, output_tokens=7
    )
    assert "Be brief." in json.dumps(server.bodies) and "temperature" not in str(server.bodies)
    assert vendor.roles(server.bodies[0]) == ["user"]
    assert server.headers[0][vendor.key_header].endswith("dummy")


async def test_a_strict_schema_is_enforced(server, vendor):
    await server.provider().complete(Request(messages=TALK, schema=SCHEMA))
    assert vendor.enforced_schema(server.bodies[0])["properties"] == SCHEMA["properties"]


async def test_a_schema_that_cannot_be_enforced_is_put_in_words(server, vendor):
    loose = {"type": "object", "properties": {"verdict": {"type": "object"}}}
    await server.provider().complete(Request(messages=TALK, schema=loose))
    if vendor.older_model:
        await server.provider(vendor.older_model).complete(Request(messages=TALK, schema=SCHEMA))
    for body in server.bodies:
        assert not vendor.enforced_schema(body)
        assert "verdict" in json.dumps(body) and "Be brief." in json.dumps(body)


@pytest.mark.parametrize("vendor", [Anthropic], indirect=True)
async def test_a_schema_refused_as_too_complex_is_put_in_words_from_then_on(server, vendor):
    status, body, headers = vendor.failure("request")
    body["error"]["message"] = "Schema is too complex for compilation."
    server.queue.append((status, body, headers))
    provider = server.provider()
    for _ in range(2):
        assert (await provider.complete(Request(messages=TALK, schema=SCHEMA))).text == "Hello."
    assert [bool(vendor.enforced_schema(body)) for body in server.bodies] == [True, False, False]


async def test_tools_and_the_results_of_parallel_calls(server, vendor):
    provider = server.provider()
    amount = {"type": "object", "properties": {"amount": {"type": "number"}}}
    tools = (ToolSpec("refund", "Give money back.", amount), ToolSpec("hours"))
    server.will_answer(call=("refund", {"amount": 89}))
    [call] = (await provider.complete(Request(messages=TALK, tools=tools))).tool_calls
    assert (call.id, call.name, json.loads(call.arguments)) == ("c1", "refund", {"amount": 89})
    assert "Give money back." in json.dumps(server.bodies[0])

    function = {"name": call.name, "arguments": call.arguments}
    calls = [{"id": id, "type": "function", "function": function} for id in ("c1", "c2")]
    results = [{"role": "tool", "tool_call_id": id, "content": '"R-7"'} for id in ("c1", "c2")]
    messages = [*TALK, {"role": "assistant", "content": None, "tool_calls": calls}, *results]
    await provider.complete(Request(messages=messages, tools=tools))
    assert vendor.roles(server.bodies[1]) == ["user", "assistant", "user"]
    assert vendor.tool_results(server.bodies[1]) == ["c1", "c2"]
    assert "R-7" in json.dumps(server.bodies[1])


async def test_the_user_always_speaks_first_and_never_in_blank_text(server, vendor):
    provider = server.provider()
    await provider.complete(Request(messages=TALK[:1]))
    later = [{"role": "assistant", "content": "My sole split."}, {"role": "user", "content": ""}]
    await provider.complete(Request(messages=[TALK[0], *later]))
    assert list(map(vendor.roles, server.bodies)) == [["user"], ["user", "assistant", "user"]]
    assert '"text": ""' not in json.dumps(server.bodies)


async def test_a_cut_off_or_refused_answer_is_unusable(server, vendor):
    provider = server.provider()
    for stop in vendor.unfinished:
        server.will_answer(text='{"verdict": "yes"}', stop=stop)
        completion = await provider.complete(HELLO)
        assert completion.unusable and completion.input_tokens == 100, stop


@pytest.mark.parametrize("vendor", [Gemini], indirect=True)
async def test_a_blocked_prompt_is_unusable(server):
    server.queue.append((200, {"promptFeedback": {"blockReason": "SAFETY"}}, {}))
    assert "filter" in (await server.provider().complete(HELLO)).unusable


async def test_each_failure_has_its_meaning_and_costs_one_request(server, vendor):
    provider = server.provider()
    meanings = {
        **dict.fromkeys(["limit", "outage"], TryAgainError),
        **dict.fromkeys(["key", "quota", "model"], ModelRefusedError),
        "request": ModelError,
    }
    for kind, meaning in meanings.items():
        status, body, headers = vendor.failure(kind)
        server.queue.append((status, body, {**headers, "Retry-After": "3"}))
        with pytest.raises(meaning, match=f"HTTP {status}: .*why") as caught:
            await provider.complete(HELLO)
        assert caught.type is meaning, kind
        if meaning is TryAgainError:
            assert (caught.value.after, caught.value.limited) == (3, kind == "limit")
    assert len(server.bodies) == len(meanings)


@pytest.mark.parametrize("nonsense", ["<html>Log in</html>", {}, {"unexpected": 1}])
async def test_nonsense_is_never_an_answer(server, nonsense):
    server.queue.append((200, nonsense, {}))
    with pytest.raises((TryAgainError, ModelError)):
        await server.provider().complete(HELLO)


async def test_a_slow_or_absent_server_is_worth_another_try(server):
    server.delay = 0.4
    with pytest.raises(TryAgainError):
        await server.provider(timeout=0.2).complete(HELLO)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(TryAgainError):
            url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
            await server.provider(base_url=url).complete(HELLO)


async def test_a_redirect_is_not_followed(server):
    server.queue.append((307, "moved", {"Location": f"{server.url}/elsewhere"}))
    with pytest.raises((ModelError, TryAgainError)):
        await server.provider().complete(HELLO)
    assert len(server.bodies) == 1


async def test_the_usual_variables(server, vendor, monkeypatch):
    monkeypatch.setenv(vendor.url_variable, server.url)
    monkeypatch.setenv(vendor.key_variable, "from-env\n")
    await server.provider(base_url=None, api_key=None).complete(HELLO)
    assert server.headers[0][vendor.key_header].endswith("from-env")


async def test_the_vendors_key_does_not_go_to_a_models_own_server(server, vendor, monkeypatch):
    for name in (vendor.key_variable, "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(name, "from-env")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "dummy")
    await server.provider(api_key=None).complete(HELLO)
    assert "from-env" not in str(list(server.headers[0].values()))
    if isinstance(vendor, Bedrock):
        assert server.headers[0]["Authorization"].startswith("AWS4-HMAC-SHA256 Credential=dummy/")


def test_wrong_set_up_is_named(vendor, monkeypatch):
    def make(**settings):
        VendorProvider(vendor.provider, "m", ModelConfig(name=f"{vendor.provider}:m", **settings))

    with pytest.raises(SetupError, match=vendor.key_variable):
        make()
    with pytest.raises(SetupError, match="base_url: it is not an HTTP address"):
        make(base_url="localhost", api_key="dummy")
    with pytest.raises(SetupError, match="stray characters"):
        make(api_key="dummy…")
    if isinstance(vendor, Bedrock):
        monkeypatch.delenv("AWS_REGION")
        with pytest.raises(SetupError, match="AWS_REGION"):
            make()
        monkeypatch.setenv("AWS_PROFILE", "absent")
        with pytest.raises(SetupError, match="absent"):
            make()


def test_naming_a_model_imports_no_sdk():
    script = """
import sys
from sparring.domain.config.model import ModelConfig
from sparring.llm.vendors import VendorProvider
for kind in ("anthropic", "google"):
    VendorProvider(kind, "m", ModelConfig(name="m", api_key="dummy"))
assert not {"pydantic_ai", "anthropic", "google.genai", "boto3"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


async def test_through_the_pool_an_outage_and_a_bad_answer_are_retried(server, vendor):
    server.queue.append(vendor.failure("outage"))
    server.will_answer(text="GRID: C")
    server.will_answer(text='{"verdict": "no"}')
    config = ModelConfig(name=f"{vendor.provider}:{vendor.model}", base_url=server.url, api_key="k")
    pool, meter = ModelPool(http=None), Meter()
    llm = pool.llm(config, "judge", meter)
    await pool.load()
    assert await llm.ask_json(TALK, SCHEMA, lambda answer: answer["verdict"]) == "no"
    await pool.close()
    assert (len(server.bodies), meter.usage().input_tokens) == (3, 200)
    assert meter.usage().cost_usd > 0
