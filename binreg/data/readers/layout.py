"""Where the table lies among the rows of a sheet: below any title, above any notes."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from math import isclose
from statistics import median

from binreg import limits
from binreg.data.text_numbers import looks_numeric
from binreg.errors import UserError, shorten
from binreg.language.nodes import as_number

Cells = Sequence[str]
EDGE_ROWS = 200  # how many rows are looked at, at each end
_SUMMED_COLUMNS = 50
_TOTAL = re.compile(
    r"(grand )?(totals?|sum|average|summe|gesamt|totale?|totaal)( général| general| ?\(.*\))?:?", re.IGNORECASE
)


def filled(row: Cells) -> int:
    return sum(map(bool, map(str.strip, row)))


def find_header(rows: Sequence[Cells], stated: int | None, file: str) -> int:
    """The position of the first row that is about as full as the table's."""
    counts = [_fullness(row, below) for row, below in pairwise([*rows, []])]
    if not any(counts):
        raise UserError(f"`{file}` is empty.", "Name a file with a row of column names and rows of data.")
    if max(map(len, rows)) > limits.FILE_COLUMNS:
        raise UserError(f"`{file}` has more than {limits.FILE_COLUMNS:,} columns.", "Save the ones you need.")
    if stated:
        if stated > len(rows) or not filled(rows[stated - 1]):
            raise UserError(f"Row {stated} of `{file}` holds no column names.", "Count from 1.", key=("header_row",))
        return stated - 1
    usual = median(count for count in counts if count)
    enough = max(0.75 * usual, min(2, max(counts)), min(max(counts) / 2, usual + 1))
    header = next(index for index, count in enumerate(counts) if count >= enough)
    if all(looks_numeric(cell) for cell in rows[header] if cell.strip()):
        raise UserError(
            f"`{file}` has no row of column names: row {header + 1} holds only numbers.",
            "Add a row of names, or say which row has them with `header_row`.",
        )
    return header


def _fullness(row: Cells, below: Cells) -> int:
    """The row numbers that R and pandas write have no name, which must not count against the header."""
    if _is_comment(row, below):
        return 0
    names_all_others = len(row) > 2 and not row[0].strip() and filled(row) == len(row) - 1
    return filled(row) + (names_all_others and any(cell.strip().isdigit() for cell in below[:1]))


def _is_comment(row: Cells, below: Cells) -> bool:
    """Unlike `# of children`, which has data below it."""
    return bool(row) and row[0].startswith("# ") and not any(map(looks_numeric, below))


def count_subheadings(rows: Sequence[Cells], stated: int | None) -> int:
    """The rows between header and data. Qualtrics puts the questions there, and then its own identifiers."""
    is_qualtrics = len(rows) > 2 and any(cell.startswith('{"ImportId"') for cell in rows[1])
    return 2 * is_qualtrics if stated is None else stated


def count_footer(rows: Sequence[Cells], stated: int | None, file: str) -> int:
    """How many of these last rows, none of them empty, are notes. Totals would pass for data, so they are refused."""
    if stated is not None or not rows:
        return stated or 0
    notes = 0
    if median(map(filled, rows)) > 1:
        while _is_note(rows[-1 - notes], rows):
            notes += 1
    *above, last = rows[: len(rows) - notes]
    if _names_totals(last, above) or _sums_up(last, above):
        raise UserError(
            f"The last row of `{file}` holds totals: `{shorten(', '.join(last), 60)}`.",
            f"Leave it out with `footer_rows: {notes + 1}`, or keep it with `footer_rows: {notes}`.",
        )
    return notes


def _names_totals(last: Cells, above: Sequence[Cells]) -> bool:
    named = ((column, cell) for column, cell in enumerate(last) if _TOTAL.fullmatch(cell.strip()))
    return any(all(row[column : column + 1] != [cell] for row in above) for column, cell in named)


def _sums_up(last: Cells, above: Sequence[Cells]) -> bool:
    """Whatever its label. One column may add up by chance, so it takes two, and most of those with numbers."""
    totals = {column: total for column, cell in enumerate(last[:_SUMMED_COLUMNS]) if (total := as_number(cell))}
    sums = sum(
        _adds_up_to(total, (row[column] for row in above if column < len(row))) for column, total in totals.items()
    )
    return sums >= max(2, 0.6 * len(totals))


def _adds_up_to(total: float, cells: Iterable[str]) -> bool:
    reached, parts = 0.0, 0
    for part in filter(None, map(as_number, cells)):
        reached, parts = reached + part, parts + 1
        if part < 0 or reached > 2 * total:
            return False
    return parts > 2 and isclose(reached, total)


def _is_note(row: Cells, rows: Sequence[Cells]) -> bool:
    """Words in the first cell alone, which no row of data has there."""
    if filled(row) != 1 or not re.search(r"\w.*[ :]|^[#*]", row[0].strip()):
        return False
    return not any(other[0] == row[0] and filled(other) > 1 for other in rows)
