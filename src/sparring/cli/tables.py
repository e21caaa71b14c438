"""Plain columns, which stay readable in a log and by `grep`."""

from collections.abc import Sequence

import click

from sparring.domain.wording import one_line


def print_table(headings: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    cells = [list(headings), *([one_line(cell, 100) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    click.echo("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))
