"""Lay a variant, or a `--set KEY=VALUE`, over the config's tree."""

from typing import Any

from sparring.domain.errors import SetupError
from sparring.project.documents import parse_yaml
from sparring.project.trees import Keys, Plain, TreeError

# Naming one of these replaces the others, which could not stand beside it.
_RIVALS: dict[Keys, set[str]] = {
    ("app",): {"url", "python", "assistant"},
    ("app", "assistant"): {"prompt", "prompt_file"},
    ("app", "handoff"): {"tool", "path", "matches"},
}


def overlay(base: Any, top: Any, keys: Keys = ()) -> Any:
    """Mappings merge key by key, and a number picks a list's item. Anything else replaces."""
    if not isinstance(top, dict):
        return top
    if isinstance(base, list) and top and top.keys() <= set(map(str, range(len(base)))):
        return [overlay(item, top.get(str(at), item)) for at, item in enumerate(base)]
    if not isinstance(base, dict):
        return top
    rivals = _RIVALS.get(keys, set())
    displaced = rivals - top.keys() if rivals & top.keys() else set()
    if keys == ("app",) and displaced & base.keys():  # another kind of app: a URL's keys go too
        displaced = base.keys() - {"known_tools"} - top.keys()
    merged = {key: value for key, value in base.items() if key not in displaced}
    return merged | {key: overlay(base.get(key), item, (*keys, key)) for key, item in top.items()}


def parse_setting(setting: str) -> Any:
    """`a.b=c` as the overlay `{a: {b: c}}`."""
    key, equals, text = setting.partition("=")
    if not equals or not all(key.strip().split(".")):
        raise SetupError(f"--set {key}: write KEY=VALUE, as in --set app.timeout=120")
    tree: Any = Plain(text)
    if text.startswith(("[", "{", '"')) and not text.startswith("{{"):
        try:
            tree = parse_yaml(text.encode(errors="replace"))
        except TreeError as error:
            raise SetupError(f"--set {key}: {error}") from None
    return nested(key.strip(), tree)


def nested(dotted_key: str, value: Any) -> Any:
    for step in reversed(dotted_key.split(".")):
        value = {step: value}
    return value


def has_keys(tree: Any, keys: Keys) -> bool:
    for key in keys:
        if isinstance(tree, list):
            return True
        if not isinstance(tree, dict) or key not in tree:
            return False
        tree = tree[key]
    return True
