"""A table that knows no format. Its texts are styled text; each writer escapes them once."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

# `point` lines up a column's decimal points, and `pair` the middle of `12 (3.4%)`, `[0.1, 0.2]` or `12/345`.
Alignment = Literal["center", "point", "pair"]
_UP_TO_POINT = re.compile(r"\D*\d[\d,]*")


@dataclass(frozen=True, slots=True)
class Cell:
    """One entry of a column."""

    text: str = ""
    align: Alignment = "center"
    value: float | None = None  # the one number that `text` rounds, for spreadsheets
    bars: tuple[float, ...] = ()  # a small histogram, the tallest bar being 1

    @property
    def is_aligned(self) -> bool:
        """Whether it lines up with its column, rather than being centred."""
        return self.align in ("point", "pair")

    def halves(self) -> tuple[str, str]:
        """The text on either side of the place where it lines up with its column."""
        if self.align == "pair":
            end = len(re.split("[ /]", self.text)[0])
        elif found := _UP_TO_POINT.match(self.text):
            end = found.end()
        else:
            end = len(self.text)
        return self.text[:end], self.text[end:]


EMPTY = Cell()


@dataclass(frozen=True, slots=True)
class Row:
    """A line of the table, with its label in the stub."""

    label: str
    cells: tuple[Cell, ...] = ()  # none in a heading
    # An `under` row, such as standard errors, belongs to the row above; its label is not printed.
    kind: Literal["plain", "under", "heading", "panel"] = "plain"
    indented: bool = False

    @property
    def printed_label(self) -> str:
        """Empty for an `under` row."""
        return "" if self.kind == "under" else self.label


@dataclass(frozen=True)
class ColumnHeading:
    """A heading over `span` columns, from the column `start`."""

    text: str
    start: int
    span: int
    ruled: bool


@dataclass(frozen=True)
class Table:
    """A numbered table with its title and notes."""

    title: str
    # Each column's headings from the top down. Neighbours that agree down to some level share the heading there.
    columns: tuple[tuple[str, ...], ...]
    sections: tuple[tuple[Row, ...], ...]  # with a rule between them
    notes: tuple[str, ...] = ()
    stub: str = ""  # the heading over the rows' labels
    spanners: int = 0  # how many top levels of headings are ruled even over a single column
    name: str = ""
    number: int | str = 1  # `A1` in an appendix

    @property
    def rows(self) -> Iterator[Row]:
        """The rows of all sections."""
        return (row for section in self.sections for row in section)

    @property
    def note(self) -> str:
        """The notes as one paragraph."""
        return " ".join(self.notes)

    def column(self, index: int) -> list[Cell]:
        """A column's cells from the top down."""
        return [row.cells[index] for row in self.rows if row.cells]

    def header(self) -> list[list[ColumnHeading]]:
        """The rows of headings from the top down, with neighbours that agree merged."""
        depth = len(self.columns[0])
        return [list(self._headings(level, depth)) for level in range(depth)]

    def _headings(self, level: int, depth: int) -> Iterator[ColumnHeading]:
        def identity(index: int) -> object:
            return index if level == depth - 1 else self.columns[index][: level + 1]

        for _, members in groupby(range(len(self.columns)), identity):
            indices = list(members)
            text = self.columns[indices[0]][level]
            branches = len({self.columns[index][level + 1 : level + 2] for index in indices}) > 1
            yield ColumnHeading(text, indices[0], len(indices), bool(text) and (level < self.spanners or branches))

    def part(self, indices: Sequence[int]) -> Table:
        """Some of the columns, without the rows that are empty in them."""
        sections = []
        for section in self.sections:
            rows = [replace(row, cells=tuple(row.cells[i] for i in indices)) if row.cells else row for row in section]
            sections.append(tuple(_without_empty(rows)))
        columns = tuple(self.columns[index] for index in indices)
        return replace(self, columns=columns, sections=tuple(filter(None, sections)))


def _without_empty(rows: Sequence[Row]) -> list[Row]:
    kept: list[Row] = []
    for row in reversed(rows):
        heads_some = bool(kept) and (row.kind == "panel" or (kept[-1].indented and not row.indented))
        if heads_some or any(cell.text or cell.bars for cell in row.cells):
            kept.append(row)
    return kept[::-1]


def with_depths(section: Sequence[Row]) -> list[tuple[Row, int]]:
    """Each row, with the number of `under` rows beneath it: room that its label can wrap into."""
    found, depth = [], 0
    for row in reversed(section):
        found.append((row, depth))
        depth = depth + 1 if row.kind == "under" else 0
    return found[::-1]


def number_cell(text: str, value: float | None = None) -> Cell:
    """Lined up at its decimal point, unless it has no digits."""
    has_digits = any(character.isdigit() for character in text)
    return Cell(text, "point", value) if has_digits else Cell(text)
