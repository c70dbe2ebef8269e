"""Names for the array types used throughout, and the numbering of an array's distinct values."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]  # always float64, which numpy's stubs cannot follow through linear algebra
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]
Rows = slice | Ints  # positions in a table, in ascending order

_SPAN = 2**18  # rows numbered at once, which bounds the temporary arrays
_FEW = 16


def numbered(values: NDArray[Any]) -> tuple[Ints, int]:
    """Each value's place among the distinct values, from 0 in ascending order, and their count."""
    low, high = values.min(), values.max()
    codes = np.empty(len(values), np.int32)
    spans = [slice(start, start + _SPAN) for start in range(0, len(values), _SPAN)]
    if high - low < min(16 * len(values), 2**26):  # small whole numbers need no sort
        for span in spans:
            codes[span] = values[span] - low
        if all(np.array_equal(codes[span] + low, values[span]) for span in spans):
            present = np.zeros(int(high - low) + 1, bool)
            present[codes] = True
            numbers = np.cumsum(present, dtype=np.int32) - 1
            return codes if present.all() else numbers[codes], int(numbers[-1]) + 1
    distinct = np.sort(values)  # faster than np.unique, which hashes
    distinct = distinct[np.append(True, distinct[1:] != distinct[:-1])]
    for span in spans:
        order = np.argsort(values[span]) if len(distinct) > _FEW else slice(None)  # searching in order stays in cache
        codes[span][order] = np.searchsorted(distinct, values[span][order])
    return codes, len(distinct)
