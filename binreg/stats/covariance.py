"""Covariances of the coefficients, kept as square roots: J V J' would lose twice the digits that J·root does."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from binreg.arrays import Bools, Floats
from binreg.stats.basis import moves_along, upper_triangle
from binreg.stats.blocks import Block, gram, require_room
from binreg.stats.dependence import Clustered, Dependence
from binreg.stats.groups import Groups
from binreg.stats.solution import Solution

NEGLIGIBLE = 1e-6  # a standard error this small beside the classical one is rounding error, not precision


@dataclass(frozen=True)
class Covariance:
    """On the design's own columns. The covariance is `root @ root.T`."""

    root: Floats
    classical_root: Floats
    df: float = np.inf  # of t statistics; infinite for z
    denominator_df: float = np.inf  # of F statistics
    blind: Floats | None = None  # directions of the coefficients that some jackknife sample cannot estimate
    draws: Floats | None = None  # bootstrap replicates, one in each row, the separated ones last
    drifts: Floats | None = None  # for each separated replicate, the direction in which it runs to infinity
    repaired: bool = False  # negative eigenvalues were set to zero
    imputed_root: Floats | None = None  # the part that no residual could measure, and the model's variance stands for

    def standard_errors(self, jacobian: Floats) -> Floats:
        """NaN where the data hold no information on a quantity's variance."""
        errors = np.linalg.norm(jacobian @ self.root, axis=1)
        unknown = ~(errors >= NEGLIGIBLE * np.linalg.norm(jacobian @ self.classical_root, axis=1))
        return np.where(unknown | self.is_blind_to(jacobian), np.nan, errors)

    @property
    def separated_draws(self) -> int:
        return 0 if self.drifts is None else len(self.drifts)

    def linear_draws(self, jacobian: Floats, coefficients: Floats) -> Floats:
        """How far each replicate moves each quantity: without bound, where it is separated in that direction."""
        assert self.draws is not None
        require_room(8 * len(self.draws) * len(jacobian), "The effect", "Ask for fewer values or replicates.")
        moves = (self.draws - coefficients) @ jacobian.T
        if self.drifts is not None:
            drifts = self.drifts @ jacobian.T
            escapes = np.abs(drifts) > 1e-3 * np.linalg.norm(jacobian @ self.classical_root, axis=1)
            moves[-len(drifts) :][escapes] = np.copysign(np.inf, drifts[escapes])
        return moves

    def is_imputed(self, jacobian: Floats) -> Bools:
        """Whether more than a hundredth of a quantity's variance is the model's own."""
        imputed = 0 if self.imputed_root is None else np.linalg.norm(jacobian @ self.imputed_root, axis=1)
        return imputed > 0.1 * np.linalg.norm(jacobian @ self.root, axis=1)

    def is_blind_to(self, jacobian: Floats) -> Bools:
        if self.blind is None:
            return np.zeros(len(jacobian), bool)
        return moves_along(self.blind, jacobian.T)


def classical(solution: Solution) -> Covariance:
    root = solution.basis.transform.T @ solution.bread_root * np.sqrt(solution.dispersion)
    return Covariance(root, root)


def sandwich(solution: Solution, dependence: Dependence, factor: float = 1.0, leverage_power: float = 0) -> Covariance:
    """`leverage_power` is 1 for HC2 and 2 for HC3."""
    data, residuals, bread = solution.data, solution.residuals, solution.bread_root
    if leverage_power:
        # With instruments a leverage can pass one.
        unexplained = np.abs(1 - data.per_row(lambda block: _leverage(solution, block)))
        residuals = np.where(unexplained > 1e-9, residuals / np.maximum(unexplained, 1e-9) ** (leverage_power / 2), 0)
    meat = factor * bread.T @ (dependence.meat(data, residuals) + solution.prior_meat) @ bread
    if isinstance(dependence, Clustered):
        unmeasured = _within_single_clusters(solution, dependence.ways, meat)
    else:
        unmeasured = _exactly_fitted(solution)
    # What one row or one cluster fits exactly leaves no residual to tell its variance, so it is given the model's.
    imputed = unmeasured * np.sqrt(solution.dispersion)
    # In the metric of the bread, eigenvalues do not depend on the units or coding of the regressors.
    values, vectors = np.linalg.eigh(meat + imputed @ imputed.T)
    noise, to_original = 1e-13 * max(values[-1], solution.dispersion), solution.basis.transform.T @ bread
    return replace(
        classical(solution),
        root=to_original @ (vectors * np.sqrt(np.where(values > noise, values, 0))),
        repaired=bool(values[0] < -1e4 * noise),
        imputed_root=to_original @ imputed if imputed.size else None,
    )


def _within_single_clusters(solution: Solution, ways: tuple[Groups, ...], meat: Floats) -> Floats:
    """Whitened directions that change the fit of only one cluster, as its own dummy does.

    They are the indices that stay in the design's span when each cluster's rows are multiplied by its own number.
    """
    data, bread, found = solution.data, solution.bread_root, np.zeros_like(meat)
    if len(ways) == 1 and np.linalg.eigvalsh(meat)[0] > 1e-9 * solution.dispersion:  # they would make it singular
        return found[:, :0]
    for way in (way.within(data) for way in ways):
        numbers = 1 + np.random.default_rng(0).permutation(way.count) / way.count

        def moments(block: Block, way: Groups = way, numbers: Floats = numbers) -> tuple[Floats, Floats]:
            weights, number = block.weighted(solution.curvature(block)), numbers[way.codes[block.span]]
            return gram(block.x, weights * number), gram(block.x, weights * number**2)

        first, second = (bread.T @ moment @ bread for moment in data.sum(moments))
        values, vectors = np.linalg.eigh(second - first @ first)
        found += gram(vectors[:, np.abs(values) < 1e-8], None)
    values, vectors = np.linalg.eigh(found)
    return vectors[:, values > 1e-6] if values[0] < 1e-6 else found[:, :0]  # if all are, the clusters measure nothing


def _leverage(solution: Solution, block: Block) -> Floats:
    whitened = solution.bread_root.T @ block.x
    other = solution.bread_root.T @ solution.regressors.rows_of(block.span) if solution.regressors else whitened
    leverage = np.einsum("ij,ij->j", whitened, other) * solution.curvature(block)
    return leverage if solution.data.counted else block.weighted(leverage)


def _exactly_fitted(solution: Solution) -> Floats:
    """The whitened columns of the rows with a leverage of one. Only rows without a residual need be looked at."""
    data, none = solution.data, np.zeros((solution.basis.rank, 0))
    if solution.family and solution.family.is_probability:  # such a row would have been separated
        return none
    tiny = 1e-7 * np.sqrt(solution.dispersion)

    def of_block(block: Block) -> Floats:
        if not (rows := np.flatnonzero(np.abs(solution.residuals[block.span]) < tiny)).size:
            return none
        exact = rows[np.abs(_leverage(solution, block)[rows] - 1) < 1e-9]
        whitened = solution.bread_root.T @ block.x[:, exact]
        return whitened / np.linalg.norm(whitened, axis=0)

    suspect = any(np.any(np.abs(solution.residuals[span]) < tiny) for span in data.spans)
    return np.hstack(list(data.map(of_block))) if suspect else none


def from_deviations(solution: Solution, deviations: Floats) -> Covariance:
    """The covariance that is the sum of the outer products of the rows of `deviations`."""
    return replace(classical(solution), root=upper_triangle(deviations).T)
