"""The command line. A command's module is imported only when it is used."""

import gc
import os
import sys
import threading
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import click

from sparring import __version__
from sparring.domain.errors import SetupError, SparringError

COMMANDS = {
    "run": "run",
    "try": "try_message",
    "init": "init",
    "demo": "demo",
    "check": "check",
    "list": "list_simulations",
    "history": "history",
    "show": "show",
    "cancel": "cancel",
    "prune": "prune",
    "compare": "compare",
    "regrade": "regrade",
    "grade": "grade",
    "calibrate": "calibrate",
    "prove": "prove",
    "shrink": "shrink",
    "new": "new",
    "ui": "ui",
    "mcp": "mcp",
    "worker": "worker",
    "schema": "schema",
}
_OWN_FLAGS = ("--help", "-h", "--version")
_MOST_PROBLEMS = 200
_READER_LEFT = 141  # as a shell reports SIGPIPE
_SECONDS_TO_LEAVE = 3


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"sparring.cli.{COMMANDS[cmd_name]}").command
        command.name = cmd_name
        return command

    def invoke(self, ctx: click.Context) -> object:
        with suppress(BrokenPipeError):  # click would exit 1, which says that the app failed
            return super().invoke(ctx)
        return _READER_LEFT

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        args = ["--help"] if args == ["help"] else args
        named = args and (args[0] in COMMANDS or args[0] in _OWN_FLAGS)
        completing = ctx.resilient_parsing and not args
        return super().parse_args(ctx, args if named or completing else ["run", *args])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="sparring")
def sparring() -> None:
    """Test a conversational AI app with simulated users. With no command, `run`.

    Exit codes: 0 passed, 1 failed, 2 bad set-up or a broken question, 3 error or inconclusive,
    130 interrupted.
    """


def main() -> None:
    # Start-up makes many objects and almost no garbage; looking for it early is wasted time.
    gc.set_threshold(50_000, 10, 10)
    for name in ("stdout", "stderr"):  # either is None when it was closed
        setattr(sys, name, getattr(sys, name) or Path(os.devnull).open("w"))  # noqa: SIM115
        getattr(sys, name).reconfigure(errors="backslashreplace")
    code = _exit_code()
    gc.freeze()  # nor is it worth looking for on the way out
    _leave(code)


def _leave(code: int) -> None:
    """With this exit code, even if output has nowhere to go or the app left a thread hanging."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if threading.active_count() > 1:
        last_resort = threading.Timer(_SECONDS_TO_LEAVE, os._exit, [code])
        last_resort.daemon = True
        last_resort.start()
    sys.exit(code)


def _exit_code() -> int:
    try:
        _check_arguments()
        return int(sparring.main(prog_name="sparring", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (click.Abort, KeyboardInterrupt):
        return 130
    except SparringError as error:
        _show(error)
        return error.exit_code
    except Exception:  # Python's own exit code, 1, would say that the app had failed
        sys.excepthook(*sys.exc_info())
        return 3


def _check_arguments() -> None:
    try:
        " ".join(sys.argv[1:]).encode()
    except UnicodeError:
        raise SetupError("an argument is not UTF-8 text; set the terminal to UTF-8") from None


def _show(error: SparringError) -> None:
    from sparring.domain.wording import printable

    problems = error.problems if isinstance(error, SetupError) else (str(error),)
    for problem in problems[:_MOST_PROBLEMS]:
        click.echo(f"error: {printable(problem)}".replace("\n", "\n  | "), err=True)
    if len(problems) > _MOST_PROBLEMS:
        click.echo(f"... and {len(problems) - _MOST_PROBLEMS} more", err=True)
