"""Stata, SPSS and SAS files, with their labels. The missing values that they declare come back as gaps."""

from __future__ import annotations

import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from binreg.arrays import Floats
from binreg.data.readers.floats import shortest_decimals
from binreg.data.readers.table import Raw, RawNumbers, ScannedTable, Table, check_length, from_cells, tidy
from binreg.errors import UserError, shorten
from binreg.spec.data import DataFile

_READERS = {"stata": "read_dta", "spss": "read_sav", "sas": "read_sas7bdat", "xport": "read_xport"}
_CELL_BYTES = 40  # pyreadstat makes a Python object of each cell
_MANY_CELLS, _CHUNK_BYTES, _CHUNK_CELLS = 1_500_000, 6 << 20, 30_000
_FROM_1960, _FROM_1582 = -3_653, -141_428
_SAS_DATES = (
    "DATE|DAY|DOWNAME|JULDAY|JULIAN|PDJUL[GI]|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|WEEKDAY|(WEEK|WORD)DAT[EX]"
    "|(YY)?WEEK[UVW]|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|YYQZ|NENGO|MINGUO|HDATE|HEBDATE"
    "|[A-Z]{3}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)|NLDATE[A-Z]*|(E|B|IS|ND)8601DA"
)
_SAS_MOMENTS = (
    "DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC|WEEKV)|[A-Z]{3}DFDT|NLDATM[A-Z]*"
    "|(E|B|IS|ND)8601(D[NTXZ]|LX)"
)
_SAS_CLOCKS = [(rf"({_SAS_DATES})[\d.]*$", 1, _FROM_1960), (rf"({_SAS_MOMENTS})[\d.]*$", 86_400, _FROM_1960)]
# The display formats that mark a date, each with its units in a day and the day from which it counts.
_CLOCKS = {
    "stata": [(r"%-?t?d", 1, _FROM_1960), (r"%-?t[cC]", 86_400_000, _FROM_1960)],
    "spss": [(r"([AEJS]?DATE|MOYR|QYR|WKYR|YMDHMS)", 86_400, _FROM_1582)],
    "sas": _SAS_CLOCKS,
    "xport": _SAS_CLOCKS,
}
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}


def open_table(path: Path, file: DataFile) -> Table:
    """A Stata, SPSS or SAS file, of which only the names, labels and formats are read yet."""
    return _Statistical(path, file)


class _Statistical(ScannedTable):
    def __init__(self, path: Path, file: DataFile) -> None:
        self.path, self.file = path, file
        self.meta = self._call(metadataonly=True)[1]
        self.names = self.meta.column_names
        check_length(self.meta.number_rows or 0, file.path)
        super().__init__(_CELL_BYTES * (self.meta.number_rows or 0))

    def read(self, column: int) -> Raw:
        return self.take(column)

    @contextmanager
    def _reading(self, *errors: type[Exception]) -> Iterator[None]:
        try:
            yield
        except errors as error:
            cause = f"Cannot read `{self.file.path}` as a {self.file.format} file: {shorten(str(error), 200)}."
            raise UserError(cause, "Check that the file is complete, or give its `encoding` or `format`.") from None

    def _call(self, **options: Any) -> Any:
        read = getattr(pyreadstat, _READERS[str(self.file.format)])
        options |= {"encoding": self.file.encoding, "output_format": "dict", "disable_datetime_conversion": True}
        with self._reading(pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError):
            return read(self.path, **options)

    def scan(self, columns: list[int]) -> Iterator[Raw]:
        names = [self.names[column] for column in columns]
        is_long = self.file.format == "stata" and (self.meta.number_rows or 0) * len(self.names) > _MANY_CELLS
        in_bulk = [name for name in names if is_long and not self._is_text(name)]
        cells = self._stata_numbers(in_bulk) if in_bulk else {}
        if others := [name for name in names if name not in cells]:
            cells |= self._call(usecols=others)[0]
            cells |= _drained({name: cells[name] for name in others if not self._is_text(name)})
        self.length = len(cells[names[0]])
        return (self._raw(name, cells.pop(name)) for name in names)

    def _is_text(self, name: str) -> bool:
        return self.meta.readstat_variable_types[name] == "string"

    def _stata_numbers(self, names: list[str]) -> dict[str, Any]:
        """pandas takes a while to import, but then reads Stata's numbers thirty times as fast as pyreadstat."""
        import pandas as pd

        rows = max(1, _CHUNK_BYTES * self.meta.number_rows // self.path.stat().st_size)
        numbers, done = np.empty((len(names), self.meta.number_rows)), 0
        options: dict[str, Any] = {"columns": names, "convert_dates": False, "convert_categoricals": False}
        with self._reading(ValueError, struct.error), pd.read_stata(self.path, chunksize=rows, **options) as chunks:
            for chunk in chunks:
                numbers[:, done : done + len(chunk)] = chunk.to_numpy(float).T
                done += len(chunk)
        return dict(zip(names, numbers, strict=True)) if done == self.meta.number_rows else {}

    def _raw(self, name: str, cells: Any) -> Raw:
        label = tidy(self.meta.column_names_to_labels.get(name) or "") or None
        labels = self.meta.variable_value_labels.get(name, {})
        if self._is_text(name):
            raw = from_cells(cells, declared=True, label=label)
            return replace(raw, value_labels=labels)
        days = self._days(cells, self.meta.original_variable_types.get(name) or "")
        if days is not None:
            return RawNumbers(days, is_date=True, label=label, clock=cells)
        if self.meta.readstat_variable_types[name] == "float":
            cells = shortest_decimals(cells.astype(np.float32))
        by_code = {float(code): tidy(text) for code, text in labels.items() if not isinstance(code, str) and tidy(text)}
        return RawNumbers(cells, value_labels=by_code, label=label)

    def _days(self, numbers: Floats, display: str) -> Floats | None:
        for pattern, units, origin in _CLOCKS[str(self.file.format)]:
            if re.match(pattern, display if self.file.format == "stata" else display.upper()):
                return numbers / units + origin
        if not (match := re.match(r"%-?t([wmqh])", display)):
            return None
        periods = np.nan_to_num(numbers).astype(np.int64)
        if match[1] == "w":  # each year has 52, counted from 1 January
            months, later = 12 * (periods // 52), 7 * (periods % 52)
        else:
            months, later = periods * _STATA_MONTHS[match[1]], np.zeros(1, np.int64)
        days = (np.datetime64("1960-01") + months).astype("datetime64[D]").astype(float) + later
        return np.where(np.isnan(numbers), np.nan, days)


def _drained(columns: dict[str, list[float | None]]) -> dict[str, Floats]:
    """The lists, emptied into arrays. Their cells lie in memory row by row, so that is the quick way through them."""
    arrays: dict[str, Floats] = {name: np.empty(len(cells)) for name, cells in columns.items()}
    rows = max(100, _CHUNK_CELLS // max(len(columns), 1))
    for start in reversed(range(0, max(map(len, columns.values()), default=0), rows)):
        for name, cells in columns.items():
            arrays[name][start : len(cells)] = np.fromiter(cells[start:], float, len(cells) - start)
            del cells[start:]
    return arrays
