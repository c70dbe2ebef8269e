"""One sheet of an Excel or OpenDocument workbook."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from binreg import limits
from binreg.data.readers import layout
from binreg.data.readers.header import read_header
from binreg.data.readers.table import Raw, RawNumbers, Table, cell_text, from_cells
from binreg.data.readers.workbook_xml import SheetMarkup, read_markup
from binreg.data.text_numbers import decimal_mark
from binreg.errors import UserError, counted, listed, shorten, suggest
from binreg.spec.data import DataFile

_TOO_LARGE = "A sheet is read whole. Save it as CSV or Parquet, which are read column by column."


def open_table(path: Path, file: DataFile) -> Table:
    """The sheet that the spec names, or else the first that holds a table. It is read whole."""
    try:
        _check_unpacked_size(path, file)
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            rows, markup = _read_sheet(book, path, file)
    except (CalamineError, zipfile.BadZipFile, ParseError, KeyError, ValueError) as error:
        if "limit exceeded" in str(error):
            raise _too_many_cells(file) from None
        cause = f"Cannot read `{file.path}` as a workbook: {shorten(str(error), 200)}."
        raise UserError(cause, "Save it again without a password, or give its `format`.") from None
    return _Sheet(rows, markup.uncalculated, file)


def _too_many_cells(file: DataFile) -> UserError:
    return UserError(f"The sheet of `{file.path}` spans more than {limits.WORKBOOK_CELLS:,} cells.", _TOO_LARGE)


def _check_unpacked_size(path: Path, file: DataFile) -> None:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
                raise UserError(f"`{file.path}` unpacks to more than {limits.WORKBOOK_BYTES:,} bytes.", _TOO_LARGE)


def _read_sheet(book: CalamineWorkbook, path: Path, file: DataFile) -> tuple[list[list[Any]], SheetMarkup]:
    knows_merges = path.suffix.lower() != ".ods"
    load = partial(book.get_sheet_by_name, load_merged_cells=knows_merges)
    sheet = _first_table(book, load) if file.sheet is None else load(_sheet_name(book, file))
    last_row, last_column = sheet.end or (0, 0)
    if (last_row + 1) * (last_column + 1) > limits.WORKBOOK_CELLS:
        raise _too_many_cells(file)
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    markup = read_markup(path, sheet.name)
    if knows_merges:
        markup.merges += [(top, column, bottom) for (top, column), (bottom, _) in sheet.merged_cell_ranges or ()]
    for top, column, bottom in markup.merges:
        for row in rows[top + 1 : bottom + 1]:  # a cell merged down a group of rows speaks for each
            row[column : column + 1] = rows[top][column : column + 1]
    return rows, markup


def _first_table(book: CalamineWorkbook, load: Callable[[str], CalamineSheet]) -> CalamineSheet:
    """The first sheet that is neither hidden nor a mere cover."""
    visible = (load(s.name) for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible)
    return next((sheet for sheet in visible if min(sheet.height, sheet.width) > 1), None) or load(book.sheet_names[0])


def _sheet_name(book: CalamineWorkbook, file: DataFile) -> str:
    names, wanted = book.sheet_names, str(file.sheet).strip()
    known = {str(number): name for number, name in enumerate(names, 1)} | {name.strip(): name for name in names}
    if wanted not in known:
        near = suggest(wanted, names, "sheets")
        fix = near if near.startswith("The") else f"{near} The sheets are {listed(names)}."
        raise UserError(f"`{file.path}` has no sheet `{shorten(wanted)}`.", fix, key=("sheet",))
    return known[wanted]


def _texts(rows: list[list[Any]]) -> list[list[str]]:
    return [list(map(cell_text, row)) for row in rows]


class _Sheet(Table):
    def __init__(self, rows: list[list[Any]], uncalculated: dict[int, list[int]], file: DataFile) -> None:
        top = _texts(rows[: layout.EDGE_ROWS + (file.header_row or 0) + (file.skip_rows or 0)])
        header = read_header(top, file)
        self.names, self.ticks, self.rows = header.names, header.ticks, rows[header.first_row :]
        self.top = ["\t".join(row) for row in top]
        kept = [index for index, row in enumerate(self.rows) if any(map(_is_filled, row))]
        ending = _texts([self.rows[index] for index in kept[-layout.EDGE_ROWS :]])
        kept = kept[: max(0, len(kept) - layout.count_footer(ending, file.footer_rows, file.path))]
        self.rows = [self.rows[index] for index in kept]
        in_table = range(header.first_row, header.first_row + (kept[-1] + 1 if kept else 0))
        self.uncalculated = {column: [row for row in own if row in in_table] for column, own in uncalculated.items()}
        self.file_rows = np.array(kept) if kept and kept[-1] >= len(kept) else None
        typed = (cell for row in self.rows[: layout.EDGE_ROWS] for cell in row if isinstance(cell, str))
        self.decimal = file.decimal or decimal_mark(typed)

    def __len__(self) -> int:
        return len(self.rows)

    def read(self, column: int) -> Raw:
        if rows := self.uncalculated.get(column):
            raise UserError(
                f"It has {counted(len(rows), 'formula')} with no saved result, from row {rows[0] + 1} of the sheet.",
                "Open the workbook in Excel or LibreOffice, let it recalculate and save it, or use `derive`.",
            )
        cells = [row[column] for row in self.rows]
        if all(isinstance(cell, int | float) or cell == "" for cell in cells):
            return RawNumbers(np.array([np.nan if cell == "" else cell for cell in cells], dtype=float))
        return from_cells(map(_beyond_doubt, cells))


def _beyond_doubt(cell: Any) -> Any:
    """The number 1.234 among texts must not pass for a thousand and more."""
    return f"{cell}0" if isinstance(cell, float) and re.fullmatch(r"-?\d{1,3}\.\d{3}", repr(cell)) else cell


def _is_filled(cell: Any) -> bool:
    return not isinstance(cell, str) or bool(cell.strip())
