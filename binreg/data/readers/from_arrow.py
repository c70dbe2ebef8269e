"""A table in memory that offers Arrow's C stream, read as a Parquet file's columns are."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

from binreg.data.readers.columnar import Columnar
from binreg.errors import UserError, shorten
from binreg.spec.data import DataFile
from binreg.spec.load import TABLE_IN_MEMORY


class ArrowTable(Columnar):
    """It keeps its own copy of the numbers, whose memory Arrow may share with an array that the user can edit."""

    def __init__(self, data: Any) -> None:
        try:
            table = pa.RecordBatchReader.from_stream(data).read_all()
        except pa.ArrowException as error:
            cause = f"This {type(data).__name__} cannot be read as a table: {shorten(str(error), 200)}"
            raise UserError(cause, "Give a whole table, with only the columns that you need.") from None
        self.columns = list(map(_own_column, table.schema, table.columns))
        fields = [field.with_type(column.type) for field, column in zip(table.schema, self.columns, strict=True)]
        schema = pa.schema(fields, table.schema.metadata)
        super().__init__(schema, table.num_rows, DataFile(path=TABLE_IN_MEMORY, format="feather"))

    def chunks(self, column: int) -> Iterator[Any]:
        return iter(self.columns[column].chunks)


def _own_column(field: Any, column: Any) -> Any:
    """Numbers are copied, and polars' string views become strings, which more of Arrow's functions take."""
    kind = column.type
    if pa.types.is_primitive(kind):
        return pa.chunked_array([pa.concat_arrays([chunk]) for chunk in column.chunks], kind)
    if pa.types.is_string_view(kind):
        return column.cast(pa.large_string())
    if pa.types.is_dictionary(kind):
        values = pa.large_string() if pa.types.is_string_view(kind.value_type) else kind.value_type
        chunks = [
            pa.DictionaryArray.from_arrays(
                pa.concat_arrays([chunk.indices]), chunk.dictionary.cast(values), ordered=kind.ordered
            )
            for chunk in column.chunks
        ]
        column = pa.chunked_array(chunks, pa.dictionary(kind.index_type, values, kind.ordered))
    # A polars Categorical, unlike an Enum, has no order of its own: its dictionary is that of the whole process.
    if any(key.startswith(b"_PL_CATEGORICAL") for key in field.metadata or ()):
        return column.cast(pa.large_string())
    return column
