"""One call of a wrapped tool."""

from __future__ import annotations

from itertools import count

from sparring.trace.background import off_loop
from sparring.trace.scope import ToolRefusedError, hold_turn
from sparring.trace.values import describe, plain

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sparring.trace.signature import Signature

_ids = count()


class Call:
    """Keeps its turn open from entry to exit, and reports how the call ended."""

    result: Any = None

    def __init__(self, signature: Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self._signature = signature
        self._given = args, kwargs
        self._id = next(_ids)
        self._started = False

    def __enter__(self) -> Call:
        self._turn = hold_turn("tool", self._signature.name)
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        if self._turn is None:
            return
        if self._started:
            problem = None if error is None else describe(error)
            self._turn.link.send(
                {"op": "end", "id": self._id, "result": plain(self.result), "error": problem}
            )
        self._turn.release()

    def is_real(self) -> bool:
        """Whether to run the tool. If not, `result` has been set, or this raises."""
        if self._turn is None:
            return True
        message = {"id": self._id, "args": self._signature.arguments(*self._given)}
        if not self._turn.isolated:
            self._turn.link.send({"op": "call", "name": self._signature.name, **message})
            self._started = True
            return True
        try:
            ruling = self._turn.link.ask({"op": "ask", "tool": self._signature.spec, **message})
        except Exception as error:
            self._turn.lose("tool", self._signature.name)
            reason = f"the sandbox gave no answer ({describe(error)})"
            raise ToolRefusedError(f"{self._signature.name} was not run: {reason}") from None
        if ruling["source"] == "refused" or (ruling["error"] and not self._signature.takes_errors):
            raise ToolRefusedError(ruling["error"])
        self._started = bool(ruling["source"] == "real")
        if not self._started:
            self.result = self._signature.revive(ruling["result"])
        return self._started

    async def is_real_async(self) -> bool:
        if self._turn is not None and self._turn.isolated:
            return bool(await off_loop(self.is_real))
        return self.is_real()
