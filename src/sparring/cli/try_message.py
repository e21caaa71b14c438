"""`sparring try`."""

import shlex
from typing import Any

import click
from msgspec.structs import replace

from sparring.cli import flags
from sparring.domain.card import card_lines
from sparring.domain.outcome import exit_code
from sparring.domain.simulation import Question, Simulation
from sparring.history.store import History
from sparring.project.documents import shown
from sparring.project.folder import Project
from sparring.project.saving import save_new
from sparring.reports.files import without_stale_reports
from sparring.reports.terminal import terminal_for
from sparring.runs.plan import Plan, make_plan, replay_flags

# With nothing else to check, the one thing asked is that there is a reply to read.
_ANY_REPLY = Question(ask="did it reply", answer="yes", matches=r"\S")


@click.command()
@click.argument("messages", nargs=-1, required=True, metavar="MESSAGE...")
@click.option("--ask", multiple=True, metavar="Q", help="A question that should be answered yes.")
@click.option("--ask-not", multiple=True, metavar="Q", help="One that should be answered no.")
@click.option("--contains", multiple=True, metavar="T", help="Text that a reply should contain.")
@click.option("--save", metavar="NAME", help="Also keep it, as simulations/NAME.yaml.")
@flags.runs
@flags.concurrency
@flags.config
@flags.strict
@flags.max_cost
@flags.reports
def command(messages: tuple[str, ...], save: str | None, **given: Any) -> int:
    """Send messages and check the replies, without writing a file."""
    from sparring.cli.playing import play_and_report

    reports = flags.reports_from(given)
    with without_stale_reports(reports):
        terminal = terminal_for(reports)
        plan = _plan(messages, save, given)
        if path := plan.entries[0].path:
            terminal.say([("plain", f"Saved as {shown(path)}")])
        run = play_and_report(plan, reports, terminal)
    if (result := run.simulations[0]).outcome == "passed":  # the reply is what they came to see
        with History(plan.project.root) as history:
            first = next(history.trials(run.id, result.name))
        terminal.say([("plain", ""), *card_lines(result, first, whole=True)])
    return exit_code(run)


def _plan(messages: tuple[str, ...], save: str | None, given: dict[str, Any]) -> Plan:
    project = Project.find()
    simulation = Simulation(name=save or "ad hoc", says=messages, questions=_questions(given))
    plan = make_plan(project, [simulation], flags.options_from(given))  # nothing wrong is saved
    if save:
        save_new(project, save, replace(simulation, runs=given["runs"] or 1))
        return make_plan(Project(project.root), [save], plan.options)
    again = plan.loaded.secrets.hide(_again(messages, given) + replay_flags(plan.options))
    return replace(plan, planned=[replace(plan.planned[0], command=again)])


def _questions(given: dict[str, Any]) -> tuple[Question, ...]:
    questions = [
        *(Question(ask=ask, answer="yes") for ask in given["ask"]),
        *(Question(ask=ask, answer="no") for ask in given["ask_not"]),
        *(
            Question(ask=f'did it say "{t}"', answer="yes", contains=(t,))
            for t in given["contains"]
        ),
    ]
    return tuple(questions or [_ANY_REPLY])


def _again(messages: tuple[str, ...], given: dict[str, Any]) -> str:
    words = ["sparring", "try", *messages]
    for flag in ("ask", "ask_not", "contains"):
        words += [word for text in given[flag] for word in (f"--{flag.replace('_', '-')}", text)]
    return shlex.join(words)
