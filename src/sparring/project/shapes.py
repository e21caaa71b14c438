"""Give plain values the types that `domain` declares, and list every way in which they do not fit.

msgspec's own conversion stops at the first mistake, and would not keep `no` or `1042` as typed.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from msgspec import inspect as types

from sparring.domain.errors import did_you_mean
from sparring.project import leaves
from sparring.project.leaves import MisfitError
from sparring.project.trees import Keys, Problem, dotted, is_null, too_many_items

T = TypeVar("T")
Shaper = Callable[[Any, Keys, list[Problem]], Any]
"""Gives the typed value at these keys, or None after adding to the problems."""
_MOST_PROBLEMS = 500


class _TooManyError(Exception):
    pass


def shape(kind: type[T], tree: Any, problems: list[Problem]) -> T:
    """The typed value. Where `problems` has grown, parts of it are defaults or None."""
    try:
        return cast(T, _shaper_of(cast(type, kind))(tree, (), problems))
    except _TooManyError:
        problems.insert(0, ((), f"it has over {_MOST_PROBLEMS} problems; is it the right file?"))
        return cast(T, None)


def untyped(tree: Any) -> Any:
    """A tree as the JSON values that it spells."""
    return leaves.free_json(tree)


@cache
def _shaper_of(kind: type) -> Shaper:
    return _shaper(types.type_info(kind))


def _bare(kind: Any) -> Any:
    return _bare(kind.type) if isinstance(kind, types.Metadata) else kind


def _shaper(kind: Any) -> Shaper:
    kind = _bare(kind)
    return _BUILDERS[type(kind)](kind)


def _note(problems: list[Problem], keys: Keys, message: str) -> None:
    if len(problems) >= _MOST_PROBLEMS:
        raise _TooManyError
    problems.append((keys, message))


def _misfit(problems: list[Problem], keys: Keys, how: MisfitError | str) -> None:
    _note(problems, keys, f"`{dotted(keys)}` {how}" if keys else f"the file {how}")


def _leaf(read: leaves.Reader) -> Shaper:
    def leaf(value: Any, keys: Keys, problems: list[Problem]) -> Any:
        try:
            return read(value)
        except MisfitError as misfit:
            return _misfit(problems, keys, misfit)

    return leaf


def _anything(value: Any, keys: Keys, problems: list[Problem]) -> Any:
    try:
        return leaves.free_json(value, len(keys))
    except MisfitError as misfit:
        return _misfit(problems, keys, misfit)


def _items(kind: types.VarTupleType) -> Shaper:
    shaper = _shaper(kind.item_type)

    def items(value: Any, keys: Keys, problems: list[Problem]) -> Any:
        listed = value if isinstance(value, (list, tuple)) else [value]
        if kind.max_length and len(listed) > kind.max_length:
            return _misfit(problems, keys, too_many_items(kind.max_length))
        if kind.min_length and not listed:
            return _misfit(problems, keys, "is empty; list at least one")
        return tuple([shaper(item, (*keys, at), problems) for at, item in enumerate(listed)])

    return items


def _mapping(kind: types.DictType) -> Shaper:
    name, shaper = _leaf(leaves.any_text), _shaper(kind.value_type)

    def mapping(value: Any, keys: Keys, problems: list[Problem]) -> Any:
        if not isinstance(value, dict):
            wanted = "a mapping of names to values"
            return _misfit(problems, keys, MisfitError.must_be(wanted, value))
        return {
            name(key, keys, problems): shaper(item, (*keys, key), problems)
            for key, item in value.items()
        }

    return mapping


def _either(kind: types.UnionType) -> Shaper:
    members = [m for m in map(_bare, kind.types) if not isinstance(m, types.NoneType)]
    shapers = {type(member): _shaper(member) for member in members}
    first = next(iter(shapers.values()))

    def either(value: Any, keys: Keys, problems: list[Problem]) -> Any:
        fitting = (shapers[member] for member in _kinds_for(value) if member in shapers)
        return next(fitting, first)(value, keys, problems)

    return first if len(members) == 1 else either


def _kinds_for(value: Any) -> tuple[type, ...]:
    """The members of a union that could take this value, best first."""
    if isinstance(value, dict):
        return types.StructType, types.DictType
    if isinstance(value, list | tuple):
        return (types.VarTupleType,)
    if leaves.spelt(value).lower() in ("true", "false", "yes", "no"):
        return types.LiteralType, types.BoolType, types.StrType
    return (types.StrType,)


def _record(kind: types.StructType) -> Shaper:
    fields = {
        field.encode_name: (field.name, _shaper(field.type))
        for field in kind.fields
        if not (getattr(field.type, "extra", None) or {}).get("internal")
    }
    required = {field.name: field.encode_name for field in kind.fields if field.required}
    example = ", ".join(f"{key}: ..." for key in [*(required.values() or fields)][:2])

    def record(value: Any, keys: Keys, problems: list[Problem]) -> Any:
        if not isinstance(value, dict):
            wanted = f"a mapping such as {{{example}}}"
            return _misfit(problems, keys, MisfitError.must_be(wanted, value))
        given = {}
        for key, item in value.items():
            if key not in fields:
                is_prose = " " in key.strip() and len(value) == 1
                cure = leaves.QUOTE_IT if is_prose else did_you_mean(key, fields)
                _note(problems, (*keys, key), f"unknown key {key!r}; {cure}")
                continue
            name, shaper = fields[key]
            if not is_null(item) or shaper is _anything or _is_a_slip(item, keys):
                given[name] = shaper(item, (*keys, key), problems)
        for name, key in required.items():
            if name not in given:
                _note(problems, keys, f"`{dotted((*keys, key))}` is missing; add it")
                given[name] = None
        return kind.cls(**given)

    return record


def _is_a_slip(item: Any, keys: Keys) -> bool:
    """A blank inside a list's item is one: `contains:` must not become a judged question."""
    return item == "" and bool(keys) and isinstance(keys[-1], int)


_BUILDERS: dict[type, Callable[[Any], Shaper]] = {
    types.AnyType: lambda _: _anything,
    types.StrType: lambda kind: _leaf(leaves.filled_text if kind.min_length else leaves.any_text),
    types.IntType: lambda kind: _leaf(leaves.number_reader(kind)),
    types.FloatType: lambda kind: _leaf(leaves.number_reader(kind)),
    types.BoolType: lambda _: _leaf(leaves.choice_reader((True, False))),
    types.LiteralType: lambda kind: _leaf(leaves.choice_reader(kind.values)),
    types.VarTupleType: _items,
    types.DictType: _mapping,
    types.UnionType: _either,
    types.StructType: _record,
}
