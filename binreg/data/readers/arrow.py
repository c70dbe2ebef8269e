"""Arrow arrays to numpy by way of their buffers: pyarrow's own conversions would import pandas."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from binreg.arrays import Bools
from binreg.data.readers.table import RawTexts

_MANY_TEXTS = 50_000
_SORTABLE = (pa.binary(), pa.string(), pa.large_string())


def _bits(buffer: Any, chunk: Any) -> Bools:
    return np.unpackbits(np.frombuffer(buffer, np.uint8), bitorder="little")[chunk.offset :][: len(chunk)].view(bool)


def present(chunk: Any) -> Bools:
    """Which of a chunk's cells are not null."""
    return _bits(chunk.buffers()[0], chunk) if chunk.null_count else np.ones(len(chunk), bool)


def view(chunk: Any) -> NDArray[Any]:
    """A chunk's stored numbers, whatever they are in its gaps. Dates and times are stored as integers."""
    kind = chunk.type
    if pa.types.is_boolean(kind):
        return _bits(chunk.buffers()[1], chunk)
    if pa.types.is_floating(kind):
        letter = "f"
    elif pa.types.is_unsigned_integer(kind):
        letter = "u"
    else:
        letter = "i"
    from_start = np.frombuffer(chunk.buffers()[1], f"{letter}{kind.bit_width // 8}", chunk.offset + len(chunk))
    return from_start[chunk.offset :]


def gather(chunks: Iterable[Any], length: int, dtype: Any = np.float64, gap: float = np.nan) -> NDArray[Any]:
    """A column that is one whole chunk of that type already is not copied, and may be read-only."""
    array, start = np.empty(length, dtype), 0
    for chunk in filter(len, chunks):
        if len(chunk) == length and not chunk.null_count and (whole := view(chunk)).dtype == dtype:
            return whole
        part = array[start : start + len(chunk)]
        part[:] = view(chunk)
        if chunk.null_count:
            part[~present(chunk)] = gap
        start += len(chunk)
    return array


def dictionary_texts(column: Any, keeps_order: bool = False) -> RawTexts:
    """A chunked array of dictionaries, whose texts may still be bytes."""
    chunks = column.unify_dictionaries().chunks
    positions = gather((chunk.indices for chunk in chunks), len(column), np.int32, -1)
    texts = chunks[0].dictionary if chunks else pa.nulls(0)
    if len(texts) > _MANY_TEXTS and texts.type in _SORTABLE and not keeps_order:  # which halves Python's work on them
        from pyarrow.compute import array_sort_indices, array_take

        order, places = array_sort_indices(texts), np.full(len(texts) + 1, -1, np.int32)
        places[view(order)] = np.arange(len(texts))
        positions, texts = places[positions], array_take(texts, order)
    return RawTexts(positions, texts.to_pylist())


def filled(chunk: Any) -> Bools:
    """The cells of a text file that hold more than white space."""
    if not len(chunk):
        return np.zeros(0, bool)
    if pa.types.is_dictionary(chunk.type):
        return filled(chunk.dictionary)[view(chunk.indices)]
    if not pa.types.is_binary(chunk.type):
        return present(chunk)
    _, offsets, content = chunk.buffers()
    ends = np.frombuffer(offsets, np.int32, chunk.offset + len(chunk) + 1)[chunk.offset :]
    visible = np.frombuffer(content or b"", np.uint8, ends[-1]) > ord(" ")
    return np.diff(np.concatenate([[0], np.cumsum(visible, dtype=np.int32)])[ends]) > 0
