"""The base of every domain type, and the annotations that describe users' keys."""

from typing import Annotated

from msgspec import Meta, Struct


class Value(Struct, frozen=True):
    """An immutable record."""


class Settings(Value, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Something that users write in a file."""


def doc(description: str) -> Meta:
    """A key's description, shown by editors and in the reference."""
    return Meta(description=description)


Text = Annotated[str, Meta(min_length=1)]
