"""The ordered logit and probit: P(Y ≤ j) = F(cut_j − xb). The parameters are the cutpoints, then the slopes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from binreg.arrays import Bools, Floats, Ints
from binreg.stats.basis import Basis
from binreg.stats.blocks import Block, Blocks
from binreg.stats.families import LINEAR, LOGIT, Family
from binreg.stats.gram import gram
from binreg.stats.predictor import Derivatives, FamilyMean, Predictor


@dataclass(frozen=True)
class _Intervals:
    """Each row's probability as F(a) − F(b), with a = sign × (cut[near] − index) and b the same at cut[far].

    F is symmetric, so `sign` can put the interval in the left tail, where the difference loses no digits.
    """

    near: Ints
    far: Ints
    sign: Floats
    log_probability: Floats
    d_a: Floats  # the derivatives of the log-probability
    d_b: Floats
    d_aa: Floats  # and minus its second derivatives
    d_bb: Floats

    def by_cutpoint(self, cutpoints: int, at_near: Floats, at_far: Floats) -> Floats:
        """Two numbers of each row, spread over a matrix with a row for each cutpoint."""
        spread, rows = np.zeros((cutpoints, len(self.sign))), np.arange(len(self.sign))
        spread[self.far, rows] = at_far  # zero where there is no second cutpoint, and then overwritten
        spread[self.near, rows] = at_near
        return spread


@dataclass(frozen=True)
class OrderedLikelihood:
    """The design's first column is the intercept, whose place the cutpoints take. Margin 0 is to the upper one."""

    tail: Family  # logit or probit
    cutpoints: int

    def parameter_basis(self, columns: Basis) -> Basis:
        def in_parameters(rows: Floats) -> Floats:
            return np.hstack([np.repeat(-rows[:, :1], self.cutpoints, axis=1), rows[:, 1:]])

        cutpoints = np.eye(self.cutpoints, self.cutpoints + len(columns.kept) - 1)
        transform = np.vstack([cutpoints, in_parameters(columns.transform[1:])])
        kept = np.append(np.ones(self.cutpoints, bool), columns.kept[1:])
        return Basis(kept, transform, np.eye(len(transform)), in_parameters(columns.null_space))

    def start(self, data: Blocks, constant: Floats, shares: Floats) -> Floats:
        cuts = self.tail.link(np.cumsum(shares)[:-1]) + (0 if data.offset is None else data.offset.mean())
        return np.append(cuts, np.zeros(data.width - 1))

    def existing_margins(self, y: Floats) -> Bools:
        return np.array([y < self.cutpoints, y > 0])

    def margins(self, block: Block, which: Ints) -> tuple[Floats, Floats | None]:
        sign = np.where(which == 0, 1.0, -1.0)
        at_cutpoint = np.arange(self.cutpoints)[:, None] == block.y - which
        return sign * np.vstack([at_cutpoint, -block.x[1:]]), None if block.offset is None else -sign * block.offset

    def largest_change(self, step: Floats, block: Block) -> float:
        cuts, index = step[: self.cutpoints], step[self.cutpoints :] @ block.x[1:]
        return float(max(cuts.max() - index.min(), index.max() - cuts.min()))

    def _intervals(self, parameters: Floats, block: Block, finite: Bools) -> _Intervals:
        cuts, y = parameters[: self.cutpoints], block.y.astype(np.intp)
        index = block.index(np.append(0, parameters[self.cutpoints :]))
        upper, lower = np.where(finite[0], y, y - 1), np.where(finite[1], y - 1, y)  # the same if there is only one
        has_both = finite[0] & finite[1]
        is_mirrored = np.where(has_both, cuts[upper] + cuts[lower] > 2 * index, finite[1])
        near, far = np.where(is_mirrored, lower, upper), np.where(is_mirrored, upper, lower)
        sign = np.where(is_mirrored, -1.0, 1.0)
        log_a, mills_a, curvature_a = self.tail.likelihood(sign * (cuts[near] - index), np.ones(1))
        log_b, mills_b, curvature_b = self.tail.likelihood(sign * (cuts[far] - index), np.ones(1))
        ratio = np.exp(log_b - log_a) * has_both
        share_a = 1 / (1 - ratio)  # F(a) over the probability
        share_b = ratio * share_a
        d_a, d_b = mills_a * share_a, -mills_b * share_b
        d_aa = d_a**2 - (mills_a**2 - curvature_a) * share_a
        d_bb = d_b**2 + (mills_b**2 - curvature_b) * share_b
        return _Intervals(near, far, sign, log_a - np.log(share_a), d_a, d_b, d_aa, d_bb)

    def derivatives(self, parameters: Floats, block: Block, finite: Bools) -> tuple[float, Floats, Floats]:
        rows, count, x = self._intervals(parameters, block, finite), self.cutpoints, block.x[1:]
        d_a, d_b = block.weighted(rows.sign * rows.d_a), block.weighted(rows.sign * rows.d_b)
        d_aa, d_bb, d_ab = map(block.weighted, (rows.d_aa, rows.d_bb, rows.d_a * rows.d_b))
        d_cuts = np.bincount(rows.near, d_a, count) + np.bincount(rows.far, d_b, count)
        between = np.bincount(rows.near * count + rows.far, d_ab, count**2).reshape(count, count)
        diagonal = np.bincount(rows.near, d_aa, count) + np.bincount(rows.far, d_bb, count)
        at_near, at_far = d_aa + d_ab, d_bb + d_ab
        cross = -rows.by_cutpoint(count, at_near, at_far).dot(x.T)
        hessian = np.block([[np.diag(diagonal) + between + between.T, cross], [cross.T, gram(x, at_near + at_far)]])
        value = float(block.weighted(rows.log_probability).sum())
        return value, np.append(d_cuts, -x.dot(d_a + d_b)), hessian

    def scores(self, parameters: Floats, block: Block, finite: Bools) -> Floats:
        rows = self._intervals(parameters, block, finite)
        d_a, d_b = rows.sign * rows.d_a, rows.sign * rows.d_b
        return np.vstack([rows.by_cutpoint(self.cutpoints, d_a, d_b), -(d_a + d_b) * block.x[1:]])

    def latent_index(self, columns: int, offsets: int) -> Predictor:
        """xb, which has no intercept."""
        plain = Predictor.single_index(LINEAR, columns, offsets)
        is_slope = plain.signs * (plain.positions > 0)
        positions = np.where(is_slope, plain.positions + self.cutpoints - 1, 0)
        return Predictor(plain.response, positions, is_slope, plain.fixed)

    def probability(self, category: int, columns: int, offsets: int) -> Predictor:
        """From the indices cut − xb of the cutpoints on either side of a category."""
        latent = self.latent_index(columns, offsets)
        cuts = [cut for cut in (category, category - 1) if 0 <= cut < self.cutpoints]
        positions = np.repeat(latent.positions, len(cuts), axis=0)
        signs, fixed = np.repeat(-latent.signs, len(cuts), axis=0), np.repeat(-latent.fixed, len(cuts), axis=0)
        positions[:, 0], signs[:, 0] = cuts, 1
        if len(cuts) == 2:
            return Predictor(BetweenCutpoints(self.tail), positions, signs, fixed)
        side = 1 if category == 0 else -1
        return Predictor(FamilyMean(self.tail), positions, side * signs, side * fixed)


@dataclass(frozen=True)
class BetweenCutpoints:
    """F of the first index less F of the second."""

    distribution: Family
    scale: Family = LOGIT

    def mean(self, indices: Floats) -> Floats:
        sign = np.where(indices[0] + indices[1] > 0, -1, 1)  # in the left tail no digits are lost
        return np.abs(self.distribution.mean(sign * indices[0]) - self.distribution.mean(sign * indices[1]))

    def derivatives(self, indices: Floats) -> Derivatives:
        _, density, second = self.distribution.derivatives(indices)
        density[1], second[1] = -density[1], -second[1]
        return Derivatives(self.mean(indices), density, lambda weights, rates: weights * second * rates)
