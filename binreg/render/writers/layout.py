"""Fitting a table to paper: the type size, what wraps, and whether it turns sideways, splits or breaks across pages.

Widths are in ems.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby
from math import ceil
from typing import NamedTuple

from binreg.render.table import Row, Table, with_depths
from binreg.render.writers.widths import aligned_widths, longest_word, width

TEXT_WIDTH, TEXT_HEIGHT = 455.0, 690.0  # in points, as in templates/report.tex; they fit A4 and letter paper
INDENT = 1.0
BARS_WIDTH = 4.5
TIGHT = 0.93  # of the usual distance between rows

_HEADING = 40.0  # points, left for a section's heading above a table
_EM = {10: 10.0, 9: 9.25, 8: 8.5}  # points per em: small sizes are cut wider
_LEAST_GAP, _GOOD_GAP, _MOST_GAP = 0.55, 1.0, 2.2
_LEAST_TABLE = 0.62, 0.85  # of the text's width, so that short and long notes beneath a narrow table stay readable
_NOTE_LINES = 6


class _Needs(NamedTuple):
    """Widths of the stub and then of each column."""

    least: list[float]
    wanted: list[float]  # at which little would wrap


@dataclass(frozen=True)
class TablePage:
    """A table, or some of its columns, as it is to be set."""

    table: Table
    size: int  # of the type, in points
    sideways: bool
    stub: float
    widths: tuple[float, ...]
    gap: float  # between columns
    lead: float = 0.0  # more space after the stub, to widen a narrow table
    is_tight: bool = False  # rows closer together, to stay on one page

    @property
    def width(self) -> float:
        """Of the whole table."""
        return self.stub + self.lead + sum(self.widths) + self.gap * len(self.widths)

    @property
    def is_long(self) -> bool:
        """Whether it must break across pages."""
        rows = sum(self._lines(*row) for section in self.table.sections for row in with_depths(section))
        lines = 2.5 + rows * (TIGHT if self.is_tight else 1)
        for headings in self.table.header():
            lines += 0.3 + max(_lines(h.text, self.spanned(h.start, h.span)) for h in headings)
        lines += (
            len(self.table.sections) + 0.9 * _lines(self.table.note, 1.1 * self.width) + _lines(self.table.title, 40)
        )
        return lines * self.size * 1.2 > (TEXT_WIDTH if self.sideways else TEXT_HEIGHT) - _HEADING

    def spanned(self, start: int, span: int) -> float:
        """The width of some neighbouring columns, with the gaps between them."""
        return sum(self.widths[start : start + span]) + self.gap * (span - 1)

    def label_width(self, row: Row) -> float:
        """The room for a row's label. That of a heading runs across the table."""
        return self.stub - _indent(row) if row.cells else self.width

    def _lines(self, row: Row, depth: int) -> float:
        wrapped = [_lines(c.text, self.spanned(index, c.span)) for index, c in row.spanning() if not c.is_aligned]
        lines = max([1, _lines(row.printed_label, self.label_width(row)) - depth, *wrapped])
        if row.kind != "under" and (depth > 0 or not row.cells):  # a gap follows it
            return lines + (0.07 if self.is_tight else 0.18)
        return lines


def _indent(row: Row) -> float:
    return INDENT if row.indented else 0.0


def _lines(text: str, room: float) -> int:
    return 1 if width(text) <= room + 0.01 else ceil(1.15 * width(text) / room)


def paginate(table: Table) -> list[TablePage]:
    """One page if the table can be made to fit, else as few parts as will."""
    needs = _needs(table)
    upright = [page for size in (10, 9) if (page := _fitted(table, needs, size, sideways=False, squeeze=size < 10))]
    if upright:
        tight = (_fitted(table, needs, size, sideways=False, squeeze=True) for size in (9, 8))
        tries = chain(upright, (replace(page, is_tight=True) for page in tight if page))
        return [next((page for page in tries if not page.is_long), upright[0])]
    sideways = (page for size in (10, 9, 8) if (page := _fitted(table, needs, size, sideways=True, squeeze=size < 10)))
    if page := next((page for page in sideways if not page.is_long), None):
        return [page]
    parts = [table.part(indices) for indices in _split(table, needs)]
    parts = [*(replace(part, notes=()) for part in parts[:-1]), parts[-1]]
    return [_fitted(part, _needs(part), 9, sideways=False, squeeze=True) or _forced(part) for part in parts]


def unbroken(table: Table) -> TablePage:
    """The whole table in one piece, whether or not it fits a page."""
    return _fitted(table, _needs(table), 10, sideways=False, squeeze=False) or _forced(table)


def _needs(table: Table) -> _Needs:
    labels = [(row.printed_label, _indent(row)) for row in table.rows if row.cells] + [(table.stub, 0.0)]
    widest = max(width(label) + indent for label, indent in labels)
    least = [max(min(widest, 10.0), *(longest_word(label) + indent for label, indent in labels))]
    wanted = [max(least[0], min(widest, 26.0))]
    for index in range(len(table.columns)):
        cells = table.column(index)
        texts = {cell.text for cell in cells if not cell.is_aligned}
        rigid = [*map(sum, aligned_widths(cells).values()), BARS_WIDTH if any(cell.bars for cell in cells) else 1.0]
        least.append(max(*rigid, *(max(longest_word(text), min(width(text), 8.0)) for text in texts), 0))
        wanted.append(max([least[-1], *(min(width(text), 18.0) for text in texts)]))
    for heading in (heading for headings in reversed(table.header()) for heading in headings):
        whole, members = width(heading.text), range(heading.start + 1, heading.start + heading.span + 1)
        for widths, need in (
            (least, min(whole, longest_word(heading.text))),
            (wanted, min(whole, 10 + 4 * heading.span)),
        ):
            short = need - sum(widths[index] for index in members) - _LEAST_GAP * (heading.span - 1)
            for index in members:
                widths[index] += max(short, 0) / heading.span
    return _Needs(least, list(map(max, least, wanted)))


def _fitted(table: Table, needs: _Needs, size: int, sideways: bool, squeeze: bool) -> TablePage | None:
    least, wanted = map(list, needs)
    room, gaps = 0.985 * (TEXT_HEIGHT if sideways else TEXT_WIDTH) / _EM[size], len(table.columns)
    if not squeeze:
        least[0] = max(least[0], min(wanted[0], 15.0))
    gap = _LEAST_GAP if squeeze else _GOOD_GAP
    if (spare := room - sum(least) - gap * gaps) < 0:
        return None
    asked = sum(wanted) - sum(least) + (_GOOD_GAP - gap) * gaps
    share = min(1.0, spare / asked) if asked else 1.0
    widths = [low + share * (high - low) for low, high in zip(least, wanted, strict=True)]
    gap = min(_MOST_GAP, (room - sum(widths)) / gaps)
    narrow, wide = (share * TEXT_WIDTH / _EM[size] for share in _LEAST_TABLE)
    lead = max(0.0, min(max(narrow, width(table.note) / _NOTE_LINES), wide) - sum(widths) - gap * gaps)
    return TablePage(table, size, sideways, widths[0], tuple(widths[1:]), gap, lead)


def _forced(table: Table) -> TablePage:
    """As narrow as it can be, though that is too wide: the writer has to shrink it."""
    stub, *widths = _needs(table).least
    return TablePage(table, 8, False, stub, tuple(widths), _LEAST_GAP)


def _split(table: Table, needs: _Needs) -> Iterator[list[int]]:
    """Runs of columns of about equal width that each fit upright. A model's own columns stay together if they can."""
    stub, *widths = needs.least
    room = 0.95 * TEXT_WIDTH / _EM[9] - max(stub, min(needs.wanted[0], 13.0))
    units: list[list[int]] = []
    for _, members in groupby(range(len(widths)), lambda index: table.columns[index][:-1]):
        unit = list(members)
        fits = sum(widths[index] + _GOOD_GAP for index in unit) <= room
        units += [unit] if fits else [[index] for index in unit]
    sizes = [sum(widths[index] + _LEAST_GAP for index in unit) for unit in units]
    even = sum(sizes) / ceil(sum(sizes) / max(room, 1))
    part: list[int] = []
    used = 0.0
    for unit, size in zip(units, sizes, strict=True):
        if part and (used + size > room or used + size / 2 > even * 1.1):
            yield part
            part, used = [], 0.0
        part, used = part + unit, used + size
    yield part
