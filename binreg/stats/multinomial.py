"""The multinomial logit. The parameters are one equation's coefficients after another; the reference has none."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from binreg.arrays import Bools, Floats, Ints
from binreg.stats.basis import Basis
from binreg.stats.blocks import Block, Blocks
from binreg.stats.families import LINEAR, LOGIT, Family
from binreg.stats.gram import gram
from binreg.stats.predictor import Derivatives, FamilyMean, Predictor


def _probabilities(indices: Floats) -> Floats:
    """The softmax along the first axis."""
    odds = np.exp(indices - indices.max(axis=0))
    return odds / odds.sum(axis=0)


@dataclass(frozen=True)
class MultinomialLikelihood:
    """Margin j of a row is its own category's index less that of category j."""

    categories: int
    reference: int
    tail: Family = LOGIT

    @cached_property
    def others(self) -> Ints:
        """The categories that have an equation."""
        return np.delete(np.arange(self.categories), self.reference)

    def parameter_basis(self, columns: Basis) -> Basis:
        each = np.eye(len(self.others))
        transform = np.kron(each, columns.transform)
        null_space = np.kron(each, columns.null_space)
        return Basis(np.tile(columns.kept, len(each)), transform, np.eye(len(transform)), null_space)

    def start(self, data: Blocks, constant: Floats, shares: Floats) -> Floats:
        return np.outer(np.log(shares[self.others] / shares[self.reference]), constant).ravel()

    def existing_margins(self, y: Floats) -> Bools:
        return np.arange(self.categories)[:, None] != y

    def margins(self, block: Block, which: Ints) -> tuple[Floats, None]:
        is_own, is_rival = self.others[:, None] == block.y, self.others[:, None] == which
        return _by_equation(is_own.astype(float) - is_rival, block.x), None

    def largest_change(self, step: Floats, block: Block) -> float:
        indices = step.reshape(len(self.others), -1) @ block.x
        return float(max(indices.max(), 0) - min(indices.min(), 0))

    def _fitted(self, parameters: Floats, block: Block, finite: Bools) -> tuple[Bools, Floats]:
        """Which category each row chose, and the probabilities of those still open to it."""
        chosen = np.arange(self.categories)[:, None] == block.y
        indices = np.insert(parameters.reshape(len(self.others), -1), self.reference, 0, axis=0) @ block.x
        is_open = finite | chosen
        return chosen, _probabilities(indices if is_open.all() else np.where(is_open, indices, -np.inf))

    def derivatives(self, parameters: Floats, block: Block, finite: Bools) -> tuple[float, Floats, Floats]:
        chosen, probabilities = self._fitted(parameters, block, finite)
        own = probabilities[block.y.astype(np.intp), np.arange(len(block.y))]
        p, width = probabilities[self.others], len(block.x)
        gradient = block.weighted(chosen[self.others] - p).dot(block.x.T)
        # Against each other category separately, as p(1 − p) would lose a probability near one.
        hessian = np.zeros((self.categories, width, self.categories, width))
        for a in range(self.categories):
            for b in range(a):
                pair = gram(block.x, block.weighted(probabilities[a] * probabilities[b]))
                hessian[a, :, b] = hessian[b, :, a] = -pair
                hessian[a, :, a] += pair
                hessian[b, :, b] += pair
        information = hessian[self.others][:, :, self.others].reshape(gradient.size, gradient.size)
        return float(block.weighted(np.log(own)).sum()), gradient.ravel(), information

    def scores(self, parameters: Floats, block: Block, finite: Bools) -> Floats:
        chosen, probabilities = self._fitted(parameters, block, finite)
        return _by_equation((chosen - probabilities)[self.others], block.x)

    def probability(self, category: int, columns: int) -> Predictor:
        """From the index of every category, the reference's being zero."""
        equation = np.insert(np.arange(len(self.others)), self.reference, 0)
        positions = equation[:, None] * columns + np.arange(columns)
        signs = np.ones((self.categories, columns))
        signs[self.reference] = 0
        return Predictor(Softmax(category), positions, signs, np.zeros_like(signs))

    def log_odds(self, category: int, columns: int) -> Predictor:
        """Of a category against the reference."""
        whole, own = self.probability(category, columns), [category]
        return Predictor(FamilyMean(LINEAR), whole.positions[own], whole.signs[own], whole.fixed[own])


def _by_equation(multipliers: Floats, x: Floats) -> Floats:
    return (multipliers[:, None] * x).reshape(len(multipliers) * len(x), -1)


@dataclass(frozen=True)
class Softmax:
    """The probability of one category."""

    category: int
    scale: Family = LOGIT

    def mean(self, indices: Floats) -> Floats:
        return _probabilities(indices)[self.category]

    def derivatives(self, indices: Floats) -> Derivatives:
        p = _probabilities(indices)
        own = p[self.category]
        first = -own * p
        first[self.category] = own * np.delete(p, self.category, axis=0).sum(axis=0)

        def weighted_second(weights: Floats, rates: Floats) -> Floats:
            relative = rates - np.sum(p * rates, axis=0)
            return weights * (first * relative[self.category] - own * p * relative)

        return Derivatives(own, first, weighted_second)
