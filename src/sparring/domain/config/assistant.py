"""The keys of `app.assistant`: an assistant that Sparring hosts."""

from typing import Annotated, Any

from msgspec import Meta

from sparring.domain.base import Settings, Text, doc
from sparring.domain.config.model import EMBEDDED, ModelRef

Timeout = Annotated[float, Meta(gt=0), doc("Seconds to wait for a real call.")]


class PagePrompt(Settings, frozen=True, kw_only=True):
    url: Annotated[Text, doc("The simulation's `page`, with `*` for any text.")]
    prompt: Annotated[Text, doc("Added to the prompt on such a page.")]


class ToolConfig(Settings, frozen=True, kw_only=True):
    name: Annotated[Text, doc("The tool's name.")]
    description: Annotated[str, doc("What it does.")] = ""
    parameters: Annotated[dict[str, Any] | None, doc("The JSON Schema of its arguments.")] = None
    output: Annotated[dict[str, Any] | None, doc("The JSON Schema of its result.")] = None
    python: Annotated[Text | None, doc("Its real side, as module:function.")] = None
    url: Annotated[Text | None, doc("Its real side, as an address to POST arguments to.")] = None
    headers: Annotated[dict[str, str], doc("Sent to `url`.")] = {}
    timeout: Timeout = 60


class McpServerConfig(Settings, frozen=True, kw_only=True):
    url: Annotated[Text | None, doc("A streamable HTTP server.")] = None
    headers: Annotated[dict[str, str], doc("Sent to `url`.")] = {}
    command: Annotated[Text | None, doc("A stdio server's program.")] = None
    args: Annotated[tuple[str, ...], doc("The program's arguments.")] = ()
    env: Annotated[dict[str, str], doc("The program's extra environment.")] = {}
    timeout: Timeout = 60


class ToolSet(Settings, frozen=True, kw_only=True):
    """The tools of a hosted assistant, or those that `{{mcp_url}}` serves to an app."""

    tools: Annotated[tuple[ToolConfig, ...], doc("Tools for the sandbox to offer.")] = ()
    tools_file: Annotated[Text | None, doc("A JSON file of OpenAI tool schemas.")] = None
    mcp: Annotated[tuple[McpServerConfig, ...], doc("MCP servers whose tools it offers.")] = ()


class AssistantConfig(ToolSet, frozen=True, kw_only=True):
    """An assistant that Sparring hosts, with fabricated tools."""

    model: Annotated[ModelRef, doc("The assistant's model.")] = EMBEDDED
    prompt: Annotated[str, doc("Its system prompt.")] = ""
    prompt_file: Annotated[Text | None, doc("A file that holds the system prompt.")] = None
    pages: Annotated[tuple[PagePrompt, ...], doc("Page prompts; the first match is added.")] = ()
    max_tool_rounds: Annotated[int, Meta(ge=1), doc("The most tool rounds in one turn.")] = 10
