"""A terminal that also shows each message as it is said, and each finding."""

from collections.abc import Iterator
from typing import TextIO

from sparring.domain.card import Line
from sparring.domain.results import SimulationResult, Trial
from sparring.domain.sentences import as_json, describe_event
from sparring.domain.transcript import Message
from sparring.domain.wording import one_line
from sparring.reports.terminal import Terminal

_WIDTH = 600


class Narrator(Terminal):
    def __init__(self, out: TextIO) -> None:
        super().__init__(out)
        self.on_message = self._heard

    def stored(self, trials: list[tuple[str, Trial]], completed: list[SimulationResult]) -> None:
        for name, trial in trials:
            self.say(("faint", _line(name, *detail)) for detail in _details(trial))
        super().stored(trials, completed)

    def _heard(self, name: str, index: int, message: Message) -> None:
        text = message.text or "(no words)"
        line: Line = "quote" if message.role == "app" else "plain", _line(name, message.role, text)
        self.say([line])


def _details(trial: Trial) -> Iterator[tuple[str, str]]:
    for event in trial.events or ():
        yield "tool", f"{describe_event(event)} -> {as_json(event.result)} ({event.source})"
    for finding in trial.findings:
        if not (finding.implied and finding.held):
            quote = f', on "{finding.quote}"' if finding.quote else ""
            yield "check", f"{finding.ask}: {finding.answer} ({finding.by}){quote}"


def _line(name: str, label: str, text: str) -> str:
    return f"  {name:<18} {label:<6} {one_line(text, _WIDTH)}"
