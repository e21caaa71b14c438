"""Give plain values the types that `domain` declares, and list every way in which they do not fit.

msgspec's own conversion stops at the first mistake, and would not keep `no` or `1042` as typed.
"""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from msgspec import inspect as types

from sparring.domain import limits
from sparring.domain.errors import did_you_mean
from sparring.project.trees import Keys, Plain, Problem, dotted, is_null

T = TypeVar("T")
Shaper = Callable[[Any, Keys, list[Problem]], Any]
_QUOTE_IT = "put text that holds `: ` or starts with a bracket in quotes"
_SYNONYMS = {"true": "yes", "false": "no"}
_MOST_PROBLEMS = 500
_SURROGATE = re.compile(r"[\ud800-\udfff]")


class _MisfitError(Exception):
    """Ends a sentence that starts with the key's name."""


class _TooManyError(Exception):
    pass


def shape(kind: type[T], tree: Any, problems: list[Problem]) -> T:
    """The typed value. Where `problems` has grown, parts of it are defaults or None."""
    try:
        return cast(T, _attempt(_shaper_of(cast(type, kind)), tree, (), problems))
    except _TooManyError:
        problems.insert(0, ((), f"it has over {_MOST_PROBLEMS} problems; is it the right file?"))
        return cast(T, None)


def untyped(tree: Any) -> Any:
    """A tree as the JSON values that it spells."""
    return _anything(tree, (), [])


def json_problem(value: Any) -> str | None:
    """Why a JSON value could not be stored: it is too deep, or holds a broken character."""
    try:
        untyped(value)
    except _MisfitError as misfit:
        return f"it {misfit}"
    return None


@cache
def _shaper_of(kind: type) -> Shaper:
    return _shaper(types.type_info(kind))


def _attempt(shaper: Shaper, value: Any, keys: Keys, problems: list[Problem]) -> Any:
    try:
        return shaper(value, keys, problems)
    except _MisfitError as misfit:
        _note(problems, keys, f"{f'`{dotted(keys)}`' if keys else 'the file'} {misfit}")
        return None


def _note(problems: list[Problem], keys: Keys, message: str) -> None:
    if len(problems) >= _MOST_PROBLEMS:
        raise _TooManyError
    problems.append((keys, message))


def _bare(kind: Any) -> Any:
    return _bare(kind.type) if isinstance(kind, types.Metadata) else kind


def _shaper(kind: Any) -> Shaper:
    kind = _bare(kind)
    return _BUILDERS[type(kind)](kind)


def _seen(value: Any) -> str:
    if isinstance(value, dict | list | tuple):
        return "a mapping" if isinstance(value, dict) else "a list"
    return "nothing" if is_null(value) else repr(_spelt(value)[:80])


def _spelt(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _anything(value: Any, keys: Keys, problems: list[Problem]) -> Any:
    if len(keys) > limits.NESTING:
        raise _MisfitError(f"is nested deeper than the limit of {limits.NESTING}; flatten it")
    if isinstance(value, dict):
        return {_whole(k): _anything(v, (*keys, k), problems) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [_anything(item, (*keys, at), problems) for at, item in enumerate(value)]
    if isinstance(value, Plain):
        return value.typed()
    return _whole(value) if isinstance(value, str) else value


def _whole(value: Any) -> str:
    text = _spelt(value)
    if not text.isascii() and _SURROGATE.search(text):
        raise _MisfitError("holds half of a \\u surrogate pair; write the whole character")
    return text


def _text(kind: types.StrType) -> Shaper:
    def text(value: Any, keys: Keys, problems: list[Problem]) -> str:
        if value is None or isinstance(value, dict | list | tuple):
            cure = f"; {_QUOTE_IT}" if value else ""
            raise _MisfitError(f"must be text, not {_seen(value)}{cure}")
        spelt = _whole(value)
        if kind.min_length and not spelt.strip():
            raise _MisfitError("is blank; fill it in or remove it")
        return spelt

    return text


def _number(kind: types.IntType | types.FloatType) -> Shaper:
    whole = isinstance(kind, types.IntType)
    bounds = {"at least": kind.ge, "over": kind.gt, "at most": kind.le}
    wanted = ", ".join(
        ["a whole number" if whole else "a number"]
        + [f"{words} {bound}" for words, bound in bounds.items() if bound is not None]
    )

    def number(value: Any, keys: Keys, problems: list[Problem]) -> float:
        try:
            read = float(_spelt(value))
        except ValueError:
            read = math.nan
        if kind.le is not None and read > kind.le > 1:
            raise _MisfitError(f"is {_spelt(value)[:20]}, over the limit of {kind.le}; lower it")
        if (
            not math.isfinite(read)
            or (whole and not read.is_integer())
            or (kind.ge is not None and read < kind.ge)
            or (kind.gt is not None and read <= kind.gt)
            or (kind.le is not None and read > kind.le)
        ):
            raise _MisfitError(f"must be {wanted}, not {_seen(value)}")
        return int(read) if whole else read

    return number


def _choice(values: tuple[Any, ...]) -> Shaper:
    by_spelling = {_spelt(value).lower(): value for value in values}
    options = " or ".join(map(_spelt, values))
    for one, other in _SYNONYMS.items():
        for known, synonym in ((one, other), (other, one)):
            if known in by_spelling:
                by_spelling.setdefault(synonym, by_spelling[known])

    def choice(value: Any, keys: Keys, problems: list[Problem]) -> Any:
        spelling = _spelt(value).strip().lower()
        if spelling not in by_spelling:
            cure = "; to want the opposite, set `answer: no`" if values == (True,) else ""
            raise _MisfitError(f"must be {options}, not {_seen(value)}{cure}")
        return by_spelling[spelling]

    return choice


def _items(kind: types.VarTupleType) -> Shaper:
    item_shaper = _shaper(kind.item_type)

    def items(value: Any, keys: Keys, problems: list[Problem]) -> tuple[Any, ...]:
        listed = value if isinstance(value, list | tuple) else [value]
        if kind.max_length and len(listed) > kind.max_length:
            raise _MisfitError(
                f"has {len(listed)} items, over the limit of {kind.max_length}; split the file"
            )
        if kind.min_length and not listed:
            raise _MisfitError("is empty; list at least one")
        return tuple(
            [_attempt(item_shaper, item, (*keys, at), problems) for at, item in enumerate(listed)]
        )

    return items


def _mapping(kind: types.DictType) -> Shaper:
    value_shaper = _shaper(kind.value_type)

    def mapping(value: Any, keys: Keys, problems: list[Problem]) -> dict[str, Any]:
        if not isinstance(value, dict):
            raise _MisfitError(f"must be a mapping of names to values, not {_seen(value)}")
        return {
            _whole(k): _attempt(value_shaper, v, (*keys, k), problems) for k, v in value.items()
        }

    return mapping


def _either(kind: types.UnionType) -> Shaper:
    members = [m for m in map(_bare, kind.types) if not isinstance(m, types.NoneType)]
    shapers = {type(member): _shaper(member) for member in members}
    if len(members) == 1:
        return _shaper(members[0])

    def either(value: Any, keys: Keys, problems: list[Problem]) -> Any:
        wanted: type = types.StrType
        if isinstance(value, dict):
            wanted = types.StructType if types.StructType in shapers else types.DictType
        elif isinstance(value, list | tuple):
            wanted = types.VarTupleType
        elif _spelt(value).lower() in ("true", "false", "yes", "no"):
            wanted = next((k for k in (types.LiteralType, types.BoolType) if k in shapers), wanted)
        shaper = shapers.get(wanted) or next(iter(shapers.values()))
        return shaper(value, keys, problems)

    return either


def _record(kind: types.StructType) -> Shaper:
    fields = {
        field.encode_name: (field.name, _shaper(field.type), _bare(field.type) == types.AnyType())
        for field in kind.fields
        if not (getattr(field.type, "extra", None) or {}).get("internal")
    }
    required = [field.encode_name for field in kind.fields if field.required]

    def record(value: Any, keys: Keys, problems: list[Problem]) -> Any:
        if not isinstance(value, dict):
            example = ", ".join(f"{key}: ..." for key in (required or list(fields))[:2])
            raise _MisfitError(f"must be a mapping such as {{{example}}}, not {_seen(value)}")
        given = {}
        for key, item in value.items():
            if key not in fields:
                cure = _QUOTE_IT if " " in key.strip() and len(value) == 1 else None
                _note(
                    problems,
                    (*keys, key),
                    f"unknown key {key!r}; {cure or did_you_mean(key, fields)}",
                )
                continue
            name, shaper, takes_null = fields[key]
            # A blank inside a list's item is a slip: `contains:` must not become a judged question.
            slip = item == "" and keys and isinstance(keys[-1], int)
            if takes_null or slip or not is_null(item):
                given[name] = _attempt(shaper, item, (*keys, key), problems)
        for key in required:
            if fields[key][0] not in given:
                _note(problems, keys, f"`{dotted((*keys, key))}` is missing; add it")
                given[fields[key][0]] = None
        return kind.cls(**given)

    return record


_BUILDERS: dict[type, Callable[[Any], Shaper]] = {
    types.AnyType: lambda _: _anything,
    types.StrType: _text,
    types.IntType: _number,
    types.FloatType: _number,
    types.BoolType: lambda _: _choice((True, False)),
    types.LiteralType: lambda kind: _choice(kind.values),
    types.VarTupleType: _items,
    types.DictType: _mapping,
    types.UnionType: _either,
    types.StructType: _record,
}
