"""Flags that several commands share."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar, get_args

import click
import msgspec

from sparring.domain import limits
from sparring.domain.errors import SparringError
from sparring.project.folder import Project
from sparring.reports.files import REPORTS, destination
from sparring.runs.options import EngineName, Options

F = TypeVar("F", bound=Callable[..., Any])
FILE = click.Path(path_type=Path, allow_dash=True)


class Decorator(Protocol):
    def __call__(self, function: F, /) -> F: ...


def combined(*flags: Decorator) -> Decorator:
    def add(function: F) -> F:
        for flag in reversed(flags):
            function = flag(function)
        return function

    return add


def simulation_names(ctx: click.Context, param: click.Parameter, typed: str) -> list[str]:
    """Shell completion."""
    with suppress(SparringError):
        return [name for name in Project.find().simulation_paths if name.startswith(typed)]
    return []


json_file: Decorator = click.option(
    "--json", type=FILE, metavar="F", help="Write JSON to F; - is stdout."
)
names: Decorator = click.argument(
    "names", nargs=-1, metavar="[NAME or FILE]...", shell_complete=simulation_names
)
concurrency: Decorator = click.option(
    "--concurrency", type=click.IntRange(1), metavar="N", help="Trials at once (default 8)."
)
max_cost: Decorator = click.option(
    "--max-cost", type=click.FloatRange(0, min_open=True), metavar="USD", help="Stop at this cost."
)
runs: Decorator = click.option(
    "--runs", type=click.IntRange(1, limits.RUNS), metavar="N", help="Trials of each simulation."
)
strict: Decorator = click.option("--strict", is_flag=True, help="Exit 3 on any `could not tell`.")
config = combined(
    click.option("--variant", metavar="V", help="Lay this variant over the config."),
    click.option("--set", "settings", multiple=True, metavar="KEY=VALUE", help="Change one key."),
)
selection = combined(
    click.option("--all", "standard", is_flag=True, help="Add the standard tier."),
    click.option("--full", is_flag=True, help="Add the standard and full tiers."),
    click.option("--suite", metavar="S", help="Run the simulations of suites/S.yaml."),
)
engine: Decorator = click.option(
    "--engine", type=click.Choice(get_args(EngineName)), help="Where trials are played."
)
reports = combined(
    json_file,
    click.option("--junit", type=FILE, metavar="F", help="Write a JUnit report."),
    click.option("--html", type=FILE, metavar="F", help="Write a self-contained HTML report."),
    click.option("--markdown", type=FILE, metavar="F", help="Write a Markdown report."),
)

grading = combined(concurrency, config, strict, max_cost, reports)


def options_from(flags: dict[str, Any]) -> Options:
    """The run's options, from whichever of these flags a command has."""
    given = {k: v for k, v in flags.items() if k in Options.__struct_fields__ and v is not None}
    if flags.get("full") or flags.get("standard"):
        given["tier"] = "full" if flags["full"] else "standard"
    return Options(**given)


def reports_from(flags: dict[str, Any]) -> dict[str, Path | None]:
    return {kind: flags.get(kind) for kind in REPORTS}


def write_json(path: Path, value: Any) -> None:
    with destination(path) as out:
        out.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")
