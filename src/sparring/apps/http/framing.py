"""Cutting a stream into events, in time linear in its length wherever the reads fall."""


class Framer:
    """Lines, ended by CRLF, LF or CR and by nothing else."""

    _end = b"\n"

    def __init__(self) -> None:
        self._pending = bytearray()
        self._after_cr = False

    def feed(self, chunk: bytes) -> list[bytes]:
        """The events that this chunk completes."""
        return [line for line in self._blocks(chunk) if line.strip()]

    def finish(self) -> list[bytes]:
        """The events that the stream's end completes."""
        return self.feed(b"\n")

    @property
    def unfinished(self) -> bool:
        return False

    def _blocks(self, chunk: bytes) -> list[bytes]:
        if self._after_cr and chunk:
            self._after_cr, chunk = False, chunk.removeprefix(b"\n")
        if b"\r" in chunk:
            self._after_cr = chunk.endswith(b"\r")
            # Unlike str's, this splits at the three line ends alone.
            ending = b"\n" if chunk.endswith((b"\r", b"\n")) else b""
            chunk = b"\n".join(chunk.splitlines()) + ending
        if pending := self._pending:
            searched = len(pending) - 1
            pending += chunk
            if pending.find(self._end, searched) < 0:
                return []
            chunk = bytes(pending)
        blocks = chunk.split(self._end)
        pending[:] = blocks.pop()
        return blocks


class ServerSentEvents(Framer):
    """The data of each event, as WHATWG HTML 9.2.6 reads it."""

    _end = b"\n\n"

    def feed(self, chunk: bytes) -> list[bytes]:
        events = []
        for block in self._blocks(chunk):
            head, _, last = block.rpartition(b"\n")
            if last[:6] == b"data: " and (not head or head.find(b"data") < 0):
                data = last[6:]
            else:
                data = field(block, b"data")
            if data:
                events.append(data)
        return events

    def finish(self) -> list[bytes]:
        return []

    @property
    def unfinished(self) -> bool:
        """Whether the stream stopped within an event that carries something."""
        rest = bytes(self._pending).strip()
        return bool(rest) and not rest.startswith(b":") and field(rest, b"data") != b"[DONE]"


class EventBlocks(ServerSentEvents):
    """Each event with all of its fields, for `field` to read."""

    def feed(self, chunk: bytes) -> list[bytes]:
        return self._blocks(chunk)


def field(block: bytes, name: bytes) -> bytes:
    """An event's lines of this name, joined."""
    values = []
    for line in block.split(b"\n"):
        key, _, value = line.partition(b":")
        if key == name:
            values.append(value.removeprefix(b" "))
    return b"\n".join(values)
