"""Two-stage least squares and two-step GMM."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from binreg.arrays import Bools, Floats
from binreg.errors import UserError
from binreg.stats.basis import find_basis, inverse_root
from binreg.stats.blocks import Blocks
from binreg.stats.dependence import Dependence
from binreg.stats.glm import squared_error
from binreg.stats.newton import not_converged
from binreg.stats.scores import Scores
from binreg.stats.solution import Solution, require_enough_rows


@dataclass(frozen=True)
class Instrumented:
    """The estimator for data whose columns are the regressors, then the excluded instruments."""

    endogenous: Bools  # one for each regressor
    dependence: Dependence | None  # of the moment conditions; None if they are homoskedastic
    efficient: bool  # GMM rather than 2SLS

    def regressors(self, data: Blocks) -> Blocks:
        """The exogenous and endogenous regressors."""
        return data.transformed(lambda x, _: x[: len(self.endogenous)], len(self.endogenous), keep=False)

    def instruments(self, data: Blocks) -> Blocks:
        """The exogenous regressors and the excluded instruments."""
        chosen = np.append(~self.endogenous, np.ones(data.width - len(self.endogenous), bool))
        return data.transformed(lambda x, _: x[chosen], int(chosen.sum()), keep=False)

    def __call__(self, data: Blocks) -> Solution:
        basis, instrument_basis = find_basis(self.regressors(data)), find_basis(self.instruments(data))
        require_enough_rows(data, max(basis.rank, instrument_basis.rank) if basis.rank else 0)
        x, z = basis.apply(self.regressors(data)), instrument_basis.apply(self.instruments(data))
        cross, moments = z.sum(lambda b: (b.x @ b.weighted(x.rows_of(b.span)).T, b.total(b.y)))

        def weighted_by(root: Floats) -> Solution:
            """`root @ root.T` weights the moment conditions."""
            loadings = root.T @ cross
            scale = np.linalg.norm(loadings, axis=0)
            coefficients = np.linalg.lstsq(loadings / scale, root.T @ moments)[0] / scale
            fitted = z.transformed(lambda columns, _: (root @ loadings).T @ columns, basis.rank)
            residuals = x.per_row(lambda block: block.y - coefficients @ block.x)
            error = squared_error(data, residuals)
            return Solution(
                fitted, basis, coefficients, loadings.T @ loadings, residuals, squared_error=error, regressors=x
            )

        whiten, whiten_regressors = inverse_root(instrument_basis.gram), inverse_root(basis.gram)
        if whiten is None or whiten_regressors is None:
            raise not_converged()
        correlations = np.linalg.svd(whiten.T @ cross @ whiten_regressors, compute_uv=False)
        if len(correlations) < basis.rank or correlations[-1] < 1e-7:
            raise UserError(
                "The instruments do not identify every endogenous term.",
                "Give at least one excluded instrument that varies for each endogenous column.",
                key=("iv",),
            )
        first, overidentification = weighted_by(whiten), instrument_basis.rank - basis.rank
        if not overidentification:
            return first
        if self.dependence:
            root = inverse_root(self.dependence.meat(Scores(z, first.residuals)))
        else:
            root = whiten / np.sqrt(squared_error(data, first.residuals) / data.n)
        if root is None:
            if self.efficient:
                cause = "GMM's weight matrix is singular: there are too few clusters, or a dummy fits one row exactly."
                raise UserError(cause, "Use `estimator: 2sls`.", key=("estimator",))
            return first
        size = np.linalg.norm(whiten.T @ cross) / np.linalg.norm(root.T @ cross)
        root = root * size  # keeps 2SLS's scale
        second = weighted_by(root)
        hansen = float(np.sum((root.T @ (moments - cross @ second.coefficients) / size) ** 2))
        return replace(second if self.efficient else first, tests={"hansen_j": (hansen, overidentification)})
