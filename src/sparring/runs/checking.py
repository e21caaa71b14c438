"""Find everything that would stop a run, without sending anything."""

from collections.abc import Sequence

from msgspec.structs import replace

from sparring.domain.errors import SetupError
from sparring.project.config import load_config, variant_names
from sparring.project.folder import Project
from sparring.project.selection import select, suite_members
from sparring.runs.options import Options
from sparring.runs.plan import Plan, plan_of
from sparring.runs.stage import open_stage


async def check_project(project: Project, names: Sequence[str], options: Options) -> Plan:
    """Raises one `SetupError` that lists every problem."""
    selection = select(project, names, tier="full")
    problems = [*selection.problems]
    try:  # the files that can be read are checked further, so that one pass shows everything
        plan = plan_of(project, replace(selection, problems=[]), options)
        async with open_stage(plan, only_check=True):
            pass
    except SetupError as error:
        problems = [*error.problems, *problems]
    if not names:
        problems += _suites_and_variants(project)
    if problems:
        raise SetupError(*dict.fromkeys(problems))
    return plan


def _suites_and_variants(project: Project) -> list[str]:
    problems: list[str] = []
    for suite in project.suite_paths:
        try:
            suite_members(project, suite, problems)
        except SetupError as error:
            problems += error.problems
    try:
        for variant in variant_names(project):
            load_config(project, variant, calls_app=False)
    except SetupError as error:
        problems += error.problems
    return problems
