"""The recorder that runs inside the user's app. Outside a run it does nothing.

Standard library only, and whatever only a run needs is imported when the first ticket comes.
"""

from sparring.trace.hooks import record
from sparring.trace.marks import failed, read, wrote
from sparring.trace.scope import ToolRefusedError
from sparring.trace.wrapping import tool, tools

__all__ = ["ToolRefusedError", "failed", "read", "record", "tool", "tools", "wrote"]
