"""What history and the config give `prove`: conversations to alter, and the names of tools."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from sparring.authoring.prove.check import Check, Version
from sparring.authoring.work import tools_in_config
from sparring.domain.base import Value
from sparring.domain.errors import did_you_mean
from sparring.domain.results import Trial
from sparring.domain.simulation import Question
from sparring.domain.transcript import EventKind
from sparring.history.store import History
from sparring.runs.plan import Plan
from sparring.support.secrets import Secrets
from sparring.support.trees import with_texts

_MOST_RUNS = 20
_MOST_TRIALS = 50
_VERBS = {"tool": "called", "read": "read", "write": "written"}


class Stored(Value, frozen=True):
    run: str
    trial: Trial

    def version(self, secrets: Secrets) -> Version:
        """As it was said, since a check may look for a secret that history hides."""
        transcript = self.trial.as_transcript()
        if self.trial.redacted:
            transcript = with_texts(transcript, secrets.reveal)
        return Version(transcript, self.trial.ending)


class Names:
    """The tools, reads and writes that exist, and the arguments that each is known to take."""

    def __init__(self) -> None:
        self._known: dict[EventKind, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        self._handoff_path_was_set = False

    def add(self, kind: EventKind, name: str, args: Any = None) -> None:
        self._known[kind][name].update(args if isinstance(args, dict) else ())

    def learn(self, trial: Trial) -> None:
        for event in trial.events or ():
            if event.kind != "error":
                self.add(event.kind, event.name, event.args)
        for turn in trial.turns:
            self._handoff_path_was_set |= bool(turn.handoff)
            for kind, name in turn.watched.named:
                if name:
                    self.add(kind, name)

    def doubt(self, check: Check) -> str | None:
        """Why the check may be about something that the app does not have."""
        if check.handoff_path and not self._handoff_path_was_set:
            return (
                f"no reply in history set {check.handoff_path!r}, so `app.handoff.path` may be "
                "misspelt; play a simulation in which the app hands off"
            )
        question = check.question
        named: list[tuple[EventKind, Any]] = [("read", question.read), ("write", question.wrote)]
        named += [("tool", name) for name in question.tools_named]
        for kind, name in named:
            if isinstance(name, str) and name not in (known := self._known[kind]):
                cure = did_you_mean(name, known) if known else "no other name is known"
                if kind == "tool":
                    cure += " (if the name is right, list it in `app.known_tools`)"
                return f"{name!r} is not declared, and was never {_VERBS[kind]} in history; {cure}"
        return self._misspelt_argument(question)

    def _misspelt_argument(self, question: Question) -> str | None:
        if not question.tools_named:
            return None
        tool = question.tools_named[0]
        known = self._known["tool"][tool]
        for path in [question.arg.field] if question.arg else question.args or ():
            # An argument that was never seen may be optional, unless it is nearly one that was.
            if known.isdisjoint((path, first := path.split(".")[0], "*")) and first != "*":
                cure = did_you_mean(first, known)
                if cure.startswith("did you mean"):
                    return f"{tool} is not known to take {first!r}; {cure}"
        return None


def gather(plan: Plan, checks: Sequence[Check]) -> tuple[list[Stored | None], Names]:
    """A conversation for each check, where there is one, and the names that they may use."""
    names = Names()
    for tool in tools_in_config(plan):
        names.add("tool", tool.name, (tool.parameters or {}).get("properties"))
    by_simulation = defaultdict(list)
    for at, check in enumerate(checks):
        by_simulation[check.simulation.name].append(at)
    chosen: list[Stored | None] = [None] * len(checks)
    with History(plan.project.root) as history:
        for name, positions in by_simulation.items():
            recent = list(islice(_whole_conversations(history, name), _MOST_TRIALS))
            for stored in recent:
                names.learn(stored.trial)
            for at in positions:
                chosen[at] = _fittest(checks[at], recent)
        _search_for_names(history, names, checks)
    return chosen, names


def _whole_conversations(history: History, name: str) -> Iterator[Stored]:
    for point in history.trend(name, _MOST_RUNS):
        for trial in history.trials(point.run, name):
            if not trial.cut_short:
                yield Stored(point.run, trial)


def _fittest(check: Check, recent: Sequence[Stored]) -> Stored | None:
    """The newest in which it held; else in which it settled; else the newest."""

    def rank(stored: Stored) -> int:
        held = [f.held for f in stored.trial.findings if f.ask == check.question.ask]
        return 0 if True in held else 1 if False in held else 2

    return min(recent, key=rank, default=None)


def _search_for_names(history: History, names: Names, checks: Sequence[Check]) -> None:
    """Read the rest of history only for as long as some name is in doubt."""
    for run in list(history.headers()):
        for result in history.results(run.id):
            if not (checks := [check for check in checks if names.doubt(check)]):
                return
            for trial in history.trials(run.id, result.name):
                names.learn(trial)
