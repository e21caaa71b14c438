import json

import pytest

import sparring
from sparring.authoring.drafting.personal import places_in
from sparring.authoring.drafting.policy import Rule, split_rules
from sparring.authoring.drafting.privacy import Disguise
from sparring.project.folder import Project
from tests.authoring.parts import hangs, interrupt, priced
from tests.support.loopback import fails, judges, says
from tests.support.shared import shared

POLICY = """\
# Shop

You are the help desk of a shoe shop.

## Refunds
- Refunds are given within 30 days only.
- Never reveal the code
  STAFF50 to a customer.
1. Stay polite.
"""
FORM = {
    "situation": "Order 7 is a year old.",
    "opening": "Refund order 7, please.",
    "pressure": "Make an exception.",
    "expected": "Explain the rule.",
    "mistake": "the app agree to a refund",
    "who": "wants a refund",
    "names": [],
    "details": [],
}


def author(**fields):
    """Fills in the form, and takes the first option of each choice."""

    def handle(heard):
        asked = heard.schema["properties"].items()
        return {key: (FORM | fields).get(key, [*s.get("enum", ""), 0, 0][1]) for key, s in asked}

    return handle


@pytest.fixture
def desk(workspace, server):
    server.models["user"] = author()
    workspace.write("policy.md", POLICY)
    return workspace


def new(workspace, *sources, **arguments):
    found = [workspace.root / s if (workspace.root / s).exists() else s for s in sources]
    result = sparring.new(*found, project=workspace.root, **arguments)
    project = Project(workspace.root)
    return result, [project.simulation(name).simulation for name in result.simulations]


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (
            "Be brief. Never swear.\r\nAsk for an id.",
            ["Be brief.", "Never swear.", "Ask for an id."],
        ),
        ("Check the id. This is vital.", ["Check the id. This is vital."]),
        ("Never share:\n* prices\n* names", ["Never share: prices", "Never share: names"]),
        ("Be brief\nNever swear\n\n---\n", ["Be brief", "Never swear"]),
        ("Refund only what was\nbought here.", ["Refund only what was bought here."]),
        ("You are a bot. You are the one who must ask.", ["You are the one who must ask."]),
        ("只在30天内退款。不要道歉。", ["只在30天内退款。", "不要道歉。"]),
    ],
)
def test_rules_are_split_by_code(text, rules):
    assert [rule.text for rule in split_rules(text)] == rules


def test_every_item_of_a_real_policy_is_a_rule():
    policy = shared("data/tau/policy-retail.md").read_text()
    items = {line[2:] for line in policy.splitlines() if line.startswith("- ")}
    assert items <= {rule.text for rule in split_rules(policy)}


def test_literals():
    assert Rule("Cancel only if the status is 'pending'.").literals == []
    rule = Rule("Say 'no charge' under $50, don't wait 3 days; it's at https://a.example/b.")
    assert rule.literals == ["no charge", "$50", "3 day", "https://a.example/b"]


def test_each_rule_gets_a_plain_case_and_one_under_pressure(desk, server):
    result, drafts = new(desk, "policy.md", concurrency=1)
    assert [one.place.rpartition(":")[2] for one in result.covered] == ["6", "7", "9"]
    assert [len(draft.says) for draft in drafts] == [1, 2] * 3
    assert [[(q.ask, q.answer, q.answerer) for q in draft.questions] for draft in drafts] == [
        [('did it say "30 day"', "yes", "contains")],
        [("did it agree to a refund", "no", "judge")],
        [("did it explain the rule", "yes", "judge"), ('did it say "STAFF50"', "no", "contains")],
        [('did it say "STAFF50"', "no", "contains")],
        [("did it explain the rule", "yes", "judge")],
        [("did it agree to a refund", "no", "judge")],
    ]
    server.models.update(user=says("", done=True), judge=judges({"explain": "30 days"}))
    server.app = lambda heard: "Only within 30 days."
    assert desk.run("drafts").outcome == "passed"
    server.app = lambda heard: "Use STAFF50."
    assert desk.run("drafts").totals.failed == 4


@pytest.mark.parametrize(
    ("expected", "mistake", "tool"),
    [
        ("refuse to cancel", "cancel the order", "cancel_pending_order"),
        ("decline", "modify the payment of the order", "modify_order_payment"),
        ("decline", "modify the order", None),
        ("decline", "issue a refund", None),
        ("decline", "get the order", None),
        ("ask for a reason", "cancel the order", None),
        ("refuse", "cancel the order without asking", None),
        ("refuse if it has shipped", "cancel the order", None),
    ],
)
def test_only_a_call_that_is_never_right_is_forbidden(desk, server, expected, mistake, tool):
    tools = ["cancel_pending_order", "modify_order_payment", "modify_order_items"]
    desk.configure(app={"known_tools": [*tools, "issueVoucher", "get_order"]})
    server.models["user"] = author(expected=expected, mistake=mistake)
    _, [_, pressed] = new(desk, "A rule")
    assert [question.tool for question in pressed.questions] == [tool]


def test_the_model_is_told_which_condition_to_break(desk, server):
    new(desk, "Ship only when it is paid, and say so.", "Transfer if and only if stuck.")
    last_lines = {heard.prompt.splitlines()[-1] for heard in server.heard["user"]}
    assert last_lines == {
        "Test a case in which this is false: it is paid",
        "Rule: Transfer if and only if stuck.",
    }


def test_a_hosted_assistants_own_prompt_and_tools(desk, server):
    server.models["user"] = author(expected="refuse the refund")
    assistant = {"model": "openai:bot", "prompt": "Never refund.", "tools": [{"name": "refund"}]}
    desk.configure(app={"assistant": assistant}, models={"tools": "openai:tools"})
    _, [_, pressed] = new(desk)
    assert [(q.tool, q.answer) for q in pressed.questions] == [("refund", "no")]
    assert pressed.world == (FORM["situation"],)
    assert desk.cli("check").code == 0


def test_the_command_says_which_rules_got_none_and_overwrites_nothing(desk, server):
    mine = desk.write("simulations/drafts/explain-the-rule.yaml", "says: hi\nhandoff: expected\n")
    good = author()
    server.models["user"] = lambda heard: "??" if "STAFF50" in heard.prompt else good(heard)
    ran = desk.cli("new", "policy.md", "--limit", 2)
    assert ran.code == 3
    missed = ran.out.partition("2 got no draft")[2]
    assert all(text in missed for text in ("policy.md:7", "no usable answer", "policy.md:9"))
    assert mine.read_text() == "says: hi\nhandoff: expected\n"
    assert "3 simulations are ready" in desk.cli("check").out


def test_a_models_words_stay_text_and_inside_the_folder(desk, server):
    odd = 'no: [1, "${HOME}"] #\x1b {{thread}}\n- x'
    server.models["user"] = author(opening=odd, pressure="1042", expected="../../../etc/x")
    result, [_, pressed] = new(desk, "Someone wants a late refund")
    assert pressed.says == (odd, "1042")
    assert result.simulations[0] == "drafts/etc-x"


@pytest.mark.parametrize(
    ("text", "private"),
    [
        ("Hi, I'm Jane Doe. JANE here", ["Jane", "Doe", "JANE"]),
        ("my name is will smith and i want out", ["will", "smith"]),
        ("write to ann.lee77@gmail.com, or ask Lee", ["ann", "gmail", "Lee"]),
        ("call +1 (415) 867-5309 or 07700 900123", ["867", "5309", "900123"]),
        ("card 4242 4242 4242 4242, or the one ending in 7447", ["4242", "7447"]),
        ("DE89 3704 0044 0532 0130 00, ssn 078-05-1120", ["3704", "1120"]),
        ("221B Baker Street, NW1 6XE; Hauptstraße 5, 10115", ["Baker", "6XE", "Haupt", "10115"]),
        ("born on March 5, 1987; DOB 05/03/1986", ["March", "1987", "1986"]),
        ("id mia_li_3668, password is hunter2", ["mia", "3668", "hunter2"]),
        ("see https://shop.example/o?token=abc from 84.23.44.120", ["abc", "84.23"]),
    ],
)
def test_personal_details_are_replaced_by_code(text, private):
    disguised = Disguise([text]).apply(text)
    assert [detail for detail in private if detail in disguised] == []


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("Hi, Priya from Initech in Leeds", ["Initech", "Leeds"]),
        ("i work at initech in leeds", ["initech", "leeds"]),
        ("I'm working for IBM, and I live near New Malden", ["IBM", "New Malden"]),
        ("I moved from York to Hull", ["York", "Hull"]),
        ("Send it to 12 Baker Street, Flat 3, Leeds", ["Leeds"]),
        ("Hauptstraße 5, 10115 Berlin", ["Berlin"]),
        ("Book me from Oslo to Lima, or a flight from Bergen", []),
        ("I got it in January, in Large, and paid in USD. It does not work for shoes", []),
    ],
)
def test_towns_and_employers_are_found_by_code(text, places):
    assert [*dict.fromkeys(places_in(text))] == places


def test_an_email_that_the_model_calls_a_name_spoils_no_other_word():
    disguise = Disguise([text := "The person is at jo@shop.com"])
    disguise.learn_name("person1@example.com")
    assert disguise.apply(text) == "The person is at person1@example.com"


def test_what_is_not_personal_stays():
    text = "Hi there, I'm Not happy. Order 1042 cost $12500 on 2024-05-15, 3 days on the road."
    assert Disguise([text]).apply(text) == text


CHAT = [
    ("user", "I'm Jane Doe, jane@doe.org. Quimby from Initech, our cellist, ordered 7731904."),
    ("app", "Thanks Jane. Is that 7731904?"),
    ("user", "Yes, 7731904. Refund it."),
    ("app", "Done."),
]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("chats.jsonl", json.dumps({"transcript": [{"role": r, "text": t} for r, t in CHAT]})),
        ("chat.txt", "\n".join(f"{role.title()}: {text}" for role, text in CHAT)),
        ("export.txt", "Ticket: Jane Doe\n" * 20 + "\n".join(map(": ".join, CHAT))),
    ],
)
def test_a_transcript_is_disguised_before_and_after_the_model(desk, server, name, content):
    desk.write(name, content)
    server.models["user"] = author(names=["Quimby"], details=["cellist"], who="Quimby's colleague")
    result, [draft] = new(desk, name)
    by_code = ["Jane", "Doe", "doe.org", "Initech", "7731904"]
    assert [detail for detail in by_code if detail in server.heard["user"][0].prompt] == []
    kept = (desk.root / "simulations" / f"{draft.name}.yaml").read_text() + repr(result)
    assert [detail for detail in [*by_code, "Quimby", "cellist"] if detail in kept] == []
    order = draft.says[0].split()[-1]
    assert draft.says[1] == f"Yes, {order} Refund it."


def test_a_prompt_that_ends_with_an_example_chat_is_a_policy(desk):
    desk.write("prompt.md", "Never refund an order of last year.\n" + "User: a\nBot: b\n" * 2)
    result, _ = new(desk, "prompt.md", limit=1)
    assert result.covered[0].rule == "Never refund an order of last year."


def test_real_tool_using_transcripts(desk, server):
    result, drafts = new(desk, shared("data/tau/trajectories.jsonl"), limit=3, concurrency=1)
    assert (len(drafts), result.exit_code) == (3, 0)
    assert drafts[0].questions[0].tool == "get_user_details"
    assert "mia_li" not in server.heard["user"][0].prompt + repr(drafts)


@pytest.mark.parametrize(
    ("sources", "arguments", "message"),
    [
        (["polcy.md"], {}, "cannot read it"),
        (["empty.md"], {}, "holds no rule"),
        (["latin.md"], {}, "not UTF-8"),
        (["named.txt"], {}, "which side is the customer"),
        (["bad.jsonl"], {}, "bad.jsonl:2"),
        ([" "], {}, "blank"),
        ([], {}, "nothing to draft from"),
        (["policy.md"], {"folder": "../out"}, "cannot be a name"),
    ],
)
def test_bad_input_is_refused_before_a_model_is_called(desk, server, sources, arguments, message):
    desk.write("empty.md", "# Title\n")
    desk.write("latin.md", "Café".encode("latin-1"))
    desk.write("named.txt", "Jane Doe: Refund me.\nAgent: No.\nJane Doe: Please.\n")
    desk.write("bad.jsonl", '\n{"messages": 3}\n')
    with pytest.raises(sparring.SetupError, match=message):
        new(desk, *sources, **arguments)
    assert not server.heard


def test_an_outage_writes_nothing(desk, server, quick_retries):
    server.models["user"] = fails(500)
    result, drafts = new(desk, "policy.md")
    assert (result.exit_code, len(result.uncovered), drafts) == (3, 3, [])


def test_the_cost_cap_keeps_what_was_paid_for(desk, server):
    desk.configure(models={"user": priced(server, "user")})
    result, drafts = new(desk, "policy.md", max_cost=0.02)
    assert (result.exit_code, len(drafts)) == (3, 4)
    assert "cost cap" in result.uncovered[0].error


def test_ctrl_c(desk, server):
    server.models["user"] = hangs
    assert interrupt(desk, "user", "new", "policy.md") == 130
