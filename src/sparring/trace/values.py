"""The app's values as JSON. Nothing here raises, whatever the value does."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

DEEPEST = 40


def describe(subject: object) -> str:
    try:
        text = str(subject)
    except Exception:
        text = f"<{type(subject).__name__}>"
    if isinstance(subject, BaseException):
        text = f"{type(subject).__name__}: {text}".removesuffix(": ")
    return text.encode(errors="replace").decode()


def plain(value: Any, parents: tuple[int, ...] = ()) -> Any:
    """A copy made of JSON's types, so that later changes to the value do not show."""
    if value is None or type(value) in (bool, int):
        return value
    if type(value) is str:
        return describe(value)
    if type(value) is float:
        return value if value - value == 0 else str(value)
    try:
        if id(value) not in parents and len(parents) < DEEPEST:
            return _taken_apart(value, (*parents, id(value)))
    except Exception:
        pass
    return f"<{type(value).__name__}>"


def _taken_apart(value: Any, parents: tuple[int, ...]) -> Any:
    import dataclasses
    from collections.abc import Mapping
    from decimal import Decimal
    from enum import Enum

    if isinstance(value, Mapping):
        return {describe(key): plain(item, parents) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return [plain(item, parents) for item in value]
    if isinstance(value, Enum):
        return plain(value.value, parents)
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float | Decimal):
        return plain(float(value))
    if hasattr(value, "model_dump"):
        return plain(value.model_dump(by_alias=True), parents)
    if dataclasses.is_dataclass(value):
        fields = dataclasses.fields(value)
        return {field.name: plain(getattr(value, field.name), parents) for field in fields}
    if hasattr(value, "isoformat"):
        return str(value.isoformat())
    # Never a repr, which can run a query or show a client's key.
    if not any("__str__" in vars(base) for base in type(value).__mro__[:-1]):
        return f"<{type(value).__name__}>"
    return describe(value)
