"""A pandas, polars or Arrow table as a Table, which then takes the same steps as a file."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from binreg.data.files import Files
from binreg.data.frame import Frame
from binreg.data.readers.from_pandas import PandasTable
from binreg.data.readers.table import RawNumbers, Table
from binreg.data.source import NamedTable
from binreg.data.steps import run_steps
from binreg.errors import UserError
from binreg.spec.base import validate
from binreg.spec.data import Preparation
from binreg.spec.load import TABLE_IN_MEMORY


def table_in_memory(data: Any) -> Table:
    """The table as it is now: later edits of `data` do not reach it."""
    if isinstance(data, pd.DataFrame):
        return PandasTable(data)
    if hasattr(data, "__arrow_c_stream__"):  # which polars, pyarrow, DuckDB and others offer
        from binreg.data.readers.from_arrow import ArrowTable

        return ArrowTable(data)
    fix = "Call its `collect()` first." if hasattr(data, "collect") else "Convert it first."
    cause = f"The data must be a pandas DataFrame, or a polars or Arrow table, not a {type(data).__name__}."
    raise UserError(cause, fix)


def frame_in_memory(data: Any, options: Mapping[str, Any] | None = None, earlier: Frame | None = None) -> Frame:
    """All columns of a table, each converted when first used.

    With `earlier`, these are new rows for a model fitted on that frame: none is filtered out, derived columns keep
    what they learnt there, and columns that the model does not use may be absent.
    """
    table = data if isinstance(data, Table) else table_in_memory(data)
    steps = validate(Preparation, dict(options or {}))
    rename = {old: new for old, new in steps.rename.items() if earlier is None or old in table.names}
    files = Files(NamedTable(table, TABLE_IN_MEMORY, rename), steps)
    return run_steps(files, earlier=earlier.learnt if earlier else None)


def content_digest(table: Table) -> str:
    """The SHA-256 of the names and values of all columns, which stands in for that of a file."""
    hashed = hashlib.sha256(repr((list(table.names), len(table))).encode())
    for column in range(len(table.names)):
        try:
            raw = table.read(column)
        except UserError:  # such as a column of lists, which no model can use either
            hashed.update(b"unreadable")
            continue
        if isinstance(raw, RawNumbers):
            hashed.update(np.where(np.isnan(raw.array), np.nan, raw.array).data)  # a NaN has many bit patterns
        else:
            hashed.update(np.ascontiguousarray(raw.positions, np.int32).data)
        hashed.update(ascii([part for part in vars(raw).values() if not isinstance(part, np.ndarray)]).encode())
    return hashed.hexdigest()
