"""Estimates as a DataFrame."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from binreg.results import CSV_COLUMNS, Estimate


def estimates_frame(estimates: Iterable[Estimate]) -> pd.DataFrame:
    """One row for each estimate, with the columns of results.csv."""
    columns = list(zip(*(row.csv_row() for row in estimates), strict=True)) or [()] * len(CSV_COLUMNS)
    typed = [list(column) if i < 4 else np.array(column, dtype=float) for i, column in enumerate(columns)]
    return pd.DataFrame(dict(zip(CSV_COLUMNS, typed, strict=True)))
