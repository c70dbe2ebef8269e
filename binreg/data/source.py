"""An open file's columns under the names that the spec gives them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from binreg.arrays import Ints
from binreg.data.frame import Column, Frame, unknown_column
from binreg.data.readers.table import RawNumbers, Table, tidy
from binreg.data.variables import understood
from binreg.errors import Problems, UserError, listed, shorten
from binreg.spec.data import Variable


class NamedTable:
    """Problems of `rename` are keyed within the section that names the file."""

    def __init__(self, table: Table, file: str, rename: Mapping[str, str], decimal: str | None = None) -> None:
        self.table, self.file, self.decimal = table, file, decimal or table.decimal
        written = [tidy(name) for name in table.names]
        renamed = {tidy(old): new for old, new in rename.items()}
        names = [renamed.get(name, name) for name in written]
        self.repeats = Counter(names)
        self.positions = {name: position for position, name in enumerate(names) if name}
        problems = Problems()
        for old, new in rename.items():
            with problems.under("rename", old):
                if tidy(old) not in written:
                    raise unknown_column(old, filter(None, written))
                if self.repeats[new] > written.count(tidy(old)):
                    raise UserError(f"Two columns would be named `{new}`.", "Choose another name, or rename both.")
        problems.raise_any()

    def check_header(self, absent: Collection[str]) -> None:
        """Several names that the table lacks, but that stand in one line of the file, show that it was misjudged."""
        for number, line in enumerate(self.table.top if len(absent) > 1 else (), 1):
            cells = {cell.strip(' "') for cell in re.split(r"[,;:|\t\r\n]", line)}
            if len(found := [name for name in absent if name in cells]) > 1:
                raise UserError(
                    f"{listed(found, 3)} are in row {number} of `{self.file}`, "
                    f"but its columns were taken to be {listed(self.positions, 3)}.",
                    f"Under `data`, give `header_row: {number}` if that row holds the names, "
                    "or the `delimiter` if they were split wrongly.",
                )

    def plan(self, names: Iterable[str]) -> None:
        self.table.plan([self.positions[name] for name in names if name in self.positions])

    def read(self, name: str, variable: Variable) -> Column:
        if self.repeats[name] > 1:
            cause = f"`{self.file}` has {self.repeats[name]} columns named `{shorten(name)}`."
            raise UserError(cause, "Give each its own name in the file.")
        try:
            raw = self.table.read(self.positions[name])
            if isinstance(raw, RawNumbers) and _spelling_matters(raw, variable):
                raw = self.table.read_as_text(self.positions[name])
        except UserError as error:
            raise UserError(f"Column `{shorten(name)}`: {error.problems[0].cause}", error.problems[0].fix) from None
        return understood(name, raw, variable, self.decimal, self.rows_text)

    def rows_text(self, rows: Ints) -> str:
        return f"{Frame({}, 0, self.table.file_rows).rows_text(np.asarray(rows))} of `{self.file}`"


def _spelling_matters(raw: RawNumbers, variable: Variable) -> bool:
    """Whether the spec needs the cells as they were typed, rather than the numbers that they were read as."""
    if variable.date_format:  # 01022020 has lost its first digit
        return True
    if variable.missing == () and np.isnan(raw.array).any():  # the gap may have been `NA`
        return True
    return variable.type == "categorical" and bool(np.any(raw.array > np.floor(raw.array)))  # sections 1.1 and 1.10
