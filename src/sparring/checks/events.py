"""Answerers that read what the app did. Absence answers `no` only where something watched."""

from collections.abc import Sequence
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from sparring.domain.finding import Verdict
from sparring.domain.paths import same_value, values_at
from sparring.domain.sentences import as_json, describe_event
from sparring.domain.simulation import Question, pattern_in
from sparring.domain.transcript import Event, EventKind, Transcript, Turn
from sparring.domain.wording import count
from sparring.support.patterns import search
from sparring.support.text import excerpt

_RECORD = '`sparring.record()` (Node: `record()` from "sparring/trace")'
_CURES: dict[EventKind, str] = {
    "tool": f"set `app.tool_calls` to where the reply lists calls, or add {_RECORD} to the app "
    "and wrap the tool with `@sparring.tool`",
    "read": f'add {_RECORD} to the app, and `sparring.read("NAME")` where it reads',
    "write": f'add {_RECORD} to the app, and `sparring.wrote("NAME")` where it writes',
    "error": f"add {_RECORD} to the app",
}
_PLURALS = {"tool": "tool calls", "read": "reads", "write": "writes", "error": "logged errors"}


async def read(question: Question, transcript: Transcript) -> Verdict:
    return happened("read", question.read, transcript)


async def wrote(question: Question, transcript: Transcript) -> Verdict:
    return happened(
        "write", question.wrote if isinstance(question.wrote, str) else None, transcript
    )


async def logged(question: Question, transcript: Transcript) -> Verdict:
    return happened("error", None, transcript)


async def arg(question: Question, transcript: Transcript) -> Verdict:
    check = question.arg
    assert check is not None
    wanted = {"matches": check.matches} if check.is_ is UNSET else check.is_
    return await tool(replace(question, tool=check.tool, args={check.field: wanted}), transcript)


async def tool(question: Question, transcript: Transcript) -> Verdict:
    name = question.tool or ""
    calls = _events("tool", name, transcript)
    wanted = question.args or {}
    fitting = [call for call in calls if await _fits(call.args, wanted, question.flags)]
    what = f"{name} with {as_json(wanted)}" if wanted else name
    if question.times is not None and len(fitting) > question.times:
        why = f"{what} was called {count(len(fitting), 'time')}, not {question.times}"
        return _citing(fitting[question.times], why, no=True)
    blind = _arguments_unseen(name, calls) if wanted else None
    if fitting and question.after and (early := _too_early(fitting[0], question.after, transcript)):
        return early
    if fitting and question.times is None:
        before = transcript.turns[: fitting[0].turn - transcript.turns[0].number + 1]
        doubt = question.after and (blind or unwatched("tool", name, before))
        return doubt or _citing(fitting[0], f"{what} was {_how(fitting[0])}")
    if doubt := blind or unwatched("tool", name, transcript.replied):
        return doubt
    why = f"{what} was {'called ' + count(len(fitting), 'time') if fitting else 'never called'}"
    if calls and not fitting:
        why += f"; it got {', '.join(excerpt(as_json(call.args), 200) for call in calls[:3])}"
    if len(fitting) != question.times:
        return Verdict(answer="no", why=why)
    # That there were no more calls is absence, so this does not outlive a cut.
    exact = _citing(fitting[-1], why) if fitting else Verdict(answer="yes", why=why)
    return replace(exact, on_evidence=False)


def happened(kind: EventKind, name: str | None, transcript: Transcript) -> Verdict:
    if seen := _events(kind, name, transcript):
        return _citing(seen[0], f"the app recorded this among its {_PLURALS[kind]}")
    why = f"{name} is not among" if name else "there were none among"
    return unwatched(kind, name, transcript.replied) or Verdict(
        answer="no", why=f"{why} the app's {_PLURALS[kind]}"
    )


def unwatched(kind: EventKind, name: str | None, turns: Sequence[Turn]) -> Verdict | None:
    """`could not tell`, with the cure, unless each of these turns was watched to its end."""
    missed = next((turn for turn in turns if not turn.coverage.sees(kind, name)), None)
    if missed is None:
        return None
    cure = missed.coverage.gap or _CURES[kind].replace("NAME", name or "NAME")
    what = f"{_PLURALS[kind]} of {name}".removeprefix("tool ") if name else _PLURALS[kind]
    return _doubt(f"nothing watched {what} in turn {missed.number}: {cure}")


def _doubt(why: str) -> Verdict:
    return Verdict(answer="could not tell", why=why, problem="unwatched")


def _arguments_unseen(name: str, calls: list[Event]) -> Verdict | None:
    if all(call.args is not None for call in calls):
        return None
    return _doubt(
        f"{name} was called, but its arguments were not recorded; turn that on in the app"
    )


def _too_early(call: Event, other: str, transcript: Transcript) -> Verdict | None:
    for event in transcript.events:
        if event is call:
            break
        if event.kind == "tool" and event.name == other and event.source != "refused":
            return None
    before = [turn for turn in transcript.turns if turn.number <= call.turn]
    why = f"{call.name} was called before any call of {other}"
    return unwatched("tool", other, before) or _citing(call, why, no=True)


async def _fits(args: Any, wanted: dict[str, Any], flags: str) -> bool:
    for path, value in wanted.items():
        found = [args[path]] if isinstance(args, dict) and path in args else values_at(args, path)
        if (pattern := pattern_in(value)) is None:
            if not any(same_value(one, value) for one in found):
                return False
        elif not await search(pattern, flags, [v if type(v) is str else as_json(v) for v in found]):
            return False
    return True


def _events(kind: EventKind, name: str | None, transcript: Transcript) -> list[Event]:
    return [e for e in transcript.events if e.kind == kind and name in (None, e.name)]


def _how(call: Event) -> str:
    return "called, and refused by the sandbox" if call.source == "refused" else "called"


def _citing(event: Event, why: str, no: bool = False) -> Verdict:
    found = Verdict.found(why, describe_event(event), event.turn)
    return replace(found, answer="no") if no else found
