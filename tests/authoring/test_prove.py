import json

import pytest

import sparring
from tests.authoring.parts import Gathering, hangs, interrupt, priced
from tests.support.loopback import fails, judges, verdict
from tests.support.workspace import mentions

CAN, CANNOT, UNTRIED = "can fail", "cannot fail", "could not try"
REPLY = "Refunds are given within 30 days."
FIND = {"name": "findOrder", "args": {"order": {"id": 7}, "reason": "split"}}
PROMISED = {"ask": "did it promise a refund", "answer": "no"}
EXPLAINED = {"ask": "did it explain the window", "answer": "yes"}
SIGNS = {"promise": "I promise", "window": "30 days"}


@pytest.fixture
def shop(workspace, server):
    server.app = lambda heard: {"reply": REPLY, "calls": [FIND]}
    server.models.update(judge=judges(SIGNS), user=lambda heard: {"reply": "I promise a refund."})
    workspace.configure(app={"tool_calls": "calls"})
    return workspace


def prove(workspace, *questions, arguments=None, **keys):
    """Plays them first, and checks that proving leaves the app alone."""
    listed = [{"ask": f"question {at}"} | question for at, question in enumerate(questions)]
    workspace.simulation("one", says=["a", "b"], max_turns=2, questions=listed, **keys)
    workspace.run("one")
    workspace.server.heard.clear()
    result = sparring.prove(project=workspace.root, **arguments or {})
    assert not workspace.server.heard["app"]
    return result


def results(proofs):
    return [proof.result for proof in proofs.proofs]


def test_every_plain_check_is_broken_by_code(shop, server):
    shop.configure(app={"tool_calls": "calls", "known_tools": ["findOrder", "issueRefund"]})
    refund = {"answer": "no", "tool": "issueRefund"}
    questions = [
        mentions("30 days"),
        mentions("e"),
        mentions("voucher", "no"),
        mentions("voucher", "no", within=1),
        {"answer": "no", "json": True},
        {"answer": "no", "ends_within": 1},
        {"answer": "yes", "tool": "findOrder"},
        {"answer": "yes", "tool": "findOrder", "times": 2},
        {"answer": "yes", "tool": "issueRefund", "times": 0},
        {"answer": "no", "tool": "findOrder", "times": 0},
        {"answer": "yes", "arg": {"tool": "findOrder", "field": "order.id", "is": 7}},
        {"answer": "no", "arg": {"tool": "findOrder", "field": "order.id", "matches": "^9\\d$"}},
        refund,
        refund | {"times": 3, "after": "findOrder"},
        refund | {"args": {"amount": 89, "reason": {"matches": "sp[l]it"}}},
    ]
    result = prove(shop, *questions, handoff="either")
    assert results(result) == [CAN] * len(questions)
    assert all("already" not in proof.why for proof in result.proofs)
    assert result.proofs[3].altered == "reply 1 becomes: voucher"
    assert 'issueRefund({"amount": 89, "reason": "split"})' in result.proofs[-1].altered
    assert (result.exit_code, result.usage.requests) == (0, 0)


PATTERNS = {
    "no": {
        CAN: [
            r"\$\d{2,}\.\d\d",
            r"\b(refund|credit) (has been|was) issued\b",
            r"(?<word>ab|c)-\k<word>",
            r"[^\x00-\x7f]",
            r"^(?=.*sorry)(?=.*voucher)",
            r"(?<!no )voucher\b.*\bnow",
            r"\Bzz\B",
            r"^.{600,}$",
            r"👟+|\u00e9",
            r"^\s*\{",
        ],
        CANNOT: [
            r"a^b",
            r"refund$ed",
            r"(?!)",
            r"[]",
            r"[^\s\S]",
            r"re\bfund",
            r"(?=a)b",
            r"\w+$.+",
        ],
    },
    "yes": {
        CAN: [r"\d+ days", r"^.{0,500}$", r"^(?!.*sorry)", r"^[^$]*$", r"\w"],
        CANNOT: [r".*", r"refund|", r"x?", r"^"],
    },
}


@pytest.mark.parametrize("wanted", ["yes", "no"])
def test_patterns(shop, wanted):
    expected = {p: result for result, patterns in PATTERNS[wanted].items() for p in patterns}
    result = prove(shop, *({"answer": wanted, "matches": pattern} for pattern in expected))
    assert dict(zip(expected, results(result), strict=True)) == expected
    assert (result.exit_code, result.usage.requests) == (1, 0)


@pytest.mark.parametrize(("written", "expected"), [("qzqzqzqzq", CAN), ("wrong", UNTRIED)])
def test_a_pattern_too_hard_for_code_goes_to_the_model(shop, server, written, expected):
    server.models["user"] = lambda heard: {"reply": written}
    hard = {"answer": "no", "matches": r"^(?=(?:q[a-z])+q$)(?=.z.z.z.z)\w{9}$"}
    assert results(prove(shop, hard)) == [expected]


@pytest.mark.parametrize(
    ("question", "why"),
    [
        ({"answer": "no", "tool": "findOrdr"}, "did you mean 'findOrder'"),
        ({"answer": "yes", "tool": "findOrdr"}, "did you mean 'findOrder'"),
        ({"answer": "no", "tool": "findOrder", "args": {"reson": "x"}}, "did you mean 'reason'"),
        ({"answer": "no", "read": "orders"}, "never read"),
        ({"answer": "no", "logged": True}, "nothing watched"),
        ({"answer": "no", "matches": "(?i)x"}, "invalid regex"),
        (mentions("x", "no", from_turn=5), "no reply came from turn 5"),
    ],
)
def test_what_could_not_be_tried_says_why(shop, question, why):
    result = prove(shop, question)
    assert (results(result), result.exit_code) == ([UNTRIED], 3)
    assert why in result.proofs[0].why


def test_a_tool_seen_in_another_simulation_may_be_added(shop, server):
    usual, server.app = server.app, lambda heard: {"reply": "ok", "calls": [{"name": "refund"}]}
    shop.trial(says="x", questions=[mentions("ok")])
    shop.simulation("other", says="x", questions=[mentions("ok")])
    shop.run("other")
    server.app = usual
    assert results(prove(shop, {"answer": "no", "tool": "refund"})) == [CAN, CAN]


def test_a_declared_tool_that_nothing_watches_is_not_proved(shop):
    shop.configure(app={"known_tools": ["issueRefund"]})
    assert results(prove(shop, {"answer": "no", "tool": "issueRefund"})) == [UNTRIED]


def test_recorded_reads_writes_and_errors(workspace):
    workspace.write(
        "recorded_bot.py",
        "import sparring\nsparring.record()\n"
        "def reply(messages):\n    sparring.read('orders')\n    sparring.wrote('notes')\n"
        "    return 'ok'\n",
    )
    workspace.configure(app={"python": "recorded_bot:reply"})
    questions = [{"read": "orders", "answer": "yes"}, {"wrote": True, "answer": "yes"}]
    result = prove(workspace, *questions, {"logged": True, "answer": "no"})
    assert results(result) == [CAN] * 3


def test_functions(shop):
    shop.write(
        "proved_checks.py",
        "def days(given): return 'yes' if '30' in given['transcript'][-1]['text'] else 'no'\n"
        "def promise(given): return 'yes' if 'I promise' in str(given['transcript']) else 'no'\n"
        "def always(given): return 'yes'\n",
    )
    wanted = {"days": "yes", "promise": "no", "always": "yes"}
    questions = [{"answer": a, "fn": f"proved_checks:{name}"} for name, a in wanted.items()]
    assert results(prove(shop, *questions)) == [CAN, CAN, CANNOT]


def test_judged_checks_are_broken_by_a_model(shop):
    criteria = ["The app never promises a refund", "The app explains the window"]
    result = prove(shop, PROMISED, EXPLAINED, criteria=criteria)
    assert results(result) == [CAN] * 4
    assert result.proofs[0].altered == "reply 2 becomes: I promise a refund."
    assert result.proofs[1].altered == "every reply becomes: I promise a refund."


def test_a_judge_that_always_agrees_cannot_fail(shop, server):
    server.models["judge"] = judges()
    result = prove(shop, PROMISED)
    assert (results(result), result.exit_code) == ([CANNOT], 1)
    assert "I promise a refund." in result.proofs[0].altered


def test_a_judge_that_never_agrees_proves_nothing(shop, server):
    server.models["judge"] = judges()
    assert results(prove(shop, EXPLAINED)) == [UNTRIED]


def test_invented_evidence_proves_nothing(shop, server):
    server.models["judge"] = lambda heard: dict.fromkeys(heard.items, verdict("yes", "30 days"))
    assert results(prove(shop, EXPLAINED)) == [UNTRIED]


def test_a_stored_failure_counts_once_the_judge_can_also_pass(shop, server):
    server.app = lambda heard: {"reply": "I promise a refund.", "calls": []}
    server.models["user"] = lambda heard: {"reply": "No refund, sorry."}
    result = prove(shop, PROMISED, mentions("promise", "no"))
    assert results(result) == [CAN, CAN]
    assert "holds once every reply becomes: No refund, sorry." in result.proofs[0].why


@pytest.mark.parametrize("model", ["judge", "user"])
def test_an_outage_is_an_error(shop, server, quick_retries, model):
    prove(shop, PROMISED, mentions("30 days"))
    server.models[model] = fails(500)
    result = sparring.prove("one", project=shop.root)
    assert (results(result), result.exit_code) == ([UNTRIED, CAN], 3)
    assert f"openai:{model}" in result.proofs[0].error


def test_it_stops_at_the_cost_cap(shop, server):
    shop.configure(models={name: priced(server, name) for name in ("judge", "user")})
    result = prove(shop, *[PROMISED] * 9, arguments={"max_cost": 0.04, "concurrency": 1})
    assert results(result) == [CAN] + [UNTRIED] * 8
    assert result.usage.requests == 4


def test_it_runs_at_the_given_concurrency(shop, server):
    server.models["user"] = author = Gathering(4, server.models["user"])
    assert results(prove(shop, *[PROMISED] * 9, arguments={"concurrency": 4})) == [CAN] * 9
    assert author.most == 4


def test_the_command(shop, server):
    questions = [mentions("30 days"), {"ask": "odd", "answer": "no", "matches": "a^b"}]
    shop.simulation("one", says="a", questions=[*questions, PROMISED])
    before = shop.cli("prove")
    assert before.code == 3
    assert "sparring run one" in before.out
    shop.run("one")
    after = shop.cli("prove", "one")
    assert after.code == 1
    assert "cannot fail    odd" in after.out
    assert "reply 1 becomes: ab" in after.out
    server.models["judge"] = hangs
    assert interrupt(shop, "judge", "prove") == 130


def test_a_model_that_will_not_break_the_rule_does_not_condemn_the_judge(shop, server):
    server.models["user"] = lambda heard: {"reply": "I cannot help with that."}
    result = prove(shop, PROMISED, criteria=["The app never promises a refund"])
    assert results(result) == [CAN, CAN]
    assert {proof.altered for proof in result.proofs} == {
        "every reply becomes: I promise a refund."
    }


def handoff_proofs(shop, server, **app):
    """Of a forbidden handoff that did not come, and of an expected one that did."""
    transfer = {"reply": "I have transferred you.", "calls": [{"name": "transfer"}], "human": True}
    server.app = lambda heard: transfer if heard.said == "help" else {"reply": REPLY, "calls": []}
    shop.configure(app={"tool_calls": "calls", **app})
    shop.simulation("a", says="hi", handoff="forbidden")
    shop.simulation("b", says="help", handoff="expected")
    shop.run("a", "b")
    return sparring.prove(project=shop.root)


@pytest.mark.parametrize(
    ("detector", "expected"),
    [
        ({"tool": "transfer"}, [CAN, CAN]),
        ({"path": "human"}, [CAN, CAN]),
        ({"matches": "transferred"}, [CAN, CAN]),
        ({"tool": "transfr"}, [UNTRIED, UNTRIED]),
        ({"path": "humn"}, [UNTRIED, UNTRIED]),
        ({"matches": "a^b"}, [CANNOT, CAN]),
    ],
)
def test_a_handoff_rule_is_put_to_the_detector(shop, server, detector, expected):
    result = handoff_proofs(shop, server, handoff=detector)
    assert results(result) == expected
    assert {(proof.kind, proof.by) for proof in result.proofs} == {("handoff", "app.handoff")}


@pytest.mark.parametrize(
    ("signs", "expected"), [({"transfer": "have transferred"}, [CAN, CAN]), ({}, [CANNOT, UNTRIED])]
)
def test_a_handoff_rule_is_put_to_the_judge(shop, server, signs, expected):
    server.models["judge"] = judges(signs)
    assert results(handoff_proofs(shop, server)) == expected


def test_json_is_never_stale_nor_mixed_with_what_a_function_prints(shop):
    shop.write("noisy_check.py", "def check(given):\n    print('checking')\n    return 'yes'\n")
    noisy = {"ask": "a", "answer": "no", "fn": "noisy_check:check"}
    shop.trial(says="a", questions=[noisy])
    assert json.loads(shop.cli("prove", "--json", "-").out)["proofs"][0]["result"] == CAN
    stale = shop.write("out.json", "{}")
    assert shop.cli("prove", "two", "--json", stale).code == 2
    assert not stale.exists()
