"""What pandas notes beside the columns of a Parquet or Feather file: periods, intervals and a counting index."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa

from binreg.data.readers import arrow
from binreg.data.readers.table import Raw, RawNumbers, RawTexts

_BRACKETS = {"right": ("(", "]"), "left": ("[", ")"), "both": ("[", "]"), "neither": ("(", ")")}


def counting_indexes(schema: Any) -> dict[str, range]:
    """A named index of evenly spaced whole numbers is stored as no column, but as its start and step."""
    try:
        indexes = [index for index in schema.pandas_metadata["index_columns"] if isinstance(index, dict)]
        named = [index for index in indexes if index["name"] is not None and str(index["name"]) not in schema.names]
        return {str(index["name"]): range(index["start"], index["stop"], index["step"]) for index in named}
    except (LookupError, TypeError, ValueError):  # another program wrote the file
        return {}


def extension_of(field: Any) -> tuple[str, bytes]:
    """The name and settings of a column's extension type, which pyarrow knows only once pandas has registered it."""
    if isinstance(field.type, pa.ExtensionType):
        return field.type.extension_name, field.type.__arrow_ext_serialize__()
    notes = field.metadata or {}
    return notes.get(b"ARROW:extension:name", b"").decode(errors="replace"), notes.get(b"ARROW:extension:metadata", b"")


def read_periods(chunks: Iterable[Any], length: int, settings: bytes) -> Raw:
    """Each period as the date on which it starts."""
    import pandas as pd

    stored = [getattr(chunk, "storage", chunk) for chunk in chunks]
    plain = (chunk.dictionary_decode() if pa.types.is_dictionary(chunk.type) else chunk for chunk in stored)
    ordinals = arrow.gather(plain, length, np.int64, pd.NaT.value)
    periods = pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(json.loads(settings)["freq"]))
    return RawNumbers(np.array((periods.to_timestamp() - pd.Timestamp(0)) / pd.Timedelta(days=1)), is_date=True)


def read_intervals(chunks: Iterable[Any], length: int, settings: bytes) -> Raw:
    """Levels in ascending order, named as pandas prints them: `(0, 5]`."""
    opening, closing = _BRACKETS[json.loads(settings)["closed"]]
    cells = (cell for chunk in chunks for cell in getattr(chunk, "storage", chunk).to_pylist())
    ends = [(cell["left"], cell["right"]) if cell and cell["left"] is not None else None for cell in cells]
    positions = {pair: position for position, pair in enumerate(sorted(filter(None, set(ends))))}
    levels = [f"{opening}{left}, {right}{closing}" for left, right in positions]
    rows = np.fromiter((positions[pair] if pair else -1 for pair in ends), np.int32, length)
    return RawTexts(rows, levels, declared=True, ordered=True, ranked=True)


READERS = {"pandas.period": read_periods, "pandas.interval": read_intervals}
