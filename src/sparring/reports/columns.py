"""Plain columns, which stay readable in a log and by `grep`."""

from collections.abc import Sequence

from sparring.domain.wording import one_line


def columns(rows: Sequence[Sequence[str]]) -> str:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
