"""Works out the sums that a model writes as "=100-30", since small models get them wrong."""

import ast
import operator
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

from sparring.domain.sentences import as_json
from sparring.llm.types import UnreadableError

_SUM = re.compile("=[-+*/(). 0-9]{1,200}")
_MEANT_AS_SUM = re.compile("=[-+(. ]*[0-9]")
_SUM_SCHEMA = {"type": "string", "pattern": f"^{_SUM.pattern}$"}
_OPERATORS: dict[type, Callable[..., Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def worked_out(value: Any, given: str) -> Any:
    """The value with a number for each sum. One that is quoted in `given` is data, and stays."""
    if isinstance(value, dict):
        return {key: worked_out(item, given) for key, item in value.items()}
    if isinstance(value, list):
        return [worked_out(item, given) for item in value]
    if not isinstance(value, str) or not _MEANT_AS_SUM.match(value) or as_json(value) in given:
        return value
    try:
        return _value_of(value)
    except (SyntaxError, ZeroDivisionError):
        raise UnreadableError(f"{value!r} cannot be worked out; write text plainly") from None


def expressions_in(args: Any) -> Iterator[tuple[str, float]]:
    """What a calculator is asked, with its value. The name tells a sum from a date or a phone."""
    for name, text in args.items() if isinstance(args, dict) else ():
        if name in ("expression", "expr", "formula"):
            with suppress(SyntaxError, ZeroDivisionError):
                yield text, _value_of(f"={text}")


def with_sums(schema: Any) -> Any:
    """The schema with sums for its numbers, for a small model that is held to it as it writes."""
    if isinstance(schema, list):
        return [*map(with_sums, schema)]
    if not isinstance(schema, dict):
        return schema
    if schema.get("type") in ("integer", "number") and schema.keys().isdisjoint(("enum", "const")):
        # Offered the choice, it would work out prices in its head. Integers are often mere ids.
        return _SUM_SCHEMA if schema["type"] == "number" else {"anyOf": [schema, _SUM_SCHEMA]}
    return {key: with_sums(value) for key, value in schema.items()}


def exactly(number: float | str) -> Fraction:
    """As it was written, so that 0.1 + 0.2 is 0.3."""
    return Fraction(str(number))


def as_number(number: Fraction) -> float:
    return int(number) if number.denominator == 1 else float(number)


def _value_of(written: str) -> float:
    if not _SUM.fullmatch(written):
        raise SyntaxError
    return as_number(_evaluate(ast.parse(written[1:].strip(), mode="eval").body))


def _evaluate(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(int() | float() as number):
            return exactly(number)
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_evaluate(left), _evaluate(right))
        case ast.UnaryOp(sign, operand):
            return _OPERATORS[type(sign)](_evaluate(operand))
    raise SyntaxError
