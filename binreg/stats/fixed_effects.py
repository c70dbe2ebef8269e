"""Least squares on the dummies of one or several groupings, without ever making them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from binreg.arrays import Floats, Rows
from binreg.stats.blocks import Block, Blocks
from binreg.stats.groups import Groups, crossed, group_sums
from binreg.stats.newton import not_converged


@dataclass(frozen=True)
class FixedEffects:
    """A vector of levels holds the first grouping's, then the second's, and so on."""

    ways: tuple[Groups, ...]

    @cached_property
    def starts(self) -> list[int]:
        return np.cumsum([0] + [way.count for way in self.ways]).tolist()

    @cached_property
    def parameters(self) -> int:
        """The levels, less one for each set of groups that two groupings connect: exact for two, as in reghdfe."""
        if len(self.ways) == 1:
            return self.starts[-1]
        from scipy.sparse.csgraph import connected_components

        redundant = [0] * len(self.ways)
        for a, b, _, (columns, starts) in self._pairs:
            first, second = self.ways[a].count, self.ways[b].count
            edges = np.ones(len(columns)), columns + first, np.append(starts, np.full(second, starts[-1]))
            sets = connected_components(sparse.csr_array(edges, shape=(first + second,) * 2), directed=False)[0]
            coarser = a if first <= second else b
            redundant[coarser] = max(redundant[coarser], sets)
        return self.starts[-1] - sum(redundant)

    def within(self, data: Blocks) -> FixedEffects:
        return FixedEffects(tuple(way.within(data) for way in self.ways))

    def sums(self, data: Blocks, multiplier: Callable[[Block], Floats]) -> Floats:
        return group_sums(data, self.ways, multiplier)

    def totals(self, values: Floats, rows: Rows = slice(None)) -> Floats:
        return np.concatenate([np.bincount(way.codes[rows], values, way.count) for way in self.ways])

    def expand(self, levels: Floats, rows: Rows = slice(None)) -> Floats:
        """Each row's sum of its groups' levels, along the last axis."""
        parts = [
            levels.take(way.codes[rows] + start, axis=-1) for way, start in zip(self.ways, self.starts, strict=False)
        ]
        return sum(parts[1:], parts[0])

    @cached_property
    def _largest(self) -> int:
        return int(np.argmax([way.count for way in self.ways]))

    @cached_property
    def _pairs(self) -> list[tuple[int, int, Groups, Any]]:
        """For each two groupings, the cells in which they cross and those cells' sparse layout."""
        pairs = []
        for a, first in enumerate(self.ways):
            for b, second in enumerate(self.ways[:a]):
                cells = crossed(first, second)
                starts = np.append(0, np.cumsum(np.bincount(cells.label(first.codes), minlength=first.count)))
                pairs.append((a, b, cells, (cells.label(second.codes), starts)))
        return pairs

    def solve(self, weights: Floats, sums: Floats, tolerances: Floats, start: Floats | None = None) -> Floats:
        """The levels whose weighted group sums are each row of `sums`.

        The largest grouping is eliminated exactly and conjugate gradients solve for the rest, on the cross-table
        of the groupings rather than on the rows.
        """
        sizes = np.maximum(self.totals(weights), 1e-300)[:, None]
        if len(self.ways) == 1:
            return sums / sizes.T

        cross: dict[tuple[int, int], Any] = {}
        for a, b, cells, layout in self._pairs:
            table = sparse.csr_array((cells.sizes(weights), *layout), shape=(self.ways[a].count, self.ways[b].count))
            cross[a, b], cross[b, a] = table, table.T
        others = [way for way in range(len(self.ways)) if way != self._largest]
        is_large = np.repeat(np.arange(len(self.ways)) == self._largest, np.diff(self.starts))
        parts = np.cumsum([self.ways[way].count for way in others])[:-1]

        def spill(rest: Floats) -> Floats:
            """What the other groupings' levels add to the mean of each of the largest one's groups."""
            pieces = zip(others, np.split(rest, parts), strict=True)
            return sum(cross[self._largest, way] @ piece for way, piece in pieces) / sizes[is_large]

        def gather(large: Floats) -> Floats:
            return np.vstack([cross[way, self._largest] @ large for way in others])

        def apply(rest: Floats) -> Floats:
            pieces = dict(zip(others, np.split(rest, parts), strict=True))
            among = [sum((cross[a, b] @ pieces[b] for b in others if b != a), 0 * pieces[a]) for a in others]
            return sizes[~is_large] * rest + np.vstack(among) - gather(spill(rest))

        means = sums.T[is_large] / sizes[is_large]
        guess = None if start is None else start.T[~is_large]
        rest = _conjugate_gradients(apply, sums.T[~is_large] - gather(means), sizes[~is_large], tolerances, guess)
        levels = np.empty_like(sums)
        levels[:, is_large], levels[:, ~is_large] = (means - spill(rest)).T, rest.T
        return levels


def _conjugate_gradients(
    apply: Callable[[Floats], Floats], right: Floats, diagonal: Floats, tolerances: Floats, start: Floats | None
) -> Floats:
    solution = np.zeros_like(right) if start is None else start.copy()
    residual = right.copy() if start is None else right - apply(start)
    direction = residual / diagonal
    size = np.sum(residual * direction, axis=0)
    for _ in range(20_000):
        if not (going := np.flatnonzero(size > tolerances**2)).size:
            return solution
        image = apply(heading := np.ascontiguousarray(direction[:, going]))
        curvature = np.sum(heading * image, axis=0)
        if not np.all(curvature > 1e-100 * size[going]):
            break
        length = size[going] / curvature
        solution[:, going] += length * heading
        residual[:, going] -= length * image
        scaled = residual[:, going] / diagonal
        previous, size[going] = size[going], np.sum(residual[:, going] * scaled, axis=0)
        direction[:, going] = scaled + size[going] / previous * heading
    raise not_converged("The solution for the fixed effects")


@dataclass(frozen=True)
class Absorbed:
    """The fixed effects of a solved model, on the rows that it has left."""

    effects: FixedEffects
    levels: Floats
    projection: Floats  # the design's columns regressed on the dummies, one row each
    weights: Floats  # of that regression
    within_squares: float | None = None  # of a linear model's outcome
