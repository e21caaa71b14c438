"""A person's marks on judged findings, kept in the project as rows for `calibrate`."""

import threading
from pathlib import Path
from typing import Literal

import msgspec

from sparring.authoring.rows import Mark, Row, read_rows
from sparring.domain.errors import SetupError
from sparring.domain.finding import Finding
from sparring.domain.results import Trial
from sparring.domain.simulation import Simulation
from sparring.history.store import History
from sparring.project.folder import Project
from sparring.project.json_lines import read_lines
from sparring.support.files import replacing

_WRITING = threading.Lock()


def marks_path(project: Project) -> Path:
    return project.root / "labels" / "marks.jsonl"


def can_mark(finding: Finding) -> bool:
    """Only an answer of the judge implies a label; `could not tell` implies none."""
    return finding.by == "judge" and finding.answer != "could not tell" and not finding.waived


def add_mark(
    project: Project, run_id: str, name: str, trial: Trial | int, finding_index: int, right: bool
) -> None:
    """`trial` is a trial or its index. Marking again replaces the row. Raises `SetupError`."""
    with History(project.root) as history:
        run_id = history.resolve(run_id)
        trial = history.trial(run_id, name, trial if isinstance(trial, int) else trial.index)
        planned = {one.simulation.name: one.simulation for one in history.planned(run_id)}
    if not (0 <= finding_index < len(trial.findings) and can_mark(trial.findings[finding_index])):
        raise SetupError("only a finding that the judge answered can be marked right or wrong")
    row = _row(Mark(run_id, name, trial.index, finding_index, right), planned[name], trial)
    path = marks_path(project)
    with _WRITING:
        # Other rows are carried over as plain values, so that keys added by hand survive.
        values = [value for _, value in read_lines(path)] if path.exists() else []
        kept = [v for v in values if not (isinstance(v, dict) and v.get("id") == row.id)]
        with replacing(path) as out:
            out.write(msgspec.json.Encoder().encode_lines([*kept, row]))


def marks_of(project: Project, run_id: str, name: str, trial_index: int) -> dict[int, bool]:
    """Whether each marked finding of a trial was called right, by the finding's index."""
    path = marks_path(project)
    marks = [row.mark for _, row in read_rows(path) if row.mark] if path.exists() else []
    wanted = (run_id, name, trial_index)
    return {m.finding: m.right for m in marks if (m.run, m.simulation, m.trial) == wanted}


def _row(mark: Mark, simulation: Simulation, trial: Trial) -> Row:
    finding = trial.findings[mark.finding]
    said_yes = bool(finding.held) if finding.kind == "criterion" else finding.answer == "yes"
    gold: Literal["yes", "no"] = "yes" if said_yes == mark.right else "no"
    question = simulation.questions[mark.finding] if finding.kind == "question" else None
    return Row(
        id=f"{mark.run}/{mark.simulation}/{mark.trial}/{mark.finding}",
        kind=mark.simulation,
        ask=finding.ask,
        gold=gold,
        asked_as=finding.kind,
        transcript=trial.transcript,
        events=trial.events,
        turns=trial.turns,
        reference=simulation.reference,
        from_turn=question.from_turn if question else None,
        within=question.within if question else None,
        mark=mark,
    )
