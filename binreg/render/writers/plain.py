"""A table as plain text, Markdown and CSV."""

from __future__ import annotations

import csv
import io
import re
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from binreg.render.document import caption_label
from binreg.render.maths import checked
from binreg.render.numbers import MINUS
from binreg.render.table import Cell, Row, Table
from binreg.render.text import NO_BREAK, Span, plain, spans
from binreg.render.wording import say
from binreg.render.writers.base import Writer

_GAP = 3
_BLOCKS = "▁▂▃▄▅▆▇█"
_MARKS = {"italic": ("*", "*"), "bold": ("**", "**"), "sup": ("<sup>", "</sup>"), "sub": ("<sub>", "</sub>")}


class TextWriter(Writer):
    """Tables in columns of characters."""

    def table(self, table: Table) -> bytes:
        return text(table).encode()


class MarkdownWriter(Writer):
    """Tables as pipe tables."""

    def table(self, table: Table) -> bytes:
        return markdown(table).encode()


class CsvWriter(Writer):
    """Tables for other programs."""

    def table(self, table: Table) -> bytes:
        return comma_separated(table).encode("utf-8-sig")  # Excel needs the mark to read UTF-8


def cell_text(cell: Cell) -> str:
    """A histogram becomes a row of block characters."""
    return "".join(_BLOCKS[round(bar * (len(_BLOCKS) - 1))] for bar in cell.bars) or cell.text


def text(table: Table) -> str:
    """The table in a fixed-width font, with its decimal points lined up."""
    header = table.header()
    labelled = [row for row in table.rows if row.cells]
    columns = [_lined_up(table.column(index)) for index in range(len(table.columns))]
    stub = max(_length(plain(table.stub)), *(_length(_label(row)) for row in labelled), 0)
    widths = [max(map(_length, column), default=0) for column in columns]

    def room(start: int, span: int) -> int:
        return sum(widths[start : start + span]) + _GAP * (span - 1)

    for heading in (heading for headings in reversed(header) for heading in headings):
        for extra in range(_length(plain(heading.text)) - room(heading.start, heading.span)):
            widths[heading.start + extra % heading.span] += 1

    def line(label: str, cells: Iterable[tuple[str, int]]) -> str:
        sized = (_padded(" " * ((size - _length(cell)) // 2) + cell, size) for cell, size in cells)
        return (" " * _GAP).join([_padded(label, stub), *sized]).rstrip()

    total = stub + _GAP + room(0, len(widths))
    lines = [plain(f"{caption_label('table', table.number)} {table.title}").rstrip(), "=" * total]
    for headings in header:
        label = plain(table.stub) if headings is header[-1] else ""
        lines.append(line(label, [(plain(h.text), room(h.start, h.span)) for h in headings]))
        if any(heading.ruled for heading in headings):
            rules = [("-" if h.ruled else " ") * room(h.start, h.span) for h in headings]
            lines.append(line("", [(rule, len(rule)) for rule in rules]))
    cells = zip(*columns, strict=True)
    for section in table.sections:
        lines.append("-" * total)
        for row in section:
            texts = next(cells) if row.cells else ()
            lines.append(line(_label(row), [(texts[index], room(index, cell.span)) for index, cell in row.spanning()]))
    note = plain(f"{say('exhibits.notes')} {table.note}") if table.notes else ""
    notes = textwrap.wrap(note, max(total, 60), break_long_words=False)
    return "\n".join([*lines, "=" * total, *notes, ""]).replace(NO_BREAK, " ")


def _label(row: Row) -> str:
    return ("  " if row.indented else "") + plain(row.printed_label)


def _length(text: str) -> int:
    """In a terminal's columns."""
    if text.isascii():
        return len(text)
    spacing = [character for character in text if not unicodedata.combining(character)]
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)


def _padded(text: str, size: int) -> str:
    return text + " " * (size - _length(text))


def _lined_up(cells: Sequence[Cell]) -> list[str]:
    halves = [tuple(map(plain, cell.halves())) if cell.is_aligned else ("", "") for cell in cells]
    left, right = Counter[str](), Counter[str]()
    for cell, (before, after) in zip(cells, halves, strict=True):
        left[cell.align] = max(left[cell.align], _length(before))
        right[cell.align] = max(right[cell.align], _length(after))
    return [
        before.rjust(left[c.align]) + _padded(after, right[c.align]) if c.is_aligned else plain(cell_text(c))
        for c, (before, after) in zip(cells, halves, strict=True)
    ]


def _flat_headings(table: Table) -> list[str]:
    """One heading for each column, for formats with a single row of them."""
    levels = range(len(table.columns[0]))
    telling = [k for k in levels if k >= table.spanners or len({column[k] for column in table.columns}) > 1]
    return [" ".join(filter(None, (column[k] for k in telling))) for column in table.columns]


def markdown(table: Table) -> str:
    """A pipe table, which has one row of headings and no rules."""
    grid = [[_markdown(table.stub), *map(_markdown, _flat_headings(table))]]
    for row in table.rows:
        cells = [_markdown(cell_text(cell)) for cell in row.cells] or [""] * len(table.columns)
        indent = "&emsp;" if row.indented and row.kind != "under" else ""
        grid.append([indent + _markdown(row.printed_label), *cells])
    widths = [max(3, *map(_length, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, [":" + "-" * (widths[0] - 1), *(":" + "-" * (size - 2) + ":" for size in widths[1:])])
    lines = ["| " + " | ".join(map(_padded, cells, widths)) + " |" for cells in grid]
    notes = ["", f"*{_markdown(say('exhibits.notes'))}* {_markdown(table.note)}"] if table.notes else []
    caption = f"**{_markdown(caption_label('table', table.number))}** {_markdown(table.title)}"
    return "\n".join([caption.rstrip(" "), "", *lines, *notes, ""])


def _markdown(text: str) -> str:
    return "".join(map(_markdown_span, spans(text)))


def _markdown_span(span: Span) -> str:
    if "maths" in span.styles:
        source = checked(span.text).strip()
        return "$" + source.replace(r"\|", r"\Vert ").replace("|", r"\vert ").replace("<", r"\lt ").strip() + "$"
    result = re.sub(r"[\\`*_<>|~^$&]|\](?=[(\[:])", r"\\\g<0>", span.text)
    for style in reversed(span.styles):
        result = result.join(_MARKS[style])
    return result


def inert(text: str) -> str:
    """Text for a CSV file: what a spreadsheet would run as a formula gets the apostrophe that keeps it text."""
    if re.fullmatch(r"-[0-9.]+\|-?[0-9.]+", text):  # a cutpoint between negative codes, which can call nothing
        return text
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def comma_separated(table: Table) -> str:
    """For other programs: numbers at full precision, and every row with its whole label."""
    file = io.StringIO()
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(inert(plain(heading)) for heading in [table.stub, *_flat_headings(table)])
    panel = heading = ""
    for row in table.rows:
        if row.kind == "panel":
            panel = row.label
        elif not row.indented and row.kind != "under":
            heading = row.label
        if row.cells:
            label = ": ".join(filter(None, [panel, heading if row.indented else "", row.label]))
            writer.writerow([inert(plain(label)), *map(_csv_cell, row.cells)])
    return file.getvalue()


def _csv_cell(cell: Cell) -> float | str:
    if cell.value is not None:
        return int(cell.value) if float(cell.value).is_integer() and abs(cell.value) < 1e15 else cell.value
    text = plain(cell_text(cell))
    return inert(text.replace(MINUS, "-") if text.startswith(("[", "(")) else text)
