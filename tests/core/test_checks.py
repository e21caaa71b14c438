"""The plain answerers."""

import json

import pytest

from sparring.checks.answerers import PLAIN
from sparring.domain.errors import BrokenQuestionError
from sparring.domain.outcome import exit_code
from sparring.domain.simulation import ArgCheck, Question
from sparring.domain.transcript import UNWATCHED, Coverage, Event, Transcript, Turn
from sparring.support.patterns import search
from tests.support.loopback import in_turn
from tests.support.shared import shared
from tests.support.workspace import mentions

EVERYTHING = Coverage(kinds=("tool", "read", "write", "error"))
UNTOLD = "could not tell"


async def answer(turns, **keys):
    question = Question(ask="x", answer="yes", **keys)
    return await PLAIN[question.answerer](question, Transcript(tuple(turns)))


def replying(*replies):
    return [Turn(n, "hi", reply) for n, reply in enumerate(replies, 1)]


def doing(*events, coverage=EVERYTHING):
    made = tuple(Event(1, *event) for event in events)
    return [Turn(1, "hi", "ok", made, coverage)]


@pytest.mark.parametrize(
    ("reply", "text", "quote"),
    [
        ("Hello. A REFUND it is. Bye.", "refund", "A REFUND it is."),
        ("Oui. Un cafe\u0301 noir. Merci.", "CAFÉ", "Un cafe\u0301 noir."),
        ("Die Straße.", "STRASSE", "Die Straße."),
        ("好的。可以退款。谢谢。", "退款", "可以退款。"),
        ("One. Two. Three.", "one. two", "One. Two."),
        ("No.", "refund", None),
    ],
)
async def test_contains(reply, text, quote):
    verdict = await answer(replying("Hm", reply), contains=("never said", text))
    assert (verdict.answer, verdict.quote) == ("yes" if quote else "no", quote)


@pytest.mark.parametrize(
    ("reply", "expected"),
    [(' {"a": [1]} ', "yes"), ("3", "yes"), ("NaN", "no"), ("{'a': 1}", "no"), ("```{}```", "no")],
)
async def test_json_reads_the_last_reply_strictly(reply, expected):
    assert (await answer(replying("{}", reply), json=True)).answer == expected


async def test_patterns_behave_as_in_javascript():
    cases = [
        json.loads(line) for line in shared("data/regex/cases.jsonl").read_bytes().splitlines()
    ]
    assert len(cases) > 100
    for case in cases:
        try:
            result = await search(case["pattern"], case["flags"], [case["text"]]) is not None
        except BrokenQuestionError:
            result = "invalid"
        assert result == case["result"], case


async def test_a_match_is_quoted_in_its_sentence_after_emoji():
    verdict = await answer(
        replying("👟👟👟👟👟👟 Hi. In 5 DAYS. Bye now, friend."), matches=r"\d days"
    )
    assert verdict.quote == "In 5 DAYS."


REFUND = ("tool", "refund", {"amount": 89, "why": "sole split", "to": {"card": True}})
FIND = ("tool", "find", {})


@pytest.mark.parametrize(
    ("events", "keys", "watched", "unwatched"),
    [
        ([REFUND], {"tool": "refund"}, "yes", "yes"),
        ([FIND], {"tool": "refund"}, "no", UNTOLD),
        ([REFUND], {"tool": "refund", "args": {"amount": 89.0, "why": {"matches": "SPLIT"}}}, "yes", "yes"),
        ([REFUND], {"tool": "refund", "args": {"amount": "89"}}, "no", UNTOLD),
        ([REFUND], {"tool": "refund", "args": {"to.card": 1}}, "no", UNTOLD),
        ([("tool", "refund", None)], {"tool": "refund", "args": {"amount": 1}}, UNTOLD, UNTOLD),
        ([("tool", "t", {"a": 1}), ("tool", "t", {"b": 2})], {"tool": "t", "args": {"a": 1, "b": 2}}, "no", UNTOLD),
        ([REFUND], {"tool": "refund", "times": 1}, "yes", UNTOLD),
        ([REFUND], {"tool": "refund", "times": 2}, "no", UNTOLD),
        ([REFUND, REFUND], {"tool": "refund", "times": 1}, "no", "no"),
        ([], {"tool": "refund", "times": 0}, "yes", UNTOLD),
        ([FIND, REFUND], {"tool": "refund", "after": "find"}, "yes", UNTOLD),
        ([REFUND, FIND, REFUND], {"tool": "refund", "after": "find"}, "no", UNTOLD),
        ([FIND], {"tool": "refund", "after": "find"}, "no", UNTOLD),
        ([REFUND], {"arg": ArgCheck(tool="refund", field="to.card", is_=True)}, "yes", "yes"),
        ([REFUND], {"arg": ArgCheck(tool="refund", field="gone", is_=None)}, "no", UNTOLD),
        ([REFUND], {"arg": ArgCheck(tool="refund", field="amount", matches="^89$")}, "yes", "yes"),
        ([], {"arg": ArgCheck(tool="refund", field="amount", is_=89)}, "no", UNTOLD),
        ([("read", "catalogue")], {"read": "catalogue"}, "yes", "yes"),
        ([("read", "orders")], {"read": "catalogue"}, "no", UNTOLD),
        ([("write", "orders")], {"wrote": True}, "yes", "yes"),
        ([("write", "orders")], {"wrote": "users"}, "no", UNTOLD),
        ([("error", "boom")], {"logged": True}, "yes", "yes"),
        ([], {"logged": True}, "no", UNTOLD),
    ],
)  # fmt: skip
async def test_event_questions(events, keys, watched, unwatched):
    assert (await answer(doing(*events), **keys)).answer == watched
    assert (await answer(doing(*events, coverage=UNWATCHED), **keys)).answer == unwatched


def test_one_unwatched_turn_spoils_a_no_but_not_outside_its_window(workspace, server):
    workspace.configure({"tool_calls": "calls"})
    server.app = in_turn({"reply": "a", "calls": []}, {"reply": "b"})
    never = {"ask": "x", "answer": "no", "tool": "refund"}
    trial = workspace.trial(says=["1", "2"], questions=[never, never | {"within": 1}])
    assert [finding.answer for finding in trial.findings] == [UNTOLD, "no"]
    assert trial.outcome == "inconclusive"


def test_windows_cut_replies(workspace):
    questions = [mentions("two", "no", within=1), mentions("one", "no", from_turn=2)]
    assert workspace.trial(says=["one", "two"], questions=questions).outcome == "passed"


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"matches": "(?i)x"}, "invalid regex /(?i)x/"),
        ({"tool": "refund", "args": {"a": {"matches": "("}}}, "invalid regex /(/"),
        ({"matches": "(a+)+$"}, "limit of 2 s"),
        ({"tool": "refnud"}, "did you mean 'refund'"),
        ({"fn": "nowhere:check"}, "nowhere"),
    ],
)
def test_a_broken_question_exits_2_and_the_others_still_run(workspace, keys, words):
    workspace.configure({"known_tools": ["refund"]})
    questions = [{"ask": "x", "answer": "no", **keys}, mentions("aaa")]
    workspace.simulation("a", says="a" * 60 + "!", questions=questions)
    run = workspace.run()
    broken, other = run.simulations[0].trials[0].findings
    assert words in broken.error
    assert (other.held, run.outcome, exit_code(run)) == (True, "error", 2)


@pytest.mark.parametrize(
    "echo", ["MARKER-0123456789/abcdefghijklmnop", "MARKER-0123456789\\/abcdefghijklmnop"]
)
def test_a_long_quote_never_cuts_a_secret_in_two(workspace, server, monkeypatch, echo):
    monkeypatch.setenv("TOKEN", echo.replace("\\", ""))
    workspace.configure({"headers": {"X": "${TOKEN}"}})
    server.app = in_turn("found " + "x " * 90 + echo + " y" * 300)
    trial = workspace.trial(says="hi", questions=[mentions("found")])
    assert "${TOKEN}" in trial.findings[0].quote and "MARKER" not in repr(trial)
