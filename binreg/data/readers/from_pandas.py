"""The columns of a pandas DataFrame."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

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


class PandasTable(Table):
    """Later edits of the DataFrame do not reach it."""

    def __init__(self, data: pd.DataFrame) -> None:
        copies_on_write = int(pd.__version__.split(".")[0]) >= 3
        self.data = data.copy(deep=not copies_on_write)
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
