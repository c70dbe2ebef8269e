"""A data set as row blocks. Only its matrix is never whole: vectors of length n are."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from binreg import limits
from binreg.arrays import Bools, Floats, Ints, Rows
from binreg.errors import UserError
from binreg.stats.parallel import map_ordered

R = TypeVar("R")
BLOCK_CELLS = 2**19  # 4 MB stay in the processor's cache; with less, threads queue for the interpreter's lock
_USE_BLOCKS = "Use fewer rows or columns, or a method that works in blocks, such as robust or clustered errors."


@dataclass(frozen=True)
class Block:
    """Some rows of a data set: the unit of work of every estimator."""

    x: Floats  # one row for each column of the design, so that each is contiguous
    y: Floats
    weights: Floats | None
    span: Rows
    offset: Floats | None = None

    def index(self, coefficients: Floats) -> Floats:
        """The linear predictor of each row."""
        index = coefficients @ self.x
        return index if self.offset is None else index + self.offset

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    def weighted(self, values: Floats) -> Floats:
        return values if self.weights is None else values * self.weights

    def total(self, values: Floats) -> Floats:
        """The sum of weight × value × x. `@` would hold the interpreter's lock, as it does for any small result."""
        return self.x.dot(self.weighted(values))


@dataclass(frozen=True)
class Blocks:
    """A model's matrix, outcome and weights. The matrix is made block by block, and kept only if it fits."""

    make: Callable[[Rows], Floats]  # the matrix of some of these rows
    width: int
    y: Floats
    weights: Floats | None = None
    frequency_weighted: bool = False  # the weights count identical rows
    positions: Ints | None = None  # of these rows in the sample, once some have been dropped
    keep: bool = True  # whether blocks are worth keeping between passes, if they fit
    fill: Callable[[Rows, Floats], object] | None = None  # as `make`, but into a given array, which spares a copy
    offset: Floats | None = None  # the part of each row's index that has no coefficient
    _kept: dict[int, Floats] = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def n(self) -> float:
        """The number of observations, which with frequency weights is their sum."""
        return self.total_weight if self.frequency_weighted else len(self)

    @property
    def total_weight(self) -> float:
        return len(self) if self.weights is None else float(self.weights.sum())

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def spans(self) -> list[slice]:
        return spans_of(len(self), self.width)

    @property
    def is_in_memory(self) -> bool:
        return len(self._kept) == len(self.spans)

    def block(self, span: slice) -> Block:
        """The block of one of the `spans`."""
        if self._storage is None:
            x = self.make(span)
        elif span.start in self._kept:
            x = self._kept[span.start]
        else:
            cells = self._storage[span.start * self.width : span.stop * self.width]
            x = cells.reshape(self.width, span.stop - span.start)
            if self.fill:
                self.fill(span, x)
            else:
                x[:] = self.make(span)
            self._kept[span.start] = x
        return Block(x, self.y[span], _part(self.weights, span), span, _part(self.offset, span))

    def rows(self, rows: Rows) -> Block:
        """Any of the rows as one block, whose `span` is these `rows`."""
        return Block(self.rows_of(rows), self.y[rows], _part(self.weights, rows), rows, _part(self.offset, rows))

    @cached_property
    def _storage(self) -> Floats | None:
        """Room for all kept blocks. One allocation gets huge pages, which saves a third of a large fit's time."""
        cells = self.width * len(self)
        return np.empty(cells) if self.keep and 8 * cells <= limits.MATRIX_BYTES else None

    def map(self, function: Callable[[Block], R], every: int = 1) -> Iterator[R]:
        """`function` of each block in order, or of only every so many, computed on several threads."""
        return map_ordered(lambda span: function(self.block(span)), self.spans[::every])

    def sum(self, function: Callable[[Block], tuple[Any, ...]], every: int = 1) -> tuple[Any, ...]:
        """The sum over blocks of each element of the tuple that `function` returns."""
        results = self.map(function, every)
        total = next(results)
        for parts in results:
            total = tuple(a + b for a, b in zip(total, parts, strict=True))
        return total

    def per_row(self, function: Callable[[Block], NDArray[Any]], dtype: type = float) -> NDArray[Any]:
        """One vector for all rows, from the values that `function` gives for each block's."""
        result: NDArray[Any] = np.empty(len(self), dtype)
        for span, values in zip(self.spans, self.map(function), strict=True):
            result[span] = values
        return result

    def matrix(self, purpose: str) -> Floats:
        """The matrix at once, for the few methods that cannot work block by block."""
        require_room(8 * self.width * len(self), purpose)
        return np.concatenate(list(self.map(lambda block: block.x)), axis=1)

    def of_sample(self, vector: NDArray[Any]) -> NDArray[Any]:
        """These rows of a vector that covers the whole sample."""
        return vector if self.positions is None else vector[self.positions]

    def rows_of(self, rows: Rows) -> Floats:
        """As `make`, but from a kept block where there is one."""
        kept = self._kept.get(rows.start) if isinstance(rows, slice) else None
        return kept if kept is not None and kept.shape[1] == len(self.y[rows]) else self.make(rows)

    def transformed(self, function: Callable[[Floats, Rows], Floats], width: int, keep: bool = True) -> Blocks:
        """The same rows with other columns, which `function` makes from a block's matrix and its rows."""
        return replace(
            self, make=lambda rows: function(self.rows_of(rows), rows), width=width, keep=keep, fill=None, _kept={}
        )

    def subset(self, chosen: Bools) -> Blocks:
        if chosen.all():
            return self
        rows = np.flatnonzero(chosen)
        return replace(
            self,
            make=lambda within: self.make(rows[within]),
            y=self.y[rows],
            weights=_part(self.weights, rows),
            offset=_part(self.offset, rows),
            positions=rows if self.positions is None else self.positions[rows],
            fill=None,
            _kept={},
        )


def _part(vector: Floats | None, rows: Rows) -> Floats | None:
    return None if vector is None else vector[rows]


def spans_of(rows: int, width: int, first: int = 0) -> list[slice]:
    """Splits rows into blocks of about `BLOCK_CELLS` cells, whatever the number of threads."""
    size = min(max(BLOCK_CELLS // max(width, 1), 2048), 32_768)
    return [slice(start, min(start + size, rows)) for start in range(first, rows, size)]


def require_room(size: float, purpose: str, fix: str = _USE_BLOCKS) -> None:
    """Refuses work that needs more than the limit of bytes at once. `size` is in bytes."""
    if size > limits.MATRIX_BYTES:
        most = limits.MATRIX_BYTES / 2**30
        raise UserError(f"{purpose} needs {size / 2**30:.1f} GiB at once; the limit is {most:.1f} GiB.", fix)
