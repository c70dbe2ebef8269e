"""A pandas DataFrame to a Frame, by the same steps as a file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from binreg.data.files import Files
from binreg.data.frame import Frame
from binreg.data.readers.floats import shortest_decimals
from binreg.data.readers.table import (
    Raw,
    RawNumbers,
    RawTexts,
    Table,
    cell_text,
    exceeds_floats,
    from_integers,
    not_single_values,
)
from binreg.data.source import NamedTable
from binreg.data.steps import run_steps
from binreg.spec.base import validate
from binreg.spec.data import Preparation


def frame_from_pandas(
    data: pd.DataFrame, options: Mapping[str, Any] | Preparation | None = None, earlier: Frame | None = None
) -> Frame:
    """Columns are converted when first used, and float64 ones are not copied.

    With `earlier`, these are new rows for a model fitted on that frame: none is filtered out, derived columns keep
    what they learnt there, and columns that the model does not use may be absent.
    """
    steps = options if isinstance(options, Preparation) else validate(Preparation, dict(options or {}))
    rename = {old: new for old, new in steps.rename.items() if earlier is None or old in data.columns}
    files = Files(NamedTable(_PandasTable(data), "the data", rename), steps)
    return run_steps(files, earlier=earlier.learnt if earlier else None)


class _PandasTable(Table):
    def __init__(self, data: pd.DataFrame) -> None:
        self.data = data
        self.labels = data.columns.tolist()
        self.names = list(map(str, self.labels))
        self.has_plain_labels = data.columns.is_unique and data.columns.nlevels == 1  # which are quicker to look up

    def __len__(self) -> int:
        return len(self.data)

    def read(self, column: int) -> Raw:
        label = self.labels[column]
        series = self.data[label] if self.has_plain_labels else self.data.iloc[:, column]
        if series.dtype == np.float64:
            return RawNumbers(series.to_numpy())
        if isinstance(series.dtype, pd.IntervalDtype):
            series = series.astype(pd.CategoricalDtype(ordered=True))  # which keeps them in ascending order
        if isinstance(series.dtype, pd.CategoricalDtype):
            categories = series.cat.categories
            widened = shortest_decimals(categories.to_numpy()) if categories.dtype == np.float32 else categories
            levels = [cell_text(level) for level in widened.tolist()]
            positions = series.cat.codes.to_numpy(np.int32)
            return RawTexts(positions, levels, declared=True, ordered=True, ranked=bool(series.cat.ordered))
        if types.is_datetime64_any_dtype(series):
            return RawNumbers(_days(series.dt.tz_localize(None) - pd.Timestamp(0).as_unit("s")), is_date=True)
        if types.is_timedelta64_dtype(series):
            return RawNumbers(_days(series))
        if isinstance(series.dtype, pd.PeriodDtype):
            return RawNumbers(_days(series.dt.to_timestamp() - pd.Timestamp(0)), is_date=True)
        if types.is_numeric_dtype(series) and not types.is_complex_dtype(series):
            return _numbers(series)
        try:
            positions, distinct = pd.factorize(series)
        except TypeError:
            raise not_single_values("lists or the like") from None
        cells = distinct.tolist()
        return RawTexts(positions, list(map(cell_text, cells)), declared=all(isinstance(cell, str) for cell in cells))


def _days(durations: Any) -> np.ndarray:
    return (durations / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)


def _numbers(series: pd.Series[Any]) -> Raw:
    stored = series.iloc[:0].to_numpy().dtype  # which sees through pandas' nullable, sparse and Arrow types
    if stored in (np.float16, np.float32):
        return RawNumbers(shortest_decimals(series.to_numpy(stored, na_value=np.nan)))
    numbers = series.to_numpy(float, na_value=np.nan)
    if types.is_integer_dtype(series) and exceeds_floats(numbers):
        return from_integers(series.fillna(0).to_numpy(), ~np.isnan(numbers))
    return RawNumbers(numbers)
