"""Rows in groups: numbering them, and sums within them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from binreg.arrays import Floats, Ints, numbered
from binreg.stats.blocks import Block, Blocks


@dataclass(frozen=True)
class Groups:
    """A partition of the rows, such as clusters, strata or the levels of a fixed effect."""

    codes: Ints  # from 0, in ascending order of the values, with none unused
    count: int

    @classmethod
    def of(cls, values: NDArray[Any]) -> Groups:
        """The groups of rows with equal values."""
        return cls(*numbered(values))

    def within(self, data: Blocks) -> Groups:
        """Renumbered for the rows that a fit has kept."""
        return self if data.positions is None else Groups.of(self.codes[data.positions])

    def sizes(self, weights: Floats | None = None) -> NDArray[Any]:
        """Each group's number of rows, or its sum of `weights`."""
        return np.bincount(self.codes, weights, self.count)

    def members(self) -> list[Ints]:
        """The rows of each group."""
        return np.split(np.argsort(self.codes, kind="stable"), np.cumsum(self.sizes())[:-1])

    def is_nested_in(self, outer: Groups) -> bool:
        """Whether each group lies within one of the `outer` groups."""
        return self.count >= outer.count and np.array_equal(self.label(outer.codes)[self.codes], outer.codes)

    def label(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each group, the value of one of its rows."""
        labels = np.empty(self.count, values.dtype)
        labels[self.codes] = values
        return labels


def crossed(*groupings: Groups) -> Groups:
    """The cells of the groupings' cross-classification that have a row."""
    return reduce(lambda a, b: Groups.of(a.codes.astype(np.int64) * b.count + b.codes), groupings)


def group_sums(
    data: Blocks, ways: Sequence[Groups], multiplier: Callable[[Block], Floats], only: range | None = None
) -> Floats:
    """The sum of multiplier × x in each group of each way in turn, or in `only` some: a row for each column of x."""
    wanted = [only or range(way.count) for way in ways]

    def in_way(x: Floats, codes: Ints, way: Groups, part: range) -> tuple[Ints | slice, Floats]:
        if len(part) < way.count:
            inside = (codes >= part.start) & (codes < part.stop)
            codes, x = codes[inside] - part.start, x[:, inside]
        if len(part) <= len(codes):
            return slice(None), sum_by(codes, len(part), x)
        present, codes = np.unique(codes, return_inverse=True)  # so that a block costs its rows, not all groups
        return present, sum_by(codes, len(present), x)

    def of_block(block: Block) -> list[tuple[Ints | slice, Floats]]:
        # The sparse product's order, made once for all ways, and after the multiplication has fetched the block.
        x = np.asfortranarray(block.x * multiplier(block))
        return [in_way(x, way.codes[block.span], way, part) for way, part in zip(ways, wanted, strict=True)]

    totals = [np.zeros((len(part), data.width)) for part in wanted]
    for parts in data.map(of_block):
        for total, (present, sums) in zip(totals, parts, strict=True):
            total[present] += sums.T
    return (totals[0] if len(totals) == 1 else np.vstack(totals)).T


def sum_by(codes: Ints, count: int, x: Floats) -> Floats:
    """The sum of each row of `x` within each of `count` groups, as a product with their sparse dummies."""
    places = np.arange(len(codes) + 1, dtype=codes.dtype)
    members = sparse.csc_array((np.ones(len(codes)), codes, places), (count, len(codes)))
    return (members @ x.T).T


def group_grams(x: Floats, groups: Groups, batch: int) -> Iterator[Floats]:
    """Each group's x x', stacked in batches."""
    order = np.argsort(groups.codes.astype(np.min_scalar_type(groups.count)), kind="stable")  # short ones sort by radix
    x, ends = x.take(order, axis=1).T, np.append(0, np.cumsum(groups.sizes()))
    for first in range(0, groups.count, batch):
        if groups.count == len(x):
            yield x[first : first + batch, :, None] * x[first : first + batch, None, :]
        else:
            parts = (x[ends[g] : ends[g + 1]] for g in range(first, min(first + batch, groups.count)))
            yield np.array([part.T @ part for part in parts])
