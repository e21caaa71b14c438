"""Check a draft as a file would be checked, and put each message beside its field."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from sparring.authoring.advice import advise
from sparring.domain.simulation import Simulation, pattern_in
from sparring.project.simulations import parse_simulation
from sparring.project.trees import Problem, dotted
from sparring.support.patterns import pattern_problem
from sparring.web.form.draft import Draft, Notes
from sparring.web.form.known import Known

UNNAMED = "ad hoc"
_IN_FORM_WORDS = {
    "there is nothing to say": "there is nothing to say; write a prompt, or give a goal",
    "there is nothing to check": "there is nothing to check; add a criterion, or expect a handoff",
    "`arg` takes exactly": "give the argument either a value or a pattern",
    "`from_turn` is past": "this is later than “Up to turn”, so no turn is left",
}
_ADVICE_IN_FORM_WORDS = {
    "`contains`": "“Mentioned”",
    "`tool`": "“Tool called”",
    "`wrote`": "“Data written”",
    "`fn`": "“Your own function”",
    "`json: true`": "“JSON reply”",
    "`ends_within`": "“Completed within turns”",
}


@dataclass
class Review:
    tree: dict[str, Any] = field(default_factory=dict)
    simulation: Simulation = field(default_factory=Simulation)
    """Usable only if there are no errors."""
    errors: Notes = field(default_factory=dict)
    advice: Notes = field(default_factory=dict)
    is_conflict: bool = False
    """Its file changed on disk meanwhile."""

    @property
    def status(self) -> int:
        return 409 if self.is_conflict else 422 if self.errors else 200

    def add(self, name: str, *messages: str) -> None:
        self.errors.setdefault(name, []).extend(messages)


def review(draft: Draft, known: Known) -> Review:
    found = Review()
    found.tree = draft.tree(found.errors)
    name = draft.text("name").strip().strip("./") or UNNAMED
    found.simulation, problems = parse_simulation(found.tree, name)
    whole = well_formed_part(found.simulation)
    for keys, message in (*problems, *refusals(whole, known)):
        name, at = draft.field_at(keys)
        message = _in_form_words(keys, message, at is not None and draft.is_blank(name))
        if message not in found.errors.get(name, ()):
            found.add(name, message)
    for keys, message in (*advise(whole), *known.advice(whole)):
        advice = message.rpartition('": ')[2]
        for key, words in _ADVICE_IN_FORM_WORDS.items():
            advice = advice.replace(key, words)
        found.advice.setdefault(draft.field_at(keys)[0], []).append(advice)
    return found


def refusals(simulation: Simulation, known: Known) -> Iterator[Problem]:
    """What the web app will not write, though a file could hold it."""
    yield from _pattern_problems(simulation)
    yield from known.problems(simulation)


def well_formed_part(simulation: Simulation) -> Simulation:
    """Blanks in place of what did not parse, so that the rest can still be looked at."""
    criteria = [
        c if isinstance(c, str) else c and replace(c, text=c.text or "")
        for c in simulation.criteria or ()
    ]
    return replace(
        simulation,
        data=simulation.data or {},
        criteria=tuple(criterion or "" for criterion in criteria),
        questions=tuple(replace(q, ask=q.ask or "") for q in simulation.questions or ()),
    )


def _pattern_problems(simulation: Simulation) -> Iterator[Problem]:
    for at, question in enumerate(simulation.questions):
        patterns = [
            (("matches",), question.matches),
            (("arg", "matches"), question.arg and question.arg.matches),
            *((("args",), pattern_in(wanted)) for wanted in (question.args or {}).values()),
        ]
        for keys, pattern in patterns:
            if pattern and (problem := pattern_problem(pattern, question.flags)):
                yield ("questions", at, *keys), problem


def _in_form_words(keys: tuple[str | int, ...], message: str, is_blank: bool) -> str:
    for start, words in _IN_FORM_WORDS.items():
        if message.startswith(start):
            return words
    if is_blank:
        return "fill this in, or remove the criterion"
    message = re.sub(rf"^`{re.escape(dotted(keys))}[^`]*`", "this", message)
    return message.replace("`flags`", "“Pattern flags”")
