"""Which tokens the model has already read, and in which slots their keys and values are kept."""

from collections import OrderedDict
from collections.abc import Sequence

_ROOT = -1


class Prefixes:
    """A tree of tokens in a fixed number of slots. The least recently used leaf makes room."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._slots: OrderedDict[tuple[int, int], int] = OrderedDict()

    def find(self, tokens: Sequence[int]) -> list[int]:
        """The slots of the longest known prefix."""
        slots, parent = [], _ROOT
        for token in tokens:
            if (slot := self._slots.get((parent, token))) is None:
                break
            slots.append(parent := slot)
        return slots

    def add(self, tokens: Sequence[int]) -> list[int]:
        """A slot for each token. The caller fills those that `find` did not give."""
        slots = self.find(tokens)
        self._touch(tokens, slots)
        for token in tokens[len(slots) :]:
            full = len(self._slots) == self.capacity
            slot = self._slots.popitem(last=False)[1] if full else len(self._slots)
            self._slots[slots[-1] if slots else _ROOT, token] = slot
            slots.append(slot)
        self._touch(tokens, slots)
        return slots

    def clear(self) -> None:
        self._slots.clear()

    def _touch(self, tokens: Sequence[int], slots: list[int]) -> None:
        # From leaf to root, so that a token is never dropped before those that follow it.
        for index in reversed(range(len(slots))):
            self._slots.move_to_end((slots[index - 1] if index else _ROOT, tokens[index]))
