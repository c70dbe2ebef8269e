"""A table as Typst code, with booktabs' rules, at the widths that `layout` gives it."""

from __future__ import annotations

from collections.abc import Iterator

from binreg.render.table import Cell, Row, with_depths
from binreg.render.text import NO_BREAK
from binreg.render.writers.layout import BARS_WIDTH, INDENT, TablePage
from binreg.render.writers.typst.code import array, call, ems
from binreg.render.writers.typst.text import content
from binreg.render.writers.widths import aligned_widths


def tabular(page: TablePage) -> str:
    """The rows and rules alone. It awaits the words that it shows where it breaks across pages."""
    table = page.table
    aligned = [aligned_widths(table.column(index)) for index in range(len(table.columns))]
    body = []
    for section in table.sections:
        rows = with_depths(section)
        body.append(array(_row(page, row, depth, aligned) for row, depth in rows))
    return call(
        "tabular.with",
        widths=array(map(ems, (page.stub + page.lead, *page.widths))),
        gap=ems(page.gap),
        tight=page.is_tight,
        stub=content(table.stub),
        head=array(_head(page)),
        sections=array(body),
    )


def _head(page: TablePage) -> Iterator[str]:
    for headings in page.table.header():
        yield array(call("", body=content(own.text), span=own.span, ruled=own.ruled) for own in headings)


def _row(page: TablePage, row: Row, depth: int, aligned: list[dict[str, tuple[float, float]]]) -> str:
    cells = (array([str(cell.span), _cell(cell, page.widths[at], aligned[at])]) for at, cell in row.spanning())
    return "\n" + call(
        "",
        label=None if row.kind == "under" else content(row.label),
        indent=ems(INDENT * row.indented),
        depth=depth,
        cells=array(cells),
    )


def _cell(cell: Cell, room: float, widths: dict[str, tuple[float, float]]) -> str:
    """Content, or for a cell that lines up, the room to the right of the line and its two halves."""
    if cell.bars:
        return call("bars", ems(BARS_WIDTH), array(f"{bar:.3f}" for bar in cell.bars))
    if cell.span > 1 or not cell.is_aligned:
        return content(cell.text)
    halves = (content(half.replace(" ", NO_BREAK)) for half in cell.halves())
    left, right = widths[cell.align]
    return array([ems(right + (room - left - right) / 2), *halves])
