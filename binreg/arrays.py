"""Names for the array types used throughout."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]  # always float64, which numpy's stubs cannot follow through linear algebra
Ints = NDArray[np.signedinteger[Any]]
Bools = NDArray[np.bool_]
Rows = slice | Ints  # positions in a table, in ascending order
