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
    """The groupings whose dummies are absorbed. A vector of effects holds the first one's, then the second's."""

    ways: tuple[Groups, ...]

    @cached_property
    def starts(self) -> list[int]:
        """Where each grouping's effects begin in that vector, and last its length."""
        return np.cumsum([0] + [way.count for way in self.ways]).tolist()

    @cached_property
    def parameters(self) -> int:
        """The groups, less one for each set of them that two groupings connect: exact for two, as in reghdfe."""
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
        """Renumbered for the rows that a fit has kept."""
        return FixedEffects(tuple(way.within(data) for way in self.ways))

    def sums(self, data: Blocks, multiplier: Callable[[Block], Floats]) -> Floats:
        """The sum of multiplier × x in each group, with a row for each column of x."""
        return group_sums(data, self.ways, multiplier)

    def totals(self, values: Floats, rows: Rows = slice(None)) -> Floats:
        """The sum of `values` in each group."""
        return np.concatenate([np.bincount(way.codes[rows], values, way.count) for way in self.ways])

    def expand(self, effects: Floats, rows: Rows = slice(None)) -> Floats:
        """Each row's sum of its groups' effects, along the last axis."""
        ways = zip(self.ways, self.starts[:-1], strict=True)
        parts = [effects.take(way.codes[rows] + start, axis=-1) for way, start in ways]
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
        """The effects whose weighted group sums are each row of `sums`.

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

        def mean_in_largest(rest: Floats) -> Floats:
            """What the other groupings' effects add to the mean of each of the largest one's groups."""
            pieces = zip(others, np.split(rest, parts), strict=True)
            return sum(cross[self._largest, way] @ piece for way, piece in pieces) / sizes[is_large]

        def sums_in_others(large: Floats) -> Floats:
            return np.vstack([cross[way, self._largest] @ large for way in others])

        def schur_complement(rest: Floats) -> Floats:
            pieces = dict(zip(others, np.split(rest, parts), strict=True))
            among = [sum((cross[a, b] @ pieces[b] for b in others if b != a), np.zeros_like(pieces[a])) for a in others]
            return sizes[~is_large] * rest + np.vstack(among) - sums_in_others(mean_in_largest(rest))

        means = sums.T[is_large] / sizes[is_large]
        guess = None if start is None else start.T[~is_large]
        right = sums.T[~is_large] - sums_in_others(means)
        rest = _conjugate_gradients(schur_complement, right, sizes[~is_large], tolerances, guess)
        effects = np.empty_like(sums)
        effects[:, is_large], effects[:, ~is_large] = (means - mean_in_largest(rest)).T, rest.T
        return effects


def _conjugate_gradients(
    apply: Callable[[Floats], Floats], right: Floats, diagonal: Floats, tolerances: Floats, start: Floats | None
) -> Floats:
    """Solves `apply(x) = right` for each column of `right`, preconditioned by the `diagonal`."""
    solution = np.zeros_like(right) if start is None else start.copy()
    residual = right.copy() if start is None else right - apply(start)
    direction = residual / diagonal
    size = np.sum(residual * direction, axis=0)
    for _ in range(20_000):
        unfinished = np.flatnonzero(size > tolerances**2)
        if not unfinished.size:
            return solution
        heading = np.ascontiguousarray(direction[:, unfinished])
        image = apply(heading)
        curvature = np.sum(heading * image, axis=0)
        if not np.all(curvature > 1e-100 * size[unfinished]):
            break
        length = size[unfinished] / curvature
        solution[:, unfinished] += length * heading
        residual[:, unfinished] -= length * image
        scaled = residual[:, unfinished] / diagonal
        previous, size[unfinished] = size[unfinished], np.sum(residual[:, unfinished] * scaled, axis=0)
        direction[:, unfinished] = scaled + size[unfinished] / previous * heading
    raise not_converged("The solution for the fixed effects")


@dataclass(frozen=True)
class Absorbed:
    """The fixed effects of a solved model, on the rows that it has kept."""

    effects: FixedEffects
    estimates: Floats  # one for each group
    projection: Floats  # the design's columns regressed on the dummies, one row each
    weights: Floats  # of that regression
    within_squares: float | None = None  # of a linear model's outcome
