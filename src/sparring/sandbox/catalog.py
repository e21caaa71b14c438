"""Collects tools from the config, Python functions, a tool file and MCP servers."""

from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from functools import partial
from pathlib import Path

import aiohttp
from msgspec.structs import replace
from yarl import URL

from sparring.domain.config.assistant import AssistantConfig, ToolConfig, ToolSet
from sparring.domain.errors import SetupError
from sparring.domain.ports import ToolSpec
from sparring.sandbox.mcp_client import connect
from sparring.sandbox.schemas import BadSchemaError, Schema, check_schema
from sparring.sandbox.tool import Tool, post_to_url, run_function
from sparring.sandbox.tool_file import read_tool_file
from sparring.support.functions import load_function
from sparring.support.http import url_problem
from sparring.trace.signature import Signature


async def gather_tools(
    config: ToolSet, root: Path, http: aiohttp.ClientSession, stack: AsyncExitStack
) -> list[Tool]:
    """Raises `SetupError`, with every problem."""
    catalog = _Catalog("app.assistant" if isinstance(config, AssistantConfig) else "app")
    if config.tools_file:
        with catalog.reading("tools_file"):
            for spec in read_tool_file(root / config.tools_file):
                catalog.add(Tool(spec))
    for at, server in enumerate(config.mcp):
        with catalog.reading(f"mcp.{at}"):
            for tool in await stack.enter_async_context(connect(server, root)):
                catalog.add(tool)
    for at, entry in enumerate(config.tools):
        with catalog.reading(f"tools.{at}"):
            catalog.add(_configured(entry, catalog.take_imported(entry.name), root, http))
    if catalog.problems:
        raise SetupError(*catalog.problems)
    return list(catalog.tools.values())


class _Catalog:
    def __init__(self, section: str) -> None:
        self.tools: dict[str, Tool] = {}
        self.problems: list[str] = []
        self._section = section
        self._key = ""
        self._origins: dict[str, str] = {}

    @contextmanager
    def reading(self, key: str) -> Iterator[None]:
        self._key = key
        try:
            yield
        except SetupError as error:
            for problem in error.problems:
                self._complain(problem)

    def add(self, tool: Tool) -> None:
        name = tool.spec.name
        if origin := self._origins.get(name):
            self._complain(f"the tool {name!r} is already in `{origin}`; rename or remove one")
        for field, schema in (("parameters", tool.spec.parameters), ("output", tool.spec.output)):
            try:
                check_schema(schema)
            except BadSchemaError as error:
                self._complain(f"`{field}` of {name!r} is not a usable JSON Schema: {error}")
        if tool.spec.parameters and not _takes_an_object(tool.spec.parameters):
            self._complain(
                f"`parameters` of {name!r} must describe an object; "
                "write {type: object, properties: {NAME: {type: string}}}"
            )
        self.tools[name], self._origins[name] = tool, self._key

    def take_imported(self, name: str) -> Tool | None:
        """A tool of the file or of a server, for an entry of `tools` to add to."""
        if self._origins.get(name, "tools.").startswith("tools."):
            return None
        del self._origins[name]
        return self.tools[name]

    def _complain(self, problem: str) -> None:
        self.problems.append(f"{self._section}.{self._key}: {problem}")


def _takes_an_object(parameters: Schema) -> bool:
    """A bare `{id: {type: string}}` is a valid schema too, but one that checks nothing."""
    if "type" in parameters:
        return bool(parameters["type"] == "object")
    return not parameters.keys().isdisjoint(("properties", "$ref", "anyOf", "oneOf", "allOf"))


def _configured(
    entry: ToolConfig, imported: Tool | None, root: Path, http: aiohttp.ClientSession
) -> Tool:
    """What the entry says wins over what was imported, and that over a function's signature."""
    tool = imported or Tool(ToolSpec(entry.name))
    if entry.python and entry.url:
        raise SetupError(f"{entry.name!r} has both `python` and `url`; keep one")
    if entry.python:
        function = load_function(entry.python, root)
        spec = _over(tool.spec, ToolSpec(**Signature(function, entry.name).spec))
        tool = Tool(spec, partial(run_function, function), entry.timeout)
    elif entry.url:
        if problem := url_problem(entry.url):
            raise SetupError(f"`url` of {entry.name!r}: {problem}")
        send = partial(post_to_url, http, URL(entry.url), entry.headers)
        tool = Tool(tool.spec, send, entry.timeout)
    return replace(tool, spec=_over(entry, tool.spec))


def _over(top: ToolSpec | ToolConfig, under: ToolSpec) -> ToolSpec:
    return ToolSpec(
        top.name,
        top.description or under.description,
        under.parameters if top.parameters is None else top.parameters,
        under.output if top.output is None else top.output,
    )
