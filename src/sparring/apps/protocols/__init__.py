"""The wire formats that apps speak. A new one is a file here and a line in the table."""

from importlib import import_module

from sparring.apps.protocols.base import Protocol

_TABLE = {
    None: "plain.Plain",
    "sse": "own_stream.OwnStream",
    "openai": "openai_chat.OpenAiChat",
    "responses": "responses.Responses",
    "anthropic": "anthropic.Anthropic",
    "vercel": "vercel.Vercel",
    "ag-ui": "ag_ui.AgUi",
    "a2a": "a2a.A2a",
}

NAMES = tuple(filter(None, _TABLE))


def protocol_named(name: str | None) -> type[Protocol]:
    """The class for `app.protocol`, imported on first use."""
    module, _, attribute = _TABLE[name].partition(".")
    found: type[Protocol] = getattr(import_module(f"{__name__}.{module}"), attribute)
    return found
