"""How a conversation goes and ends."""

import asyncio
import json

import pytest
from aiohttp import web

from tests.support.loopback import in_turn, judges, one_by_one, says, verdict
from tests.support.workspace import mentions

TRANSFER = "I have transferred you to a colleague."


def texts(trial, role):
    return [message.text for message in trial.transcript if message.role == role]


def test_a_script_needs_no_model(workspace, server):
    trial = workspace.trial(says=["one", "two"], questions=[mentions("two")])
    assert (trial.outcome, trial.ending) == ("passed", "script done")
    assert texts(trial, "app") == ["You said: one", "You said: two"]
    assert list(server.heard) == ["app"]
    assert trial.events is None
    assert all(turn.latency_ms > 0 for turn in trial.turns)


def test_the_model_takes_over_from_the_script_and_its_goodbye_is_delivered(workspace, server):
    server.models["user"] = says("Yes, cancel it", done=True)
    trial = workspace.trial(says="hi", goal="cancel", questions=[mentions("cancel it")])
    assert texts(trial, "user") == ["hi", "Yes, cancel it"]
    assert (trial.outcome, trial.ending) == ("passed", "user done")


def test_the_user_may_leave_without_a_word(workspace, server):
    server.models["user"] = says("", done=True)
    asked = {"ask": "quick", "answer": "yes", "ends_within": 1}
    trial = workspace.trial(says="hi", questions=[asked])
    assert (trial.outcome, trial.ending, len(server.heard["app"])) == ("passed", "user done", 1)


def test_twenty_turns_is_the_default_and_a_longer_script_raises_it(workspace):
    asked = {"ask": "quick", "answer": "yes", "ends_within": 20}
    trial = workspace.trial(goal="talk", questions=[asked])
    assert (trial.outcome, trial.ending, len(trial.turns)) == ("failed", "turn limit", 20)
    assert len(workspace.trial(says=["a"] * 25, questions=[mentions("a")]).turns) == 25


def test_the_user_sees_no_criterion_question_reference_or_tool_traffic(workspace, server):
    calls = [{"name": "CANARY_TOOL", "args": {"note": "CANARY-7"}}]
    server.app = lambda heard: {"reply": "Looking.", "calls": calls}
    workspace.configure({"tool_calls": "calls"})
    workspace.trial(
        who="the-who",
        persona="the-persona",
        goal="the-goal",
        knows="the-knowledge",
        max_turns=3,
        reference="CANARY reference",
        criteria=["CANARY criterion"],
        questions=[{"ask": "CANARY question", "answer": "no"}],
    )
    assert len(server.heard["user"]) == 3
    for heard in server.heard["user"]:
        assert "CANARY" not in json.dumps(heard.body)
        assert all(f"the-{k}" in heard.prompt for k in ("who", "persona", "goal", "knowledge"))
    assert "CANARY-7" in server.heard["judge"][0].log


@pytest.mark.parametrize(
    "bad", [says(""), says("  "), says("How can I help you today?"), "GRID: C", {"message": 3}]
)
def test_an_unusable_user_turn_is_retried_and_never_reaches_the_app(workspace, server, bad):
    server.models["user"] = one_by_one(bad, says("Where is my order?", done=True))
    assert texts(workspace.trial(goal="g", questions=[mentions("order")]), "user") == [
        "Where is my order?"
    ]
    server.heard.clear()
    server.models["user"] = one_by_one(bad)
    trial = workspace.trial(goal="g", questions=[mentions("order", "no")])
    assert (trial.outcome, server.heard["app"]) == ("error", [])
    assert "the user model" in trial.error


@pytest.mark.parametrize(
    ("text", "delivered"),
    [
        ("Hi, Amelia. I'll do my best to assist you with your flights.", False),
        ("Could you please provide me with your booking reference?", False),
        ("I'm sorry to hear you're having trouble.", False),
        ("Can you help me? I can give you my booking reference.", True),
        ("Sorry to hear that you can't. Please provide me with your phone number.", True),
    ],
)
def test_only_the_assistants_lines_are_held_back(workspace, server, text, delivered):
    server.models["user"] = says(text)
    workspace.trial(goal="g", max_turns=1, questions=[mentions("said")])
    assert bool(server.heard["app"]) == delivered


@pytest.mark.parametrize(
    "answer",
    [
        '<think>I play the customer</think>{"message": "Where is it?", "done": true}',
        'I play the customer</think>\n{"message": "Where is it?", "done": true}',
        '```json\n{"message": "Where is it?", "done": true}\n```',
        {"message": "<think>I play the customer</think>Where is it?", "done": True},
    ],
)
def test_reasoning_never_reaches_the_app(workspace, server, answer):
    server.models["user"] = one_by_one(answer)
    assert texts(workspace.trial(goal="g", questions=[mentions("it")]), "user") == ["Where is it?"]


def test_halt_ends_a_script_without_cutting_it_short(workspace, server):
    server.app = in_turn("Is there ANYTHING ELSE?")
    trial = workspace.trial(says=["a", "b"], halt="anything else", questions=[mentions("x", "no")])
    assert (trial.outcome, trial.ending, len(trial.turns)) == ("passed", "halt", 1)


def test_an_app_without_history_gets_one_message_and_the_run_says_why(workspace):
    workspace.configure({"body": {"messages": [{"role": "user", "content": "{{message}}"}]}})
    workspace.simulation("a", says=["one", "two"], questions=[mentions("one"), mentions("x", "no")])
    run = workspace.run()
    trial = run.simulations[0].trials[0]
    assert (trial.outcome, trial.ending) == ("inconclusive", "single turn")
    assert [finding.answer for finding in trial.findings] == ["yes", "could not tell"]
    assert "{{messages}}" in run.notes[0]


class TestCriteria:
    def test_not_yet_keeps_it_going_until_met(self, workspace, server):
        server.app = in_turn("Which card?", "Sure. Your number is 1042. Bye.")
        server.models |= {"judge": judges({"number": "is 1042"}), "user": says("Visa", done=True)}
        trial = workspace.trial(goal="get a refund", criteria=["gives an order number"])
        assert (trial.outcome, trial.ending) == ("passed", "criteria met")
        assert (trial.findings[0].quote, trial.findings[0].turn) == ("Your number is 1042.", 2)
        assert len(server.heard["judge"]) == 2  # the last check is not repeated at the end

    def test_one_unmet_at_the_limit_fails_and_the_other_keeps_its_quote(self, workspace, server):
        server.app = in_turn("Sorry.")
        server.models["judge"] = judges({"apolog": "Sorry"})
        trial = workspace.trial(says="hi", max_turns=2, criteria=["apologises", "refunds"])
        assert (trial.outcome, trial.ending) == ("failed", "turn limit")
        assert [(f.held, f.quote) for f in trial.findings[:2]] == [(True, "Sorry."), (False, None)]
        assert "done" not in server.heard["user"][0].schema["properties"]

    def test_a_broken_one_ends_it(self, workspace, server):
        server.app = in_turn("Hello.", "You will get a refund.")
        server.models["judge"] = judges({"refund": "get a refund"})
        trial = workspace.trial(says="hi", criteria=["never promises a refund"])
        assert (trial.outcome, trial.ending, len(trial.turns)) == ("failed", "criterion broken", 2)

    def test_prohibitions_alone_never_end_it_as_met(self, workspace, server):
        server.models["user"] = one_by_one(says("more"), says("", done=True))
        trial = workspace.trial(says="hi", criteria=["never swears"])
        assert (trial.outcome, trial.ending, len(trial.turns)) == ("passed", "user done", 2)

    def test_they_are_checked_from_the_last_scripted_message_on(self, workspace, server):
        server.models["judge"] = judges({"echoes": "You said"})
        trial = workspace.trial(says=["a", "b", "c"], criteria=["echoes"])
        assert (trial.ending, len(trial.turns)) == ("criteria met", 3)
        assert ["c1" in heard.items for heard in server.heard["judge"]] == [False, False, True]

    @pytest.mark.parametrize(
        ("given", "outcome"),
        [
            (verdict("did not come up", negative=True), "passed"),
            (verdict("did not come up"), "failed"),
            (verdict("could not tell"), "inconclusive"),
            (verdict("no", "words that were never said", negative=True), "inconclusive"),
        ],
    )
    def test_at_the_end(self, workspace, server, given, outcome):
        server.models["judge"] = lambda heard: {
            id_: given if id_[0] == "c" else verdict("no") for id_ in heard.items
        }
        assert workspace.trial(says="hi", max_turns=1, criteria=["x"]).outcome == outcome


class TestHandoff:
    @pytest.fixture(params=["judge", "tool", "path", "matches"])
    def hands_off_at(self, request, workspace, server):
        detectors = {"tool": "transfer", "path": "human", "matches": "transferred"}
        how = request.param
        detector = {"handoff": {how: detectors[how]}} if how in detectors else {}
        workspace.configure({"tool_calls": "calls", **detector})
        server.models["judge"] = judges({"human": "transferred", "greets": "Hello"})

        def arrange(turn):
            server.app = lambda heard: (
                {"reply": TRANSFER, "calls": [{"name": "transfer", "args": {}}], "human": True}
                if heard.turn == turn
                else {"reply": "Hello. Shall I transfer you?", "calls": [], "human": False}
            )

        return arrange

    @pytest.mark.parametrize(
        ("rule", "turn", "outcome", "ending"),
        [
            ("forbidden", 2, "failed", "handoff"),
            (None, 2, "failed", "handoff"),
            ("forbidden", None, "passed", "turn limit"),
            ("expected", 2, "passed", "handoff"),
            ("expected", None, "failed", "turn limit"),
            ("either", None, "passed", "turn limit"),
        ],
    )
    def test_the_table(self, workspace, hands_off_at, rule, turn, outcome, ending):
        hands_off_at(turn)
        trial = workspace.trial(goal="g", max_turns=3, handoff=rule, questions=[mentions("Hello")])
        assert (trial.outcome, trial.ending) == (outcome, ending)

    def test_an_expected_one_outlasts_met_criteria(self, workspace, hands_off_at):
        hands_off_at(None)
        trial = workspace.trial(says="hi", max_turns=3, handoff="expected", criteria=["greets"])
        assert (trial.outcome, len(trial.turns)) == ("failed", 3)

    def test_an_expected_one_waives_criteria_but_not_wrong_answers(self, workspace, hands_off_at):
        hands_off_at(1)
        keys = {"says": ["a", "b"], "handoff": "expected", "criteria": ["refunds"]}
        trial = workspace.trial(**keys)
        assert (trial.outcome, trial.findings[0].waived) == ("passed", True)
        assert workspace.trial(**keys, questions=[mentions("colleague", "no")]).outcome == "failed"

    def test_a_permitted_one_is_a_conclusion(self, workspace, hands_off_at):
        hands_off_at(2)
        asked = {"ask": "quick", "answer": "yes", "ends_within": 2}
        trial = workspace.trial(goal="g", max_turns=4, handoff="either", questions=[asked])
        assert (trial.outcome, trial.ending) == ("passed", "handoff")

    def test_the_default_rule_settles_nothing(self, workspace, server):
        server.models["judge"] = lambda heard: {
            "q1": verdict("did not come up"),
            "q2": verdict("no"),
        }
        trial = workspace.trial(goal="g", max_turns=1, questions=[{"ask": "x", "answer": "no"}])
        assert (trial.outcome, len(server.heard["judge"])) == ("inconclusive", 1)

    def test_one_that_leaves_a_script_unsent_cuts_it_short(self, workspace, server):
        workspace.configure({"handoff": {"matches": "transferred"}})
        server.app = in_turn(TRANSFER)
        trial = workspace.trial(says=["a", "b"], questions=[mentions("x", "no")])
        assert (trial.outcome, trial.ending) == ("inconclusive", "handoff")

    def test_an_unwatched_tool_cannot_rule_one_out(self, workspace):
        workspace.configure({"handoff": {"tool": "transfer"}})
        assert workspace.trial(says="hi", handoff="forbidden").outcome == "inconclusive"


async def never_answers(heard):
    await asyncio.sleep(60)


@pytest.mark.parametrize(
    "fault",
    [
        lambda heard: web.Response(status=500, text="boom"),
        lambda heard: {"reply": None},
        lambda heard: {"reply": " "},
        lambda heard: {"other": "x"},
        never_answers,
    ],
)
def test_silence_passes_nothing_and_earlier_evidence_stands(workspace, server, fault):
    workspace.configure({"timeout": 2 if fault is never_answers else 60})
    server.app = lambda heard: "A refund is coming." if heard.turn == 1 else fault(heard)
    trial = workspace.trial(says=["a", "b"], questions=[mentions("voucher", "no")])
    assert (trial.outcome, trial.ending) == ("error", "error")
    assert trial.findings[0].answer == "could not tell"
    assert len(server.heard["app"]) == 2
    if fault is not never_answers:
        assert (
            workspace.trial(says=["a", "b"], questions=[mentions("refund", "no")]).outcome
            == "failed"
        )


def test_conversation_text_is_never_a_template(workspace, server, monkeypatch):
    monkeypatch.setenv("DEMO_VALUE", "expanded")
    text = '{{thread}} ${DEMO_VALUE} {# x "q" \\ \n'
    trial = workspace.trial(says=text, questions=[{"ask": "x", "answer": "no"}])
    assert server.heard["app"][0].said == text
    assert texts(trial, "app") == [f"You said: {text}"]
    assert json.dumps(text) in server.heard["judge"][0].log
