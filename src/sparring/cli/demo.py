"""`sparring demo`."""

import shlex
import sys
from contextlib import chdir
from pathlib import Path

import click

from sparring.support.extras import require_extra

_ACTS = (
    (
        None,
        "flawed.txt",
        "1. The shop refunds within 30 days only. Its prompt forgets that:",
    ),
    ("fixed", "fixed.txt", "2. The same simulations, with the prompt corrected:"),
)


@click.command()
@click.argument("folder", required=False, type=click.Path(file_okay=False, path_type=Path))
@click.option("--model", help="Play every role with this model, such as openai:gpt-4o-mini.")
def command(folder: Path | None, model: str | None) -> int:
    """Find a flaw in a shoe shop's assistant, then check its fix. Needs no API key.

    The project is copied to FOLDER, or to a temporary folder, and left there to explore.
    """
    if not model:
        require_extra("local", "The demo", "or name a hosted model with --model")
    from sparring.cli.playing import play_and_report
    from sparring.demo.narrator import Narrator
    from sparring.demo.project import conclusion, copy_shop
    from sparring.domain.outcome import exit_code
    from sparring.project.folder import Project
    from sparring.runs.options import Options
    from sparring.runs.plan import make_plan

    folder = copy_shop(folder, model).resolve()
    say = Narrator(sys.stdout).say
    say(
        [
            ("plain", f"A shoe shop's assistant, in {folder}"),
        ]
    )
    say([("faint", _ABOUT.format(model or "The embedded model, which takes a moment to load,"))])
    runs = []
    with chdir(folder):
        for variant, prompt, title in _ACTS:
            lines = Path(prompt).read_text("utf-8").splitlines()
            say([("plain", f"\n{title}"), *(("faint", f"  | {line}") for line in lines)])
            plan = make_plan(Project.find(), (), Options(variant=variant))
            runs.append(run := play_and_report(plan, {}, Narrator(sys.stdout)))
            if run.status != "completed":
                return exit_code(run)
    (tone, text), code = conclusion(*runs)
    say([(tone, f"\n{text}"), ("plain", _NEXT.format(shlex.quote(str(folder)), runs[0].id))])
    return code


_ABOUT = "{} plays the assistant, a customer, the judge and a tool."
_NEXT = """Try next:
  cd {}
  sparring show {} late-refund
  sparring history
  sparring run late-refund --variant fixed --runs 5"""
