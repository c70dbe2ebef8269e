"""A table as an Excel workbook: numbers stay numbers, and a number format shows their stars and brackets."""

from __future__ import annotations

import io
import re
from datetime import datetime
from math import isfinite
from typing import Any

import xlsxwriter

from binreg.render.document import caption_label, exhibit_name
from binreg.render.numbers import MINUS
from binreg.render.punctuation import punctuation
from binreg.render.table import EMPTY, Cell, Table
from binreg.render.text import NO_BREAK, plain
from binreg.render.wording import say
from binreg.render.writers.base import Writer
from binreg.render.writers.padding import Padding
from binreg.render.writers.plain import cell_text
from binreg.render.writers.widths import width

_CHARACTERS_PER_EM = 2.1
_LIGHT, _HEAVY = 1, 2  # Excel's codes for borders
_NOT_IN_SHEET_NAMES = re.compile(r"[\[\]:*?/\\']")
_LONGEST_SHEET_NAME = 31
_NOTE_WIDTH = 30  # ems, at the least


class ExcelWriter(Writer):
    """Each table as a workbook of one sheet."""

    def table(self, table: Table) -> bytes:
        file = io.BytesIO()
        book = xlsxwriter.Workbook(file, {"in_memory": True})
        # A fixed date gives the same bytes each time.
        book.set_properties({"title": plain(table.title)[:250], "created": datetime(2000, 1, 1)})
        _Sheet(book, table).fill()
        book.close()
        return file.getvalue()


class _Sheet:
    def __init__(self, book: Any, table: Table) -> None:
        self.book, self.table = book, table
        name = _NOT_IN_SHEET_NAMES.sub("", plain(exhibit_name("table", table.number)))
        self.sheet = book.add_worksheet(name[:_LONGEST_SHEET_NAME])
        self.padding = [Padding(table.column(index)) for index in range(len(table.columns))]
        self.formats: dict[tuple[tuple[str, Any], ...], Any] = {}

    def fill(self) -> None:
        self.sheet.hide_gridlines(2)
        self.sheet.fit_to_pages(1, 0)
        self._text(0, 0, f"{caption_label('table', self.table.number)} {self.table.title}", bold=True)
        first = self._head(1)
        self.sheet.freeze_panes(first, 1)
        end = self._body(first)
        total = self._widths()
        if self.table.notes:
            note = f"{say('exhibits.notes')} {self.table.note}"
            self._text(end, 0, note, len(self.table.columns) + 1, text_wrap=True, valign="top", font_size=9)
            self.sheet.set_row(end, min(400, 13 * (2 + len(note) // int(total))))

    def _head(self, line: int) -> int:
        header = self.table.header()
        for headings in header:
            rules = {"top": _HEAVY if headings is header[0] else 0, "bottom": _LIGHT if headings is header[-1] else 0}
            self._text(line, 0, self.table.stub if headings is header[-1] else "", **rules)
            for heading in headings:
                own = rules | {"bottom": _LIGHT} if heading.ruled else rules
                self._text(line, heading.start + 1, heading.text, heading.span, align="center", text_wrap=True, **own)
            line += 1
        return line

    def _body(self, line: int) -> int:
        for section in self.table.sections:
            closing_rule = _HEAVY if section is self.table.sections[-1] else _LIGHT
            for row in section:
                rule = closing_rule if row is section[-1] else 0
                self._text(
                    line, 0, row.printed_label, indent=int(row.indented), italic=row.kind == "panel", bottom=rule
                )
                for index, cell in row.spanning() if row.cells else enumerate([EMPTY] * len(self.table.columns)):
                    self._cell(line, index + 1, cell, rule)
                line += 1
        return line

    def _cell(self, line: int, column: int, cell: Cell, rule: int) -> None:
        marks = punctuation()
        number = rf"{MINUS}?[\d{marks.thousands}]+(?:[{marks.decimal}](\d+))?({marks.percent})?"
        found = re.fullmatch(rf"([^\d<{MINUS}]*){number}(\D*)", plain(cell.text))
        if cell.value is None or not isfinite(cell.value) or not found:
            self._text(line, column, cell_text(cell), cell.span, align="center", bottom=rule)
            return
        before, decimals, percent, after = found.groups("")
        digits = f"#,##0.{'0' * len(decimals)}".rstrip(".") + percent.replace(NO_BREAK, "\\ ")  # Excel picks the marks
        # `_x` leaves the room of an x.
        left, right = ("".join(f"_{character}" for character in pad) for pad in self.padding[column - 1].of(cell))
        pattern = f'{left}"{before}{{}}"{digits}"{after}"{right}'
        minus = MINUS if MINUS in cell.text else ""
        signed = f"{pattern.format('')};{pattern.format(minus)}".replace('""', "")
        look = self._format(num_format=signed, bottom=rule, align="center")
        if cell.span > 1:
            self.sheet.merge_range(line, column, line, column + cell.span - 1, "", look)
        self.sheet.write_number(line, column, cell.value, look)

    def _text(self, line: int, column: int, text: str, span: int = 1, **look: Any) -> None:
        if span > 1:
            self.sheet.merge_range(line, column, line, column + span - 1, "", self._format(**look))
        if text:
            self.sheet.write_string(line, column, plain(text), self._format(**look))  # never a formula or a link
        else:
            self.sheet.write_blank(line, column, None, self._format(**look))

    def _format(self, **look: Any) -> Any:
        if (key := tuple(look.items())) not in self.formats:
            self.formats[key] = self.book.add_format(look)
        return self.formats[key]

    def _widths(self) -> float:
        stub = max(width(row.printed_label) + row.indented for row in self.table.rows)
        ems = [min(max(stub, width(self.table.stub), 8), 30)]
        for index, headings in enumerate(self.table.columns):
            cells = (width(cell_text(cell)) + 2 for cell in self.table.column(index))
            ems.append(min(max(*cells, min(width(headings[-1]) + 1, 10), 4), 25))
        if self.table.notes:
            ems[0] += max(0, _NOTE_WIDTH - sum(ems))
        for column, size in enumerate(ems):
            self.sheet.set_column(column, column, size * _CHARACTERS_PER_EM)
        return sum(ems) * _CHARACTERS_PER_EM
