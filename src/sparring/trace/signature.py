"""What a function's signature and docstring say about it as a tool. Read only in a run."""

import inspect
import re
from collections.abc import Callable
from functools import cached_property
from types import SimpleNamespace
from typing import Any, get_type_hints

from sparring.trace.values import plain

# What a framework passes by itself is no argument of the model's, and often holds secrets.
_INJECTED = re.compile(
    r"\b(RunContext(Wrapper)?|ToolContext|ToolRuntime|RunnableConfig|Injected(State|Store|Tool\w+)"
    r"|(Async)?CallbackManagerForToolRun|BackgroundTasks|Depends"
    r"|(starlette|django|mcp|fastmcp)\.[\w.]*(Context|Request))\b"
)
_QUOTED = re.compile(
    r"""(?<=\[)(['"]).*?\1|(?<=, |\w=)(['"]).*?\2"""
)  # a Literal, or a description
_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class Signature:
    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self.function = function
        self.name = name
        self.is_async = inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(
            function
        )

    def arguments(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """A call's arguments by name. None when they do not fit the function."""
        try:
            bound = self._signature.bind_partial(*args, **kwargs).arguments
        except (TypeError, ValueError):
            return None
        named: dict[str, Any] = {}
        for name, parameter in self._parameters.items():
            if name in bound:
                named |= (
                    bound[name] if parameter.kind is parameter.VAR_KEYWORD else {name: bound[name]}
                )
        return plain(named)

    def revive(self, result: Any) -> Any:
        import json

        from sparring.trace.schemas import revive

        if self._returns is str and not isinstance(result, str):
            return json.dumps(result, ensure_ascii=False)
        return revive(result, self._returns)

    @cached_property
    def takes_errors(self) -> bool:
        """Whether its return type lets a fabricated failure come back as `{"error": ...}`."""
        output = self.spec["output"] or {}
        loose: tuple[object, ...] = ({}, {"type": "object"}, {"type": "string"})
        return any(option in loose for option in output.get("anyOf", [output]))

    @cached_property
    def spec(self) -> dict[str, Any]:
        from sparring.trace.schemas import SchemaWriter

        writer = SchemaWriter()
        return {
            "name": self.name,
            "description": inspect.getdoc(self._source) or "",
            "parameters": plain(self._parameters_schema()),
            "output": plain(writer.finish(writer.of(self._returns))) or None,
        }

    def _parameters_schema(self) -> dict[str, Any]:
        from sparring.trace.schemas import SchemaWriter

        writer = SchemaWriter()
        properties, required = {}, []
        for name, parameter in self._parameters.items():
            if parameter.kind in _BY_NAME or parameter.kind is parameter.POSITIONAL_ONLY:
                schema = writer.of(self._resolve(parameter.annotation))
                if parameter.default is None and "type" in schema:
                    schema = {"anyOf": [schema, {"type": "null"}]}
                properties[name] = schema
                if parameter.default is parameter.empty:
                    required.append(name)
        return writer.finish({"type": "object", "properties": properties, "required": required})

    @cached_property
    def _source(self) -> Any:
        return inspect.unwrap(getattr(self.function, "func", self.function))

    @cached_property
    def _signature(self) -> inspect.Signature:
        try:
            return inspect.signature(self.function)
        except ValueError:  # some built-in functions have none
            return inspect.signature(lambda *args, **kwargs: None)

    @cached_property
    def _parameters(self) -> dict[str, inspect.Parameter]:
        return {
            name: parameter
            for name, parameter in self._signature.parameters.items()
            if name not in ("self", "cls") and not self._is_injected(parameter)
        }

    @cached_property
    def _returns(self) -> Any:
        hint = self._signature.return_annotation
        return Any if hint is self._signature.empty else self._resolve(hint)

    def _resolve(self, hint: Any) -> Any:
        """One hint at a time, so that a name imported only for type checkers spoils no other."""
        try:
            holder = SimpleNamespace(__annotations__={"hint": hint})
            return get_type_hints(holder, self._source.__globals__, include_extras=True)["hint"]
        except Exception:
            return Any

    def _is_injected(self, parameter: inspect.Parameter) -> bool:
        hint = self._resolve(parameter.annotation)
        written = parameter.annotation if hint is Any else hint
        return bool(_INJECTED.search(_QUOTED.sub("", f"{written} {type(parameter.default)}")))
