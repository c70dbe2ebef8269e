"""R's .rds and .RData files. They are only parsed, so no code in them runs."""

from __future__ import annotations

import bz2
import gzip
import lzma
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import convert_char
from rdata.parser import RObject, RObjectType, parse_data

from binreg import limits
from binreg.arrays import Floats
from binreg.data.readers.table import (
    Raw,
    RawNumbers,
    RawTexts,
    Table,
    exceeds_floats,
    from_cells,
    from_integers,
    not_single_values,
    tidy,
)
from binreg.errors import UserError, listed, shorten, suggest
from binreg.spec.data import DataFile

_UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
_NUMBERS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL)
# The parser has no error of its own for a damaged file.
_DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, AssertionError, RuntimeError, MemoryError)
# Its words for the types of R's that it lacks: raw vectors, weak references and the special environments of closures.
_UNKNOWN_TYPE = re.compile(r"(24[78]|25[02]) is not a valid RObjectType|Type RObjectType\.(RAW|WEAKREF) not impl")


def open_table(path: Path, file: DataFile) -> Table:
    """The data frame in an .rds file or a workspace, which is read whole."""
    with _reading(file):
        content = _unpacked(path, file)
        parsed = parse_data(content, extension=".rda" if content.startswith(b"RD") else ".rds")
        return _DataFrame(parsed.object, file.encoding or parsed.extra.encoding or "utf-8", file)


@contextmanager
def _reading(file: DataFile) -> Iterator[None]:
    try:
        yield
    except (*_DAMAGE, lzma.LZMAError, zlib.error) as error:
        if _UNKNOWN_TYPE.match(str(error)):
            raise UserError(
                f"`{file.path}` holds an R object that binreg cannot read, such as a fitted model or a raw vector.",
                'In R, save the data frame alone, as in `saveRDS(d, "data.rds")`.',
            ) from None
        cause = f"Cannot read `{file.path}` as one of R's files: {shorten(str(error) or 'it is damaged', 200)}."
        raise UserError(cause, "Check that it is complete, or save the data frame alone with `saveRDS`.") from None


def _unpacked(path: Path, file: DataFile) -> bytes:
    with path.open("rb") as stream:
        unpacker = _UNPACKERS.get(stream.read(2), open)
    size = path.stat().st_size
    most = min(limits.R_BYTES, max(10**8, limits.COMPRESSION_RATIO * size))
    with unpacker(path, "rb") as stream:
        content = stream.read(most + 1) if size <= most else b""
    if max(size, len(content)) > most:
        fix = "R's files are read whole. Save the table with `arrow::write_parquet`, which is read column by column."
        raise UserError(f"`{file.path}` unpacks to more than {most:,} bytes.", fix)
    if not content.startswith((b"RD", b"X\n", b"A\n", b"A\r", b"B\n")):
        raise ValueError("it was not written by `saveRDS` or `save` with gzip, bzip2 or xz")
    return content


class _DataFrame(Table):
    def __init__(self, saved: RObject, encoding: str, file: DataFile) -> None:
        self.encoding, self.file = encoding, file
        frame = self._chosen(saved, file)
        attributes = self._attributes(frame)
        self.names, self.columns = self._texts(attributes.get("names")), frame.value
        self.labels = self._texts(attributes.get("variable.labels") or attributes.get("var.labels"))  # package foreign
        rows = attributes["row.names"].value
        is_counted = np.ma.is_masked(rows)  # R stores the names 1 to n as NA and n
        self.length = abs(int(rows[1])) if is_counted else len(rows)

    def __len__(self) -> int:
        return self.length

    def _chosen(self, saved: RObject, file: DataFile) -> RObject:
        """The file's one data frame, or the one that `table` names in a workspace or a list."""
        if self._is_data_frame(saved):
            if file.table is not None:
                raise UserError(f"`{file.path}` holds one data frame, without a name.", "Remove it.", key=("table",))
            return saved
        members = dict(self._pairs(saved))
        if saved.info.type is RObjectType.VEC:
            members = dict(zip(self._texts(self._attributes(saved).get("names")), saved.value, strict=False))
        frames = {name: member for name, member in members.items() if self._is_data_frame(member)}
        if not frames:
            raise UserError(f"`{file.path}` holds no data frame.", "In R, save `as.data.frame(x)`.", key=("path",))
        if file.table is None and len(frames) > 1:
            cause = f"`{file.path}` holds several data frames: {listed(frames)}."
            raise UserError(cause, f"Choose one, as in `table: {next(iter(frames))}`.", key=("path",))
        if file.table is not None and file.table not in frames:
            cause = f"`{file.path}` has no data frame `{shorten(file.table)}`."
            raise UserError(cause, suggest(file.table, frames, "data frames"), key=("table",))
        return frames[file.table or next(iter(frames))]

    def _is_data_frame(self, saved: RObject) -> bool:
        return saved.info.type is RObjectType.VEC and "data.frame" in self._texts(self._attributes(saved).get("class"))

    def _pairs(self, cell: RObject | None) -> Iterator[tuple[str, RObject]]:
        """The members of a pairlist, which is how R stores attributes and workspaces."""
        while cell is not None and cell.info.type is RObjectType.LIST:
            member, rest = cell.value
            if cell.tag is not None:
                symbol = cell.tag.referenced_object or cell.tag
                yield self._text(symbol.value), member
            cell = rest

    def _attributes(self, saved: RObject) -> dict[str, RObject]:
        return dict(self._pairs(saved.attributes))

    def _text(self, string: RObject) -> str:
        """R's NA becomes empty."""
        text = convert_char(string, default_encoding=self.encoding)
        if isinstance(text, bytes):
            raise UserError("It holds text in an unknown encoding.", "Give the file's `encoding`, such as cp1252.")
        return text or ""

    def _texts(self, vector: RObject | None) -> list[str]:
        return list(map(self._text, vector.value)) if vector and vector.info.type is RObjectType.STR else []

    def read(self, column: int) -> Raw:
        with _reading(self.file):
            return self._column(column)

    def _column(self, column: int) -> Raw:
        vector = self.columns[column]
        if vector.info.type not in (*_NUMBERS, RObjectType.STR) or len(vector.value) != len(self):
            raise not_single_values("a list, a matrix or the like")
        attributes = self._attributes(vector)
        labels = self._texts(attributes.get("label")) or self.labels[column : column + 1]
        read = self._strings if vector.info.type is RObjectType.STR else self._numbers
        return replace(read(vector, attributes), label=tidy(" ".join(labels)) or None)

    def _strings(self, vector: RObject, attributes: dict[str, RObject]) -> RawTexts:
        declared_missing = set(self._texts(attributes.get("na_values")))
        raw = from_cells(("" if text in declared_missing else text for text in self._texts(vector)), declared=True)
        codes = attributes.get("labels")
        return replace(raw, value_labels=dict(zip(self._texts(codes), self._names(codes), strict=False)))

    def _names(self, vector: RObject | None) -> list[str]:
        return [tidy(name) for name in self._texts(self._attributes(vector).get("names"))] if vector else []

    def _numbers(self, vector: RObject, attributes: dict[str, RObject]) -> Raw:
        classes = self._texts(attributes.get("class"))
        if "factor" in classes:
            positions = np.ma.filled(vector.value, 0).astype(np.int32) - 1
            levels = self._texts(attributes.get("levels"))
            return RawTexts(positions, levels, declared=True, ordered=True, ranked="ordered" in classes)
        if "integer64" in classes:
            return _long_integers(vector)
        numbers = _floats(vector)
        if "POSIXct" in classes:
            return RawNumbers(_days_on_the_clock(numbers, self._texts(attributes.get("tzone"))), is_date=True)
        if "Date" in classes:
            return RawNumbers(numbers, is_date=True)
        # What haven keeps of a Stata, SPSS or SAS file: its declared missing values and its labels.
        if "na_values" in attributes:
            numbers[np.isin(numbers, _floats(attributes["na_values"]))] = np.nan
        if "na_range" in attributes:
            low, high = _floats(attributes["na_range"])
            numbers[(numbers >= low) & (numbers <= high)] = np.nan
        codes = attributes.get("labels")
        if codes is None or codes.info.type not in _NUMBERS:
            return RawNumbers(numbers)
        pairs = zip(_floats(codes).tolist(), self._names(codes), strict=False)
        return RawNumbers(numbers, value_labels={code: label for code, label in pairs if label and np.isfinite(code)})


def _floats(vector: RObject) -> Floats:
    numbers = np.ma.filled(vector.value.astype(float), np.nan)
    return np.where(np.isnan(numbers), np.nan, numbers)  # R's NA is a signalling NaN, of which numpy would warn


def _long_integers(vector: RObject) -> Raw:
    """The package bit64 keeps them in the bits of doubles, with the lowest for NA."""
    integers = np.asarray(vector.value, float).view(np.int64)
    present = integers != np.iinfo(np.int64).min
    numbers = np.where(present, integers, np.nan)
    return from_integers(integers, present) if exceeds_floats(numbers) else RawNumbers(numbers)


def _days_on_the_clock(seconds: Floats, zones: list[str]) -> Floats:
    """Without a zone in the file the clock is UTC, so that the result is the same on every machine."""
    zone = zones[0] if zones and zones[0] else "UTC"
    try:
        moments = pd.to_datetime(seconds, unit="s", utc=True).tz_convert(zone).tz_localize(None)
    except (LookupError, ValueError, OverflowError):
        cause = f"Its times cannot be put on the clock of the zone `{shorten(zone)}`."
        raise UserError(cause, "In R, save them with `format`, as text.") from None
    return np.asarray((moments - pd.Timestamp(0)) / pd.Timedelta(days=1), float)
