"""Build what trials are played with, and refuse, before the first message, what cannot work."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import AsyncExitStack, asynccontextmanager

from sparring.apps.opening import TargetOpener
from sparring.apps.target import Target
from sparring.checks.answerers import Answerers
from sparring.conversation.setup import Setup
from sparring.domain.errors import SetupError, SparringError
from sparring.domain.simulation import Simulation
from sparring.domain.transcript import OnMessage
from sparring.domain.wording import SINGLE_TURN_CURE
from sparring.llm.budget import Budget
from sparring.llm.pool import ModelPool
from sparring.project.trees import Problem
from sparring.runs.casting import cast_models
from sparring.runs.plan import Plan
from sparring.support.http import new_session
from sparring.support.secrets import Secrets

_LEADING_KEY = re.compile(r"`?(app|otlp|recorder)\.[\w.\[\]]+")
_UNENFORCEABLE = (
    "`world` and `tools` need the sandbox, and nothing in the app would enforce it, so real tools "
    "would run. Add `sparring.record()` and wrap the tools with `@sparring.tool` (Node: `record()` "
    "and `tool`), or have the app take its tools from {{mcp_url}}"
)


@asynccontextmanager
async def open_stage(
    plan: Plan,
    budget: Budget | None = None,
    on_message: OnMessage | None = None,
    *,
    only_check: bool = False,
) -> AsyncIterator[Setup]:
    """With `only_check`, nothing is sent or downloaded, and broken questions are refused too."""
    config, root, secrets = plan.loaded.config, plan.project.root, plan.loaded.secrets
    async with AsyncExitStack() as stack, _hiding(secrets):
        http = await stack.enter_async_context(new_session())
        pool = ModelPool(http, budget, secrets)
        stack.push_async_callback(pool.close)
        opener = TargetOpener(config, root, http, pool, stack)
        try:
            target = await opener.open([e.simulation for e in plan.entries], plan.function)
        except SetupError as error:
            raise SetupError(*plan.loaded.located([*map(_at_its_key, error.problems)])) from None
        answerers = Answerers(config, root, pool, target.known_tools)
        stack.push_async_callback(answerers.close)
        problems = cast_models(plan, pool, answerers, target)
        if only_check:
            problems += broken_questions(plan, answerers)
        elif not problems:
            await opener.probe(target)
            problems += cast_models(plan, pool, answerers, target) if target.sandbox_tools else []
        # A recorder can only be asked about its tools by sending it something.
        unasked = config.app and config.app.url and (only_check or problems)
        for entry in () if unasked else plan.entries:
            problems += entry.located(list(_sandbox_problems(entry.simulation, target)))
        if problems:
            raise SetupError(*dict.fromkeys(problems))
        if not only_check:
            await pool.load()
        yield Setup(
            target=target,
            answerers=answerers,
            pool=pool,
            models=config.models,
            secrets=secrets,
            on_message=on_message,
        )


@asynccontextmanager
async def open_grading(plan: Plan, budget: Budget | None = None) -> AsyncIterator[Answerers]:
    """Answerers alone, for conversations that were already played. The app is not touched."""
    config = plan.loaded.config
    async with AsyncExitStack() as stack, _hiding(plan.loaded.secrets):
        http = await stack.enter_async_context(new_session())
        pool = ModelPool(http, budget, plan.loaded.secrets)
        stack.push_async_callback(pool.close)
        answerers = Answerers(config, plan.project.root, pool, declared_tools(plan))
        stack.push_async_callback(answerers.close)
        if problems := cast_models(plan, pool, answerers, None):
            raise SetupError(*problems)
        await pool.load()
        yield answerers


def declared_tools(plan: Plan) -> set[str] | None:
    """The app's tools, where the config alone lists them all."""
    app = plan.loaded.config.app
    if app and app.assistant and not (app.assistant.tools_file or app.assistant.mcp):
        return {*(tool.name for tool in app.assistant.tools), *(app.known_tools or ())}
    return set(app.known_tools) if app and app.known_tools is not None else None


def broken_questions(plan: Plan, answerers: Answerers) -> list[str]:
    return [
        line
        for entry in plan.entries
        for at, question in enumerate(entry.simulation.questions)
        if (flaw := answerers.flaw(question))
        for line in entry.located([(("questions", at), flaw)])
    ]


def stage_notes(plan: Plan, setup: Setup) -> list[str]:
    """What a person should know before the trials start."""
    simulations = (entry.simulation for entry in plan.entries)
    has_more_to_say = any(len(s.says) > 1 or s.model_plays_user for s in simulations)
    return [SINGLE_TURN_CURE] if has_more_to_say and not setup.target.carries_history else []


def _at_its_key(message: str) -> Problem:
    """The parts of an app know their keys, and start their messages with them, but not the file."""
    named = _LEADING_KEY.match(message)
    steps = re.findall(r"\w+", named[0]) if named else ["app", "python"]
    return tuple(int(step) if step.isdecimal() else step for step in steps), message


def _sandbox_problems(simulation: Simulation, target: Target) -> Iterator[Problem]:
    if not simulation.sandboxed:
        return
    if target.sandbox_tools is None:
        yield ("world" if simulation.world else "tools",), _UNENFORCEABLE
        return
    if loose := sorted(set(target.known_tools or ()) - set(target.sandbox_tools)):
        yield (
            ("world" if simulation.world else "tools",),
            (
                f"{', '.join(loose)} would really run: `app.known_tools` has it, but the sandbox "
                "cannot stand in for it. Wrap it with `@sparring.tool` (Node: `tool`)"
            ),
        )
    from sparring.sandbox.rules import problems

    yield from problems(simulation, target.sandbox_tools, target.real_tools)


@asynccontextmanager
async def _hiding(secrets: Secrets) -> AsyncIterator[None]:
    try:
        yield
    except SetupError as error:
        raise SetupError(*map(secrets.hide, error.problems)) from None
    except SparringError as error:
        error.args = (secrets.hide(str(error)),)
        raise
