"""One end of a two-way stream of lines, over packets that may be lost, repeated or late."""

from sparring.domain.base import Value

PACKET_BYTES = 500_000  # Temporal warns from 512 KiB, and refuses 2 MiB


class Packet(Value, frozen=True):
    """A stretch of its sender's stream, and a receipt for the other end's."""

    start: int
    data: bytes
    heard: int


class Stream:
    """Its counts are of bytes since the start."""

    def __init__(self, packet_bytes: int = PACKET_BYTES) -> None:
        self.written = self.offered = self.confirmed = self.heard = 0
        self._packet_bytes = packet_bytes
        self._unconfirmed, self._unread = bytearray(), bytearray()

    def write(self, line: bytes) -> None:
        self._unconfirmed += line + b"\n"
        self.written += len(line) + 1

    def packet(self) -> Packet:
        """It starts with the first byte that has no receipt."""
        data = bytes(self._unconfirmed[: self._packet_bytes])
        self.offered = self.confirmed + len(data)
        return Packet(self.confirmed, data, self.heard)

    def take(self, packet: Packet) -> list[bytearray]:
        """The lines that it completes."""
        if packet.heard > self.confirmed:
            del self._unconfirmed[: packet.heard - self.confirmed]
            self.confirmed = packet.heard
        new = packet.data[self.heard - packet.start :]
        self.heard += len(new)
        self._unread += new
        if b"\n" not in new:
            return []
        *lines, self._unread = self._unread.split(b"\n")
        return lines
