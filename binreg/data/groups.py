"""Whole numbers that stand for combinations of key columns."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from binreg.arrays import Ints
from binreg.data.frame import Values


def group_numbers(keys: Iterable[Values], n_rows: int) -> Ints:
    """From 0 and below `n_rows`, equal in rows whose keys are all equal; -1 where a key has a gap."""
    numbers = np.zeros(n_rows, np.int64)
    for index, key in enumerate(keys):
        ranks = _ranks(key.array)
        combined = _ranks(numbers * n_rows + ranks) if index else ranks
        numbers = np.where((numbers < 0) | key.missing | key.undefined, -1, combined)
    return numbers


def _ranks(array: np.ndarray) -> Ints:
    return np.searchsorted(np.unique(array), array)


def find_rows(keys: Ints, wanted: Ints) -> Ints:
    """The row that has each wanted key, or -1. A negative key is a gap, which matches nothing."""
    order = np.argsort(keys, kind="stable")
    rows = order[np.minimum(np.searchsorted(keys[order], wanted), len(keys) - 1)]
    return np.where((keys[rows] == wanted) & (wanted >= 0), rows, -1)


def repeated_rows(keys: Ints) -> Ints:
    """The rows that share the first key that occurs twice."""
    ordered = np.sort(keys)
    repeats = ordered[1:][(ordered[1:] == ordered[:-1]) & (ordered[1:] >= 0)]
    return np.flatnonzero(keys == repeats[0]) if len(repeats) else np.zeros(0, np.int64)


def picked(values: Values, rows: Ints) -> Values:
    """The values in these rows, and a gap for -1."""
    array = values.array[rows]
    array[rows < 0] = -1 if values.coding else np.nan
    return Values(array, values.coding, values.is_date)
