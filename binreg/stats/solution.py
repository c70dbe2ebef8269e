"""What every estimator returns: coefficients, and the scores and bread from which any covariance is made."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from binreg.arrays import Bools, Floats
from binreg.errors import UserError
from binreg.stats.basis import Basis, inverse_root
from binreg.stats.blocks import Block, Blocks
from binreg.stats.families import Family
from binreg.stats.newton import Objective, not_converged

if TYPE_CHECKING:
    from binreg.stats.fixed_effects import Absorbed


@dataclass(frozen=True)
class Solution:
    """Everything is in the working basis. Row i's score is weight × `residuals[i]` × its column of `data`."""

    data: Blocks  # the rows that are left
    basis: Basis
    coefficients: Floats
    information: Floats
    residuals: Floats
    curvature: Callable[[Block], Floats] = lambda block: np.ones(len(block.y))  # each row's weight in the information
    squared_error: float | None = None  # for least squares, whose variance is estimated
    log_likelihood: float | None = None
    objective: Objective | None = None  # for refitting under a restriction
    family: Family | None = None  # set where Newton steps on `data` alone refit it, so that replicates can be batched
    from_moments: Callable[[Floats], Floats] | None = None  # refits it from stacked cross-products of [x, y]
    regressors: Blocks | None = None  # where they differ from the scores' columns, as with instruments
    prior_meat: Floats | float = 0.0  # the variance of a penalty's pseudo-observations
    before_separation: Basis | None = None
    absorbed: Absorbed | None = None
    tests: dict[str, tuple[float, int]] = field(default_factory=dict)  # chi-squared statistics and degrees of freedom

    @property
    def original_coefficients(self) -> Floats:
        return self.coefficients @ self.basis.transform

    @property
    def parameters(self) -> int:
        return self.basis.rank + (self.absorbed.effects.parameters if self.absorbed else 0)

    @property
    def residual_df(self) -> float:
        return self.data.n - self.parameters

    @property
    def dispersion(self) -> float:
        return 1.0 if self.squared_error is None else self.squared_error / self.residual_df

    @cached_property
    def bread_root(self) -> Floats:
        if (root := inverse_root(self.information, 1e-15)) is None:
            raise not_converged()
        return root

    @cached_property
    def best_value(self) -> float:
        assert self.objective
        return self.objective.derivatives(self.coefficients)[0]

    @property
    def collinear(self) -> Basis:
        return self.before_separation or self.basis

    @property
    def escapes(self) -> Floats:
        """The directions in which separation sends the coefficients to infinity."""
        return self.basis.null[self.collinear.kept[~self.basis.kept]]

    @property
    def infinite(self) -> Bools:
        return np.count_nonzero(self.escapes, axis=0) > 0


Estimator = Callable[[Blocks], Solution]


def require_enough_rows(data: Blocks, parameters: int) -> None:
    if not parameters:
        raise UserError("No term of the formula is left to estimate.", "Add a term that varies in this sample.")
    if data.n <= parameters:
        raise UserError(
            f"The model has {parameters:,} coefficients but only {data.n:,.0f} observations.",
            "Use fewer terms or more rows.",
        )
