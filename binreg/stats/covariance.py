"""Covariances of the coefficients, kept as square roots: J V J' would lose twice the digits that J·root does."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from binreg.arrays import Bools, Floats
from binreg.stats.basis import moves_along, upper_triangle
from binreg.stats.blocks import Block
from binreg.stats.dependence import Dependence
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
    draws: Floats | None = None  # bootstrap replicates, one in each row
    repaired: bool = False  # negative eigenvalues were set to zero
    exact_rows: int = 0  # rows with a leverage of one

    def standard_errors(self, jacobian: Floats) -> Floats:
        """NaN where the data hold no information on a quantity's variance."""
        errors = np.linalg.norm(jacobian @ self.root, axis=1)
        unknown = ~(errors >= NEGLIGIBLE * np.linalg.norm(jacobian @ self.classical_root, axis=1))
        return np.where(unknown | self.is_blind_to(jacobian), np.nan, errors)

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
    meat = factor * bread.T @ dependence.meat(data, residuals) @ bread
    exact = _exactly_fitted(solution)
    # A row with leverage one has no residual to tell its variance, so it is given the model's.
    meat += solution.dispersion * exact @ exact.T
    # In the metric of the bread, eigenvalues do not depend on the units or coding of the regressors.
    values, vectors = np.linalg.eigh(meat)
    noise = 1e-13 * max(values[-1], solution.dispersion)
    root = solution.basis.transform.T @ bread @ (vectors * np.sqrt(np.where(values > noise, values, 0)))
    return replace(classical(solution), root=root, repaired=bool(values[0] < -1e4 * noise), exact_rows=exact.shape[1])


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
