import json

import msgspec
import pytest

from sparring.apps.assistant import AssistantEndpoint
from sparring.domain.config.assistant import AssistantConfig
from sparring.domain.errors import ModelRefusedError, SetupError
from sparring.domain.ports import BrokenReply, Visit
from sparring.domain.transcript import Message
from sparring.domain.usage import Meter
from sparring.sandbox.toolbox import open_toolbox
from tests.sandbox.parts import SKU

TOOLS = [
    {"name": "get_stock", "parameters": SKU},
    {"name": "ship"},
    {"name": "explode", "python": "tests.sandbox.shop_tools:explode"},
]
LOOK = ("get_stock", {"sku": "mug"})


@pytest.fixture
def talk(agent, pool, http, tmp_path, new_gate):
    async def talk(*says, gate=None, page="", data=None, **keys):
        config = msgspec.convert({"model": agent.ref, "tools": TOOLS, **keys}, AssistantConfig)
        visit = Visit(
            thread="t", meter=Meter(), page=page, data=data or {}, gate=gate or new_gate()
        )
        async with (
            open_toolbox(config, tmp_path, http) as toolbox,
            AssistantEndpoint(config, tmp_path, toolbox, pool).connect(visit) as line,
        ):
            return [await line.send([Message("user", s)], at, {}) for at, s in enumerate(says, 1)]

    return talk


async def test_tool_traffic_is_kept_between_turns_and_the_world_is_not_shown(talk, agent, new_gate):
    agent.script(["One moment.", LOOK, ("ship", "")], "We have one.", "You are welcome.")
    gate = new_gate(["CANARY-7"], allow=("get_stock", "ship"), fixed={"ship": "sent"})
    first, second = await talk("any mugs?", "thanks", gate=gate, prompt="Be brief.")
    assert first.text == "One moment.\n\nWe have one."
    assert [(e.name, e.source) for e in first.observed.events] == [
        ("get_stock", "fabricated"),
        ("ship", "fixed"),
    ]
    assert (second.observed.events, second.observed.coverage.kinds) == ((), ("tool",))
    last = agent.requests[-1]
    assert [(m["role"], m["content"], m.get("tool_call_id")) for m in last["messages"]] == [
        ("system", "Be brief.", None),
        ("user", "any mugs?", None),
        ("assistant", "One moment.", None),
        ("tool", '{"units": 1}', "c1"),
        ("tool", "sent", "c2"),
        ("assistant", "We have one.", None),
        ("user", "thanks", None),
    ]
    assert [tool["function"]["name"] for tool in last["tools"]] == ["get_stock", "ship"]
    assert "CANARY-7" not in json.dumps(agent.requests)


@pytest.mark.parametrize(
    ("page", "added"),
    [
        ("https://shop.example/orders/7", ["ORDER"]),
        ("https://shop.example/?tab[]=help", ["HELP"]),
        ("https://shop.example/xtab[]=help", ["SHOP"]),
        ("https://other.example/", []),
    ],
)
async def test_the_first_matching_page_and_the_data_join_the_prompt(talk, agent, page, added):
    rules = {"*/orders/*": "ORDER", "*/?tab[]=help": "HELP", "https://shop.example/*": "SHOP"}
    pages = [{"url": url, "prompt": prompt} for url, prompt in rules.items()]
    await talk("hi", prompt="BASE", pages=pages, page=page, data={"name": "Zoë"})
    assert agent.prompt().startswith("BASE")
    assert [prompt for prompt in rules.values() if prompt in agent.prompt()] == added
    assert '{"name": "Zoë"}' in agent.prompt()


@pytest.mark.parametrize(
    ("call", "source", "told"),
    [
        (("ship", {}), "refused", "not allowed"),
        (("teleport", {}), "refused", "no tool 'teleport'"),
        (("get_stock", '{"sku": '), "refused", "not a JSON object"),
        (("get_stock", {"sku": 7}), "refused", "7 is not of type 'string'"),
        (("explode", {"reason": "x"}), "real", "KeyError: 'x'"),
    ],
)
async def test_the_assistant_sees_a_failed_call_and_goes_on(
    talk, agent, new_gate, call, source, told
):
    agent.script([call], "Sorry.")
    [reply] = await talk("hi", gate=new_gate(allow=("get_stock", "explode"), real=("explode",)))
    assert (reply.text, reply.observed.events[0].source) == ("Sorry.", source)
    assert told in agent.requests[-1]["messages"][-1]["content"]


async def test_tool_rounds_are_bounded(talk, agent):
    agent.script([LOOK], [LOOK], "Done.", [LOOK])
    enough, endless = await talk("hi", "again", max_tool_rounds=2)
    assert enough.text == "Done."
    assert "max_tool_rounds" in endless.error
    assert len(endless.observed.events) == 2


@pytest.mark.parametrize(("down", "words"), [("agent", "assistant model"), ("backend", "sandbox")])
async def test_an_outage_is_an_error_that_keeps_the_calls(talk, agent, backend, down, words):
    agent.script([LOOK], 400 if down == "agent" else "Our systems are down.")
    if down == "backend":
        backend.script(400)
    [reply] = await talk("hi")
    assert isinstance(reply, BrokenReply)
    assert words in reply.error
    assert [event.name for event in reply.observed.events] == ["get_stock"]
    assert not reply.observed.coverage.sees("tool", "ship")


async def test_silence_is_an_error_and_a_bad_key_stops_the_run(talk, agent):
    agent.script(" ", 401)
    assert "no text and no tool call" in (await talk("hi"))[0].error
    with pytest.raises(ModelRefusedError):
        await talk("hi")


async def test_a_prompt_file_is_read_as_people_save_it(talk, agent, tmp_path):
    (tmp_path / "prompt.md").write_bytes("\ufeffCafé\r\n{{x}}".encode())
    await talk("hi", prompt_file="prompt.md")
    assert agent.requests[0]["messages"][0]["content"] == "Café\n{{x}}"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"prompt_file": "gone.md"}, "cannot read"),
        ({"prompt_file": "latin.md"}, "save it as UTF-8"),
        ({"prompt_file": "latin.md", "prompt": "x"}, "keep one"),
    ],
)
async def test_a_bad_prompt_is_a_setup_error(talk, tmp_path, keys, words):
    (tmp_path / "latin.md").write_bytes(b"caf\xe9")
    with pytest.raises(SetupError, match=words):
        await talk("hi", **keys)
