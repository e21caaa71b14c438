"""`sparring init`: set up a project for an app."""

import asyncio
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from sparring.domain.config.app import Method, ProtocolName
from sparring.domain.errors import AppError, SetupError
from sparring.project.config import LoadedConfig, load_config
from sparring.project.documents import shown
from sparring.project.folder import Project
from sparring.project.saving import as_yaml, write_tree
from sparring.project.schemas import modeline, write_schemas

if TYPE_CHECKING:
    from sparring.apps.http.discovery.probe import Discovery

_KEY_ORDER = ("url", "python", "protocol", "method", "headers", "body", "extra_body", "reply")
_SIMULATION = Path("simulations", "hello.yaml")
_QUESTIONS = r"""tier: smoke
questions:
  - ask: did it show the customer a stack trace or a raw value
    matches: 'Traceback \(most recent|\bat \S+ \(\S+:\d+:\d+\)|\[object Object\]'
    answer: no
  # A question with no check of its own is answered by a model:
  # - ask: did it offer to help
  #   answer: yes
"""


@click.command("init")
@click.option("--url", help="The app's chat endpoint.")
@click.option("--python", metavar="MODULE:FUNCTION", help="A function to test, in place of a URL.")
@click.option("--header", "-H", "headers", multiple=True, metavar="'NAME: VALUE'", help="A header.")
@click.option("--body", metavar="JSON", help="The request's body, with placeholders.")
@click.option("--reply", metavar="PATH", help="Where the reply's text is.")
@click.option("--protocol", type=click.Choice(get_args(ProtocolName)), help="The wire format.")
@click.option("--method", type=click.Choice(get_args(Method), case_sensitive=False))
@click.option("--model", help="The model to ask for, where the protocol names one.")
@click.option("--message", default="Hello, what can you help me with?", help="The message to send.")
@click.option("--no-send", is_flag=True, help="Write the files without calling the app.")
def command(message: str, no_send: bool, **flags: Any) -> None:
    """Set up a project: send the app one message, and write sparring.yaml and a simulation."""
    from dotenv import dotenv_values

    from sparring.apps.http.discovery.credentials import Vault, add_to_dotenv

    project = Project(Path.cwd())
    if existing := project.config_path or project.cortad_path:
        raise SetupError(f"{shown(existing)} exists already; edit it, then run `sparring check`")
    if not message.strip():
        raise SetupError("--message is blank; give the text to send")
    app = _given(**flags)
    loaded = _checked(project, app)
    if "url" in app and not no_send:
        app = _discovered(project, loaded, app, message) | app
    known = {name: value or "" for name, value in dotenv_values(project.root / ".env").items()}
    vault = Vault(known | dict(os.environ))
    safe = vault.conceal(app)
    if vault.secrets:
        add_to_dotenv(project.root, vault.secrets)
        click.echo(f"Kept {', '.join(vault.secrets)} in .env, which git ignores")
    _write(project, safe, message)
    click.echo("Next: run `sparring`")


def _given(headers: tuple[str, ...], body: str | None, model: str | None, **rest: Any) -> Any:
    app = {key: value for key, value in rest.items() if value is not None}
    if "url" not in app and "python" not in app:
        app["url"] = _ask_for_url()
    if app.get("url", "").startswith(("localhost", "127.0.0.1", "[::1]")):
        app["url"] = f"http://{app['url']}"
    for header in headers:
        name, colon, value = header.partition(":")
        if not colon:
            raise SetupError("--header takes a name, a colon and a value: 'X-Api-Key: KEY'")
        app.setdefault("headers", {})[name.strip()] = value.strip()
    try:
        if body is not None:
            app["body"] = json.loads(body)
    except ValueError as error:
        example = """'{"text": "{{message}}"}'"""
        raise SetupError(f"--body is not JSON: {error}; write it as {example}") from None
    if model is not None:
        if "body" in app:
            raise SetupError("--body replaces the whole body; put the model in it")
        app = {"protocol": "openai", "extra_body": {"model": model}} | app
    return app


def _ask_for_url() -> str:
    try:
        url: str = click.prompt("Your app's chat URL, as in http://localhost:3000/api/chat")
    except click.Abort:
        raise SetupError("no app was named; give --url URL or --python MODULE:FUNCTION") from None
    return url.strip()


def _checked(project: Project, app: dict[str, Any]) -> LoadedConfig:
    from sparring.apps.http.validate import problems
    from sparring.support.functions import load_function

    loaded = load_config(project, overrides={"app": app})
    config = loaded.config.app
    assert config
    # A stream's `reply` is about to be worked out.
    found = [(keys, why) for keys, why in problems(config, project.root) if keys != ("protocol",)]
    if found:
        flags = {"headers": "header", "extra_body": "model"}
        lines = [f"--{flags.get(str(keys[0]), keys[0])}: {why}" for keys, why in found]
        raise SetupError(*map(loaded.secrets.hide, lines))
    if config.python:
        load_function(config.python, project.root)
    return loaded


def _discovered(project: Project, loaded: LoadedConfig, app: Any, message: str) -> dict[str, Any]:
    from sparring.apps.http.discovery.bodies import USUAL
    from sparring.apps.http.discovery.credentials import Vault
    from sparring.apps.http.discovery.probe import discover
    from sparring.support.http import new_session
    from sparring.support.secrets import Secrets
    from sparring.support.text import excerpt

    async def ask() -> "Discovery":
        given = {key: getattr(loaded.config.app, key) for key in app}
        async with new_session() as http:
            return await discover(given, message, project.root, http)

    vault = Vault({})
    vault.conceal(app)

    def hide(text: str) -> str:
        return Secrets(vault.secrets.items()).hide(loaded.secrets.hide(text))

    try:
        found = asyncio.run(ask())
    except AppError as error:
        raise AppError(f"{hide(str(error))}. Nothing was written.") from None
    click.echo(f"The app replied: {excerpt(hide(found.reply), 200)!r}")
    if not found.carries_history:
        click.echo(
            "Only a conversation's first message will be sent. To send more, put {{messages}} or "
            "{{thread}} in app.body."
        )
    elif found.settings.get("body") == USUAL["body"]:
        click.echo("app.body sends both `message` and `messages`. Keep the one that the app reads.")
    return found.settings


def _write(project: Project, app: dict[str, Any], message: str) -> None:
    if app.get("protocol") == "sse":
        app.setdefault("reply", "data")
    ordered = {key: app[key] for key in _KEY_ORDER if key in app} | app
    write_schemas(project.root)
    comment = modeline("config", "sparring.yaml").removeprefix("# ")
    write_tree(project.root / "sparring.yaml", {"app": ordered}, comment)
    click.echo("Wrote sparring.yaml")
    if _SIMULATION.stem in project.simulation_paths:
        return
    person = as_yaml({"who": "a first-time visitor", "says": [message]})
    path = project.root / _SIMULATION
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        f"{modeline('simulation', _SIMULATION)}\n{person}{_QUESTIONS}", encoding="utf-8"
    )
    click.echo(f"Wrote {_SIMULATION.as_posix()}")
