"""The failure that is to be kept, and the scripted simulation that looks for it."""

import re
from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from sparring.domain.base import Value
from sparring.domain.errors import SetupError, did_you_mean
from sparring.domain.finding import Finding
from sparring.domain.results import Trial
from sparring.domain.simulation import Question, Simulation
from sparring.history.store import History
from sparring.project.tiers import tier_of
from sparring.support.secrets import Secrets
from sparring.support.trees import with_texts

Script = tuple[str, ...]
_FORBIDS = re.compile(r"\b(never|not|avoids?)\b|n['’]t\b", re.IGNORECASE)


class Failure(Value, frozen=True, kw_only=True):
    run: str
    options: dict[str, Any]
    """Those of that run."""
    trial: int
    finding: Finding
    simulation: Simulation
    """A pure script of the user's messages, which checks the one thing that broke."""
    scripted: int
    """How many of those messages the simulation's own script gave."""

    @property
    def on_evidence(self) -> bool:
        return self.finding.turn is not None

    def revealed(self, secrets: Secrets) -> "Failure":
        """With the secrets that history hides put back, so that it replays as it was played."""
        return replace(self, simulation=with_texts(self.simulation, secrets.reveal))

    def fit_to_save(self, simulation: Simulation, secrets: Secrets) -> Simulation:
        """The new file holds no secret but those that the old one spelt out."""
        written = self.simulation.says[: self.scripted]
        says = (text if text in written else secrets.hide(text) for text in simulation.says)
        return replace(simulation, says=tuple(says))

    def shows_in(self, trial: Trial) -> bool:
        """A thing done and a thing left out are different failures, even of one question."""
        again = trial.findings[0]
        return again.held is False and (again.turn is not None) == self.on_evidence


def find_failure(
    history: History, run_id: str, name: str, trial_index: int | None, finding_index: int | None
) -> Failure:
    """Raises `SetupError` when there is no such failure, or no script could show it."""
    run_id = history.resolve(run_id)
    played = {planned.simulation.name: planned.simulation for planned in history.planned(run_id)}
    if name not in played:
        raise SetupError(f"run {run_id} has no {name!r}; {did_you_mean(name, played)}")
    if trial_index is None:
        trial = _shortest_failed(history.trials(run_id, name), f"{name!r} in run {run_id}")
    else:
        chosen = history.trial(run_id, name, trial_index)
        trial = _shortest_failed([chosen], f"trial {trial_index + 1} of {name!r}")
    at = _broken_finding(played[name], trial, finding_index)
    return Failure(
        run=run_id,
        options=history.options(run_id),
        trial=trial.index,
        finding=trial.findings[at],
        simulation=_scripted(played[name], trial, at),
        scripted=len(played[name].says),
    )


def _shortest_failed(trials: Iterable[Trial], what: str) -> Trial:
    shortest, outcomes = None, set()
    for trial in trials:
        outcomes.add({"error": "erred", "inconclusive": "was inconclusive"}.get(trial.outcome))
        if trial.outcome == "failed" and (
            shortest is None or len(trial.transcript) < len(shortest.transcript)
        ):
            shortest = trial
    if shortest is None:
        how = " or ".join(sorted(word or "passed" for word in outcomes)) or "was not played"
        raise SetupError(f"{what} {how}, so there is no failure to shrink; nothing was written")
    return shortest


def _broken_finding(simulation: Simulation, trial: Trial, asked: int | None) -> int:
    broken = [at for at, finding in enumerate(trial.findings) if finding.held is False]
    if asked is not None and asked not in broken:
        numbers = ", ".join(str(at + 1) for at in broken)
        raise SetupError(f"question {asked + 1} did not fail in that trial; choose from {numbers}")
    endings = {at for at, question in enumerate(simulation.questions) if question.ends_within}
    usable = [at for at in broken if at not in endings and asked in (None, at)]
    if not usable:
        raise SetupError(
            "`ends_within` is about when a model-played user is done, so no script can reproduce "
            "its failure; nothing was written"
        )
    # Evidence pins a failure down, and a plain check replays for free.
    findings = trial.findings
    return min(usable, key=lambda at: (findings[at].turn is None, findings[at].by == "judge"))


def _scripted(simulation: Simulation, trial: Trial, at: int) -> Simulation:
    says = tuple(m.text for m in trial.transcript if m.role == "user" and m.text)
    if not says:
        raise SetupError("the user said nothing in that trial, so there is no script to shrink")
    bare = Simulation(
        name=simulation.name,
        who=simulation.who,
        says=says,
        page=simulation.page,
        data=simulation.data,
        world=simulation.world,
        tools=simulation.tools,
        halt=simulation.halt,
        tier=tier_of(simulation),
        reference=simulation.reference,
    )
    if trial.findings[at].kind == "handoff":
        return replace(bare, handoff=simulation.handoff_rule)
    if at < len(simulation.questions):
        return replace(bare, questions=(simulation.questions[at],))
    criterion = simulation.all_criteria[at - len(simulation.questions)]
    finding = trial.findings[at]
    if finding.answer == "no" and (finding.turn is None or _FORBIDS.search(criterion.text)):
        # Asked once at the end, it fails in the same way, for one call of the judge.
        question = Question(ask=criterion.text, answer="yes", model=criterion.model)
        return replace(bare, questions=(question,))
    # The script raises `max_turns` to its own length, which leaves no turn for a model to play.
    return replace(bare, criteria=(criterion,), handoff="either", max_turns=1)
