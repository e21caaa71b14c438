"""Prompts are text files beside the code that uses them."""

import sys
from functools import cache
from pathlib import Path


@cache
def prompt_text(package: str | None, name: str) -> str:
    """Call it with `__package__`."""
    folder = Path(sys.modules[package or ""].__path__[0])
    return (folder / name).read_text(encoding="utf-8").strip()
