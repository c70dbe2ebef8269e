"""Parquet and Feather, a few columns at a time."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from binreg.data.readers import arrow, pandas_types
from binreg.data.readers.floats import shortest_decimals
from binreg.data.readers.table import (
    Raw,
    RawNumbers,
    ScannedTable,
    Table,
    cell_text,
    check_length,
    exceeds_floats,
    from_integers,
    not_single_values,
)
from binreg.errors import UserError, shorten
from binreg.spec.data import DataFile

_SHORT_ROWS, _BATCH_ROWS = 1 << 22, 1 << 20
_UNITS_PER_DAY = {"s": 86_400, "ms": 86_400e3, "us": 86_400e6, "ns": 86_400e9}


def open_table(path: Path, file: DataFile) -> Table:
    """A Parquet or Feather file, of which only the schema and length are read yet."""
    with _reading(file):
        with path.open("rb") as stream:
            feather = _FirstFeather if stream.read(4) == b"FEA1" else _Feather
        table = _Parquet(path, file) if file.format == "parquet" else feather(path, file)
    check_length(len(table), file.path)
    return table


@contextmanager
def _reading(file: DataFile) -> Iterator[None]:
    try:
        yield
    except (OSError, pa.ArrowException) as error:
        cause = f"Cannot read `{file.path}` as a {file.format} file: {shorten(str(error), 200)}"
        raise UserError(cause, "Check that the file is complete, or give its `format`.") from None


class Columnar(ScannedTable):
    """Short columns are decoded together, on all cores. A long one comes in pieces, so that it is never held twice."""

    def __init__(self, schema: Any, rows: int, file: DataFile) -> None:
        super().__init__(column_bytes=64 * rows)  # small passes, as more of them cost nothing
        self.schema, self.length, self.file = schema, rows, file
        self.names = ["" if name.startswith("__index_level_") else name for name in schema.names]
        indexes = pandas_types.counting_indexes(schema)
        self.indexes = {name: index for name, index in indexes.items() if len(index) == rows}
        self.names += self.indexes

    def plan(self, columns: Sequence[int]) -> None:
        super().plan([column for column in columns if column < len(self.schema)])

    def chunks(self, column: int) -> Iterator[Any]:
        return iter(self.take(column).chunks) if len(self) <= _SHORT_ROWS else self.pieces(column)

    def pieces(self, column: int) -> Iterator[Any]:
        raise NotImplementedError

    def read(self, column: int) -> Raw:
        if column >= len(self.schema):
            index = self.indexes[self.names[column]]
            return RawNumbers(np.arange(index.start, index.stop, index.step).astype(float))
        kind = self.schema.field(column).type
        extension, settings = pandas_types.extension_of(self.schema.field(column))
        with _reading(self.file):
            if extension in pandas_types.READERS:
                return pandas_types.READERS[extension](self.chunks(column), len(self), settings)
            if pa.types.is_floating(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
                return self._numbers(column, kind)
            if pa.types.is_decimal(kind) or pa.types.is_null(kind):
                return RawNumbers(arrow.gather((c.cast(pa.float64()) for c in self.chunks(column)), len(self)))
            if pa.types.is_date(kind) or pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
                return self._days(column, kind)
            if pa.types.is_nested(kind):
                raise not_single_values(shorten(str(kind)))
            return self._texts(column, kind)

    def _numbers(self, column: int, kind: Any) -> Raw:
        if kind in (pa.float16(), pa.float32()):
            narrow = arrow.gather(self.chunks(column), len(self), f"float{kind.bit_width}")
            return RawNumbers(shortest_decimals(narrow))
        numbers = arrow.gather(self.chunks(column), len(self))
        if pa.types.is_integer(kind) and exceeds_floats(numbers):
            return from_integers(arrow.gather(self.chunks(column), len(self), str(kind), 0), ~np.isnan(numbers))
        return RawNumbers(numbers)

    def _days(self, column: int, kind: Any) -> Raw:
        chunks = self.chunks(column)
        if getattr(kind, "tz", None):
            from pyarrow.compute import local_timestamp

            chunks = map(local_timestamp, chunks)
        days = arrow.gather(chunks, len(self))
        days /= 1 if kind == pa.date32() else _UNITS_PER_DAY[getattr(kind, "unit", "ms")]
        return RawNumbers(days, is_date=not pa.types.is_duration(kind))

    def _texts(self, column: int, kind: Any) -> Raw:
        is_factor = pa.types.is_dictionary(kind)
        chunks = [chunk if is_factor else chunk.dictionary_encode() for chunk in self.chunks(column)]
        raw = arrow.dictionary_texts(pa.chunked_array(chunks), keeps_order=is_factor)
        cells: Any = raw.texts
        if is_factor and kind.value_type == pa.float32():
            cells = shortest_decimals(np.array(cells, np.float32)).tolist()
        # polars marks an Enum only in the field's notes.
        is_enum = any(key.startswith(b"_PL_ENUM") for key in self.schema.field(column).metadata or {})
        ranked = is_factor and (kind.ordered or is_enum)
        return replace(raw, texts=list(map(cell_text, cells)), declared=True, ordered=is_factor, ranked=ranked)


class _Parquet(Columnar):
    def __init__(self, path: Path, file: DataFile) -> None:
        from pyarrow.parquet import ParquetFile

        self.parquet = ParquetFile(path, buffer_size=1 << 20, pre_buffer=False)
        super().__init__(self.parquet.schema_arrow, self.parquet.metadata.num_rows, file)

    def scan(self, columns: list[int]) -> list[Any]:
        names = self.schema.names
        table = self.parquet.read(list(dict.fromkeys(names[column] for column in columns)))
        return [self._column_of(table, column) for column in columns]

    def pieces(self, column: int) -> Iterator[Any]:
        name = self.schema.names[column]
        return (self._column_of(batch, column) for batch in self.parquet.iter_batches(_BATCH_ROWS, columns=[name]))

    def _column_of(self, table: Any, column: int) -> Any:
        """Columns are fetched by name, which brings all of those that share one."""
        name = self.schema.field(column).name
        occurrence = self.schema.get_all_field_indices(name).index(column)
        return table.column(table.schema.get_all_field_indices(name)[occurrence])


class _Feather(Columnar):
    def __init__(self, path: Path, file: DataFile) -> None:
        self.source = pa.OSFile(str(path))
        super().__init__(pa.ipc.open_file(self.source).schema, sum(map(len, self.pieces(0))), file)

    def _reader(self, columns: list[int]) -> Any:
        return pa.ipc.open_file(self.source, options=pa.ipc.IpcReadOptions(included_fields=columns))

    def scan(self, columns: list[int]) -> list[Any]:
        in_order = sorted(columns)
        found = dict(zip(in_order, self._reader(in_order).read_all().columns, strict=True))
        return [found[column] for column in columns]

    def pieces(self, column: int) -> Iterator[Any]:
        reader = self._reader([column])
        return (reader.get_batch(index).column(0) for index in range(reader.num_record_batches))


class _FirstFeather(Columnar):
    """Version 1, which R's package feather writes. It is never compressed, and is read whole."""

    def __init__(self, path: Path, file: DataFile) -> None:
        from pyarrow.feather import read_table

        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self.table = read_table(path)
        super().__init__(self.table.schema, self.table.num_rows, file)

    def chunks(self, column: int) -> Iterator[Any]:
        return iter(self.table.column(column).chunks)
