"""Read one simulation, from a file or from values, and say all that is wrong with it."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from sparring.domain import limits
from sparring.domain.base import Value
from sparring.domain.errors import SetupError
from sparring.domain.simulation import ANSWERERS, Question, Simulation, pattern_in
from sparring.project.documents import located, read_document
from sparring.project.shapes import shape
from sparring.project.trees import Keys, Problem

_IN_SLASHES = re.compile(r"/.+/[dgimsuvy]{0,4}")
_CORTAD_NOTES = ("by", "from")
_MOST_ITEMS = {"says": limits.TURNS, "questions": limits.QUESTIONS, "criteria": limits.QUESTIONS}


class Entry(Value, frozen=True):
    """A simulation and where it came from."""

    simulation: Simulation
    path: Path | None = None

    @property
    def name(self) -> str:
        return self.simulation.name

    @property
    def fingerprint(self) -> str:
        """Changes with what the file means, not with its comments or layout."""
        meaning = msgspec.json.encode(self.simulation, order="deterministic")
        return hashlib.sha256(meaning).hexdigest()[:16]

    def located(self, problems: list[Problem]) -> list[str]:
        return located(self.path, f"simulation {self.name!r}", problems)


def read_simulation(path: Path, name: str) -> Entry:
    tree = read_document(path, _MOST_ITEMS)
    if path.parts[-3:-1] == ("cortad", "simulations"):
        _drop_cortad_notes(tree)
    return _entry(tree, name, path)


def checked_simulation(simulation: Simulation, fallback_name: str) -> Entry:
    """An object from Python, held to the same rules as a file."""
    try:
        tree = msgspec.to_builtins(simulation)
    except TypeError as error:
        raise SetupError(f"simulation {simulation.name!r}: {error}; use JSON values") from None
    return _entry(tree, tree.pop("name", fallback_name), None)


def parse_simulation(tree: Any, name: str) -> tuple[Simulation, list[Problem]]:
    """The simulation, which is usable only if there are no problems."""
    problems: list[Problem] = []
    simulation = shape(Simulation, tree or {}, problems)
    if simulation is None:
        return Simulation(name=name), problems
    # What a misspelt or misshapen key leaves missing would only be said twice.
    if all(len(keys) > 1 for keys, _ in problems):
        problems += _gaps(simulation)
    misshapen = {keys[:2] for keys, _ in problems}
    for at, question in enumerate(simulation.questions or ()):
        if (keys := ("questions", at)) not in misshapen:
            problems += _question_problems(question, keys)
    halt, quarantine = _unless_off(simulation.halt), _unless_off(simulation.quarantine)
    return replace(simulation, name=name, halt=halt, quarantine=quarantine), problems


def _unless_off(text: str) -> str:
    return text if text and text.strip().lower() not in ("", "false", "no", "off") else ""


def _entry(tree: Any, name: str, path: Path | None) -> Entry:
    simulation, problems = parse_simulation(tree, name)
    entry = Entry(simulation, path)
    if problems:
        raise SetupError(*entry.located(problems))
    return entry


def _drop_cortad_notes(tree: Any) -> None:
    questions = tree.get("questions") if isinstance(tree, dict) else None
    for question in questions if isinstance(questions, list) else ():
        for key in _CORTAD_NOTES if isinstance(question, dict) else ():
            question.pop(key, None)


def _gaps(simulation: Simulation) -> Iterator[Problem]:
    if not simulation.says and not simulation.goal.strip():
        yield ("says",), "there is nothing to say; add `says` or `goal`"
    checks = len(simulation.questions) + len(simulation.criteria)
    if not checks and simulation.handoff in (None, "either"):
        cure = "add `questions`, `criteria`, or `handoff: expected` or `forbidden`"
        yield ("questions",), f"there is nothing to check; {cure}"
    if checks > limits.QUESTIONS:
        excess = f"{checks} questions and criteria are over the limit of {limits.QUESTIONS}"
        yield ("questions",), f"{excess}; split the file"


def _question_problems(question: Question, keys: Keys) -> Iterator[Problem]:
    named = [name for name in ANSWERERS if getattr(question, name) is not None]
    if len(named) > 1:
        both = " and ".join(f"`{name}`" for name in named)
        yield (*keys, named[1]), f"a question has one answerer, not {both}; make two questions"
    if question.model and named:
        yield (*keys, "model"), f"`{named[0]}` needs no judge; remove `model`"
    if question.tool is None:
        for key in ("args", "times", "after"):
            if getattr(question, key) is not None:
                yield (*keys, key), f"`{key}` goes with `tool`; name the tool"
    elif question.after == question.tool:
        yield (*keys, "after"), "a tool cannot come after itself; name another tool"
    if question.arg and (question.arg.is_ is msgspec.UNSET) == (question.arg.matches is None):
        yield (*keys, "arg"), "`arg` takes exactly one of `is` and `matches`"
    if question.within and (question.from_turn or 1) > question.within:
        yield (*keys, "from_turn"), "`from_turn` is past `within`, so no turn is left; lower it"
    if question.tool or question.arg or question.matches:
        yield from _tool_and_pattern_slips(question, keys)


def _tool_and_pattern_slips(question: Question, keys: Keys) -> Iterator[Problem]:
    """Each would never match, and so pass a question that wants `no`."""
    for name in question.tools_named:
        if "," in name:
            yield keys, f"{name!r} would be one tool's name; make a question for each tool"
    for name, wanted in (question.args or {}).items():
        if isinstance(wanted, dict) and "matches" in wanted and pattern_in(wanted) is None:
            yield (*keys, "args", name), "`matches` stands alone here; `flags` goes on the question"
    for pattern in question.patterns:
        if _IN_SLASHES.fullmatch(pattern):
            cure = r"leave them out and put any flags in `flags`, or write \/ for a real slash"
            yield keys, f"{pattern} would look for its slashes too; {cure}"
        if "\b" in pattern:
            cause = r"its pattern holds a backspace, which is what \b means in double quotes"
            yield keys, rf"{cause}; use single quotes in YAML, or \\b in JSON"
