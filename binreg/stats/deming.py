"""Deming regression: errors in the regressors too, with a known ratio of variances. Ratio 1 is total least squares."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from binreg.arrays import Floats
from binreg.errors import UserError
from binreg.stats.basis import Basis
from binreg.stats.blocks import Blocks
from binreg.stats.glm import fit_linear, squared_error
from binreg.stats.gram import gram
from binreg.stats.scores import Scores
from binreg.stats.solution import Solution


def fit_deming(data: Blocks, error_ratio: float) -> Solution:
    """Deming's line, from the smallest eigenvector of the scaled covariance of the regressors and outcome.

    The first column is the intercept; each of the others is measured with the same error variance.
    """
    linear = fit_linear(data)
    working, kept = linear.data, linear.basis.kept
    to_original = np.eye(working.width + 1)
    to_original[:-1, :-1] = np.linalg.inv(linear.basis.transform[:, kept])

    def from_moments(moments: Floats) -> Floats:
        # Centring comes before the change of basis, where it costs no digits.
        ones = moments @ to_original[0]
        means = ones / (ones @ to_original[0])[:, None]
        spread = to_original[1:] @ (moments - means[:, :, None] * ones[:, None, :]) @ to_original[1:].T
        scale = np.append(np.ones(working.width - 1), error_ratio**-0.5)
        normal = np.linalg.eigh(spread * scale * scale[:, None])[1][:, :, 0] * scale
        with np.errstate(divide="ignore", invalid="ignore"):
            slopes = -normal[:, :-1] / normal[:, -1:]
            means = means @ to_original[1:].T
            intercept = means[:, -1] - np.sum(slopes * means[:, :-1], axis=1)
            return np.column_stack([intercept, slopes]) @ to_original[:-1, :-1]

    (moments,) = working.sum(lambda block: (gram(np.vstack([block.x, block.y]), block.weights),))
    coefficients = from_moments(moments[None])[0]
    if not np.isfinite(coefficients).all():
        raise UserError("The best-fitting line is vertical: the variables are unrelated.", "Use plain least squares.")
    residuals = working.per_row(lambda block: block.y - coefficients @ block.x)
    error = squared_error(working, residuals)
    return replace(
        linear,
        coefficients=coefficients,
        residuals=residuals,
        squared_error=error,
        family=None,
        from_moments=from_moments,
        estimating_equations=lambda: _estimating_equations(working, linear.basis, coefficients, residuals, error_ratio),
    )


def _estimating_equations(
    data: Blocks, basis: Basis, coefficients: Floats, residuals: Floats, error_ratio: float
) -> tuple[Scores, Floats]:
    """The line minimises Σr²/(ratio + |slopes|²), whose gradient has each regressor moved onto the line."""
    to_slopes = basis.transform[:, 1:]
    length = error_ratio + np.sum((coefficients @ to_slopes) ** 2)
    direction = to_slopes @ (coefficients @ to_slopes) / length
    on_the_line = data.transformed(lambda x, rows: x + direction[:, None] * residuals[rows], data.width, keep=False)
    error = squared_error(data, residuals)
    return Scores(on_the_line, residuals), basis.gram - error / length * to_slopes @ to_slopes.T
