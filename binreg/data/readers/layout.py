"""Where the table ends among the rows of a sheet: above any notes or totals."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from math import isclose
from statistics import median

from binreg.errors import UserError, shorten
from binreg.language.nodes import as_number

Cells = Sequence[str]
EDGE_ROWS = 200  # how many rows are looked at, at each end
_SUMMED_COLUMNS = 50
_TOTAL = re.compile(
    r"(grand )?(totals?|sum|average|summe|gesamt|totale?|totaal)( général| general| ?\(.*\))?:?", re.IGNORECASE
)


def filled(row: Cells) -> int:
    """The number of cells that hold more than white space."""
    return sum(map(bool, map(str.strip, row)))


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
    sums = 0
    for column, total in totals.items():
        if _adds_up_to(total, (row[column] for row in above if column < len(row))):
            sums += 1
    return sums >= max(2, 0.6 * len(totals))


def _adds_up_to(total: float, cells: Iterable[str]) -> bool:
    running_sum, parts = 0.0, 0
    for part in filter(None, map(as_number, cells)):
        running_sum, parts = running_sum + part, parts + 1
        if part < 0 or running_sum > 2 * total:
            return False
    return parts > 2 and isclose(running_sum, total)


def _is_note(row: Cells, rows: Sequence[Cells]) -> bool:
    """Words in the first cell alone, which no row of data has there."""
    if filled(row) != 1 or not re.search(r"\w.*[ :]|^[#*]", row[0].strip()):
        return False
    return not any(other[0] == row[0] and filled(other) > 1 for other in rows)
