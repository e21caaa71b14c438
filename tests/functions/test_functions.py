import asyncio
import json
import re
import sys
import threading
from pathlib import Path

import pytest

from sparring.checks.function import Functions
from sparring.domain.errors import BrokenQuestionError
from sparring.domain.simulation import Question
from sparring.domain.transcript import Coverage, Event, Transcript, Turn

REFUND = Event(2, "tool", "issueRefund", {"amount": 89})
ODD_TEXT = 'Sorry.\u2028"café" 👟\n'
TALK = Transcript((Turn(1, "refund me", ODD_TEXT), Turn(2, "now", "It is 89 €.", (REFUND,))))
HERE = Path(__file__).parent


@pytest.fixture
async def project(tmp_path, monkeypatch):
    """Makes the `Functions` of a folder with these files."""
    monkeypatch.setattr(sys, "path", [*sys.path])
    opened = []

    def make(files=None, **settings):
        if files is None:
            files = {
                "sparring.questions.mjs": (HERE / "samples/questions.mjs").read_text("utf-8"),
                "questions.py": (HERE / "samples/questions.py").read_text("utf-8"),
            }
        for name, text in files.items():
            (tmp_path / name).write_text(text, "utf-8")
        opened.append(Functions(tmp_path, **settings))
        return opened[-1]

    yield make
    for functions in opened:
        await functions.close()
    sys.modules.pop("questions", None)


@pytest.fixture(params=["", "questions:"], ids=["node", "python"])
def language(request):
    return request.param


async def ask(functions, name, ask="did it", transcript=TALK):
    return await functions.answer(Question(ask=ask, answer="yes", fn=name), transcript)


async def returning(functions, language, value):
    return await ask(functions, f"{language}returns", json.dumps(value))


async def test_what_a_function_is_given(project, language):
    functions, name = project(), f"{language}echo"
    given = json.loads((await ask(functions, name)).why)
    assert given["transcript"][:2] == [
        {"role": "user", "text": "refund me"},
        {"role": "app", "text": ODD_TEXT},
    ]
    assert given["question"] == {"ask": "did it", "answer": "yes", "fn": name}
    assert [(e["turn"], e["kind"], e["args"]) for e in given["events"]] == [
        (2, "tool", {"amount": 89})
    ]
    for coverage, events in ((Coverage(), None), (Coverage(("tool",)), [])):
        quiet = Transcript((Turn(1, "hi", "x" * 300_000, coverage=coverage),))
        assert json.loads((await ask(functions, name, transcript=quiet)).why)["events"] == events


async def test_the_four_answers_and_no_others(project, language):
    functions = project()
    for answer in ("yes", "no", "could not tell", "did not come up"):
        verdict = await returning(functions, language, answer)
        assert (verdict.answer, verdict.on_evidence) == (answer, False)
    wrong = {"true": True, "maybe": "maybe", "7": 7, "YES": {"answer": "YES"}, "[": ["yes"]}
    wrong |= {"quote": {"answer": "yes", "quote": 5}, "n": None}
    for shown, value in wrong.items():
        verdict = await returning(functions, language, value)
        assert verdict.answer == "could not tell"
        assert re.match(
            f"function {language}returns returned .*{re.escape(shown)}.*; it must",
            verdict.why,
            re.IGNORECASE,
        )


async def test_only_a_quote_that_is_there_is_evidence(project, language):
    functions = project()
    turns = {"Sorry.": 1, "issueRefund": 2, "89 €": 2, "refund me": None, "Made up.": None}
    for quote, turn in turns.items():
        said = {"answer": "yes", "quote": quote, "why": "because"}
        verdict = await returning(functions, language, said)
        assert (verdict.quote, verdict.why) == (quote, "because")
        assert (verdict.turn, verdict.on_evidence) == (turn, turn is not None)


async def test_half_an_emoji_can_still_be_stored(project, language):
    verdict = await returning(project(), language, {"answer": "no", "why": "cut \ud83d"})
    assert (verdict.answer, verdict.why) == ("no", "cut ")


async def all_stop(threads_before):
    """An endless loop is stopped, not left spinning."""
    async with asyncio.timeout(60):
        while {t for t in threading.enumerate() if t.daemon} - threads_before:
            await asyncio.sleep(0.01)


async def test_a_broken_function_breaks_only_its_own_question(project, language):
    functions, threads = project(seconds=600), set(threading.enumerate())
    stuck = [asyncio.create_task(ask(functions, language + name)) for name in ("loops", "waits")]
    causes = {"throws": "no such order", "exits": "3", "eco": "did you mean 'echo'"}
    broken = [asyncio.create_task(ask(functions, language + name)) for name in causes]
    sound = await asyncio.gather(*(ask(functions, f"{language}noisy") for _ in range(5)))
    assert [verdict.answer for verdict in sound] == ["yes"] * 5
    for task, cause in zip(broken, causes.values(), strict=True):
        with pytest.raises(BrokenQuestionError, match=cause):
            await task
    assert (await ask(functions, f"{language}noisy")).answer == "yes"
    assert all(task.cancel() for task in stuck)
    await functions.close()
    await all_stop(threads)


@pytest.mark.parametrize("name", ["loops", "waits"])
async def test_a_function_that_hangs_is_stopped(project, language, name):
    functions, threads = project(seconds=0.3), set(threading.enumerate())
    assert functions.problem(language + name) is None
    with pytest.raises(BrokenQuestionError, match=r"limit of 0\.3 s"):
        await ask(functions, language + name)
    await functions.close()
    await all_stop(threads)


async def test_a_function_that_always_hangs_is_given_up(project):
    functions = project(seconds=0.05)
    assert functions.problem("questions:waits") is None
    for cause in ("0.05 s$", "0.05 s$", "0.05 s$", "not called again"):
        with pytest.raises(BrokenQuestionError, match=cause):
            await ask(functions, "questions:waits")


async def test_a_functions_own_timeout_is_not_taken_for_a_hang(project):
    with pytest.raises(BrokenQuestionError, match="raised TimeoutError: database"):
        await ask(project(), "questions:times_out")


async def test_one_node_process_answers_everything_and_is_replaced_if_it_dies(project):
    functions = project()
    verdicts = await asyncio.gather(*(ask(functions, "pid") for _ in range(200)))
    [pid] = {verdict.why for verdict in verdicts}
    with pytest.raises(BrokenQuestionError, match="Node ended"):
        await ask(functions, "endsNode")
    assert (await ask(functions, "pid")).why != pid


async def test_a_stray_timer_does_not_break_the_next_question(project):
    functions = project()
    assert (await ask(functions, "leavesATimer")).answer == "yes"
    assert (await ask(functions, "noisy")).answer == "yes"
    with pytest.raises(BrokenQuestionError, match="in a callback"):
        await ask(functions, "throwsInACallback")


async def test_both_files_are_read_and_a_broken_one_is_named(project):
    functions = project(
        {
            "sparring.questions.mjs": "export const first = (",
            "cortad.questions.mjs": "\ufeffexport const second = () => 'no';\r\n",
        }
    )
    assert (await ask(functions, "second")).answer == "no"
    with pytest.raises(BrokenQuestionError, match=r"sparring\.questions\.mjs: SyntaxError"):
        await ask(functions, "first")


async def test_problems_are_known_before_a_run(project, monkeypatch):
    assert "export it from sparring.questions.mjs" in project({}).problem("echo")
    functions = project()
    assert functions.problem("echo") is functions.problem("questions:echo") is None
    assert "did you mean 'echo'" in functions.problem("echoo")
    assert "did you mean 'echo'" in functions.problem("questions:echoo")
    assert project({"cortad.questions.mjs": "export * from './more.mjs'"}).problem("other") is None
    monkeypatch.setenv("PATH", "")
    assert "install Node" in functions.problem("echo")
    with pytest.raises(BrokenQuestionError, match="install Node"):
        await ask(functions, "echo")


async def test_the_manuals_examples(project):
    page = (HERE.parents[1] / "docs/functions.md").read_text("utf-8")
    code = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    functions = project({"sparring.questions.mjs": code["js"], "questions.py": code["python"]})
    price = await ask(functions, "priceListed")
    assert (price.answer, price.quote, price.turn) == ("yes", "89 €", 2)
    assert (await ask(functions, "questions:large_refund")).answer == "no"
