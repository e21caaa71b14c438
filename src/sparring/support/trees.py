"""Change every text in a JSON value, or in a record that is one."""

from collections.abc import Callable, Container
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def with_texts(record: T, change: Callable[[str], str], but: Container[str] = ()) -> T:
    """A copy of the record, in which `change` has met each text except under the keys in `but`."""

    def changed(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item if key in but else changed(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [changed(item) for item in value]
        return change(value) if isinstance(value, str) else value

    return msgspec.convert(changed(msgspec.to_builtins(record)), type(record))
