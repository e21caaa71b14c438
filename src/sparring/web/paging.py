"""One page of a long list."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Generic, TypeVar

from fastapi import Query

T = TypeVar("T")
PAGE_SIZE = 50
PageNumber = Annotated[int, Query(ge=1, le=10**6)]


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    number: int
    has_more: bool


def page_of(items: Iterable[T], number: int, size: int = PAGE_SIZE) -> Page[T]:
    found = list(islice(items, (number - 1) * size, number * size + 1))
    return Page(found[:size], number, len(found) > size)
