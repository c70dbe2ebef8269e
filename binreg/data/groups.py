"""Whole numbers that stand for combinations of key columns."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from binreg import limits
from binreg.arrays import Ints, numbered
from binreg.data.frame import Values
from binreg.errors import UserError

_MATCHING_BYTES = 80  # for each row: keys, their order, the partner rows and the values


def require_memory(rows: int, purpose: str) -> None:
    """Matching rows sorts all their keys at once."""
    if (needed := rows * _MATCHING_BYTES) > limits.MATRIX_BYTES:
        import psutil

        if needed > psutil.virtual_memory().available:
            cause = f"{purpose} over {rows:,} rows needs about {needed / 2**30:.1f} GiB, more memory than is free."
            raise UserError(cause, "Make the column beforehand, or build on a larger machine.")


def group_numbers(keys: Iterable[Values], n_rows: int) -> Ints:
    """From 0 and below `n_rows`, equal in rows whose keys are all equal; -1 where a key has a gap."""
    numbers: Ints = np.zeros(n_rows, np.int32)
    gaps = np.zeros(n_rows, bool)
    for index, key in enumerate(keys):
        gaps |= key.gaps
        codes, count = numbered(np.where(gaps, 0, key.array) if gaps.any() else key.array)
        numbers = numbered(numbers * np.int64(count) + codes)[0] if index else codes
    numbers[gaps] = -1
    return numbers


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
