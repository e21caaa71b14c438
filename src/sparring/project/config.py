"""Put together the config of one run: Cortad's file, ours, a variant, `--set` and `${NAME}`."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from sparring.domain.base import Value
from sparring.domain.config.root import Config
from sparring.domain.errors import SetupError, did_you_mean
from sparring.project.documents import place, read_bytes, read_document, shown
from sparring.project.environment import Environment
from sparring.project.folder import Project
from sparring.project.overlays import has_keys, overlay, parse_setting
from sparring.project.shapes import shape, untyped
from sparring.project.trees import Keys, Problem
from sparring.support.secrets import Secrets, credentials_in

_CORTAD_KEYS = ("url", "method", "headers", "body", "reply")


class Layer(Value, frozen=True):
    """One source of settings, and how to name a place in it."""

    tree: Any
    place: Callable[[Keys], str]


class LoadedConfig(Value, frozen=True):
    config: Config
    as_written: dict[str, Any]
    """Safe to store: `${NAME}` is unexpanded, and literal credentials are hidden."""
    secrets: Secrets
    layers: list[Layer]

    def located(self, problems: Sequence[Problem]) -> list[str]:
        """Each problem behind the file and line, or the flag, that set its key."""
        return [self.secrets.hide(f"{self._place(keys)}: {message}") for keys, message in problems]

    def _place(self, keys: Keys) -> str:
        for length in range(len(keys), 0, -1):
            for layer in reversed(self.layers):
                if has_keys(layer.tree, keys[:length]):
                    return layer.place(keys)
        return self.layers[0].place(()) if self.layers else "sparring.yaml"


def load_config(
    project: Project,
    variant: str | None = None,
    settings: Sequence[str] = (),
    overrides: dict[str, Any] | None = None,
    *,
    calls_app: bool = True,
    elsewhere: bool = False,
) -> LoadedConfig:
    """Raises `SetupError`. A `${NAME}` must be set only where this process will use it.

    With `elsewhere`, workers play the trials, and this process uses nothing but `temporal`.
    """
    layers = list(_layers(project, variant, settings, overrides))
    tree: dict[str, Any] = {}
    for layer in layers:
        tree = overlay(tree, layer.tree)
    variants = {"variants": tree.pop("variants", None)}
    environment = Environment(project.root)
    unset: list[Problem] = []
    misfits: list[Problem] = []
    expanded = environment.expand(tree, unset)
    config = shape(Config, expanded | variants, misfits)
    problems = [
        (keys, message)
        for keys, message in unset
        if (keys[0] == "temporal") == elsewhere and (calls_app or keys[0] != "app")
    ]
    problems += [(keys, message) for keys, message in misfits if keys not in dict(unset)]
    if calls_app and not problems:
        problems += _app_problems(config)
    secrets = Secrets([*environment.secrets.items(), *credentials_in(expanded)])
    as_written = {} if problems else secrets.hide_within(untyped(tree))
    loaded = LoadedConfig(config, as_written, secrets, layers)
    if problems:
        raise SetupError(*loaded.located(problems))
    return loaded


def config_to_store(project: Project, loaded: LoadedConfig) -> dict[str, Any]:
    """The config as written, with the text of the prompt and tool files that it names."""
    app = loaded.config.app
    tools = app and (app.assistant or app)
    names = [tools and tools.tools_file, app and app.assistant and app.assistant.prompt_file]
    files = {
        name: loaded.secrets.hide(read_bytes(path).decode("utf-8-sig", "replace"))
        for name in names
        if isinstance(name, str) and (path := project.root / name).is_file()
    }
    return loaded.as_written | ({"files": files} if files else {})


def variant_names(project: Project) -> list[str]:
    return list(_variants(project.config_path))


def _variants(path: Path | None) -> dict[str, Any]:
    variants = _mapping(path).get("variants") if path else None
    return variants if isinstance(variants, dict) else {}


def _layers(
    project: Project, variant: str | None, settings: Sequence[str], overrides: dict[str, Any] | None
) -> Iterator[Layer]:
    if cortad := project.cortad_path:
        endpoint = _mapping(cortad).get("endpoint")
        if isinstance(endpoint, dict):
            app = {key: endpoint[key] for key in _CORTAD_KEYS if endpoint.get(key, "") != ""}
            yield Layer({"app": app}, lambda keys: place(cortad, ("endpoint", *keys[1:])))
    if path := project.config_path:
        yield Layer(_mapping(path), lambda keys: place(path, keys))
    if variant is not None:
        variants = _variants(path)
        if path is None or variant not in variants:
            raise SetupError(f"no variant is named {variant!r}; {did_you_mean(variant, variants)}")
        if isinstance(variants[variant], dict):
            yield Layer(variants[variant], lambda keys: place(path, ("variants", variant, *keys)))
    for setting in settings:
        yield _fixed_place(parse_setting(setting), f"--set {setting.partition('=')[0]}")
    if overrides:
        yield _fixed_place(overrides, "the settings given for this run")


def _fixed_place(tree: Any, where: str) -> Layer:
    return Layer(tree, lambda _: where)


def _mapping(path: Path) -> dict[str, Any]:
    tree = read_document(path) or {}
    if not isinstance(tree, dict):
        raise SetupError(f"{shown(path)}:1: the file must be a mapping, as in `app: {{url: ...}}`")
    return tree


def _app_problems(config: Config) -> Iterator[Problem]:
    app = config.app
    if app is None:
        yield ("app",), "no app is named; add `app: {url: ...}` (in cortad.json, `endpoint`)"
        return
    if sum(kind is not None for kind in (app.url, app.python, app.assistant)) != 1:
        yield ("app",), "`app` takes exactly one of `url`, `python` and `assistant`"
    for key in ("tools", "tools_file", "mcp") if app.assistant else ():
        if getattr(app, key):
            yield ("app", key), f"the assistant would not get `{key}`; indent it under `assistant`"
    if (handoff := app.handoff) and [handoff.tool, handoff.path, handoff.matches].count(None) != 2:
        yield ("app", "handoff"), "`handoff` takes exactly one of `tool`, `path` and `matches`"
