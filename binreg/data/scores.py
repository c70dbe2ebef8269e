"""One score from several measures: the first principal component, or a one-factor model's regression score."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from binreg.arrays import Floats
from binreg.data.expressions import Scope, numeric
from binreg.data.frame import Frame, Loadings
from binreg.errors import UserError, listed
from binreg.language.nodes import Name

_BLOCK_ROWS = 1 << 16
_LEAST_UNIQUENESS = 0.005  # as in R's factanal


def learn_score(method: str, names: Sequence[str], frame: Frame) -> tuple[str, Loadings]:
    """The score as a row-wise expression, learnt from the rows that have every measure."""
    n, means, covariance = _moments(names, frame)
    spreads = np.sqrt(np.diag(covariance))
    if constant := [name for name, flat in zip(names, spreads <= 1e-14 * np.abs(means), strict=True) if flat]:
        raise UserError(f"{listed(constant)} cannot be standardised, having one value only.", "Leave it out.")
    correlation = covariance / np.outer(spreads, spreads)
    loadings, weights, variance = _component(correlation) if method == "pca" else _factor(correlation)
    sign = np.sign(loadings[np.abs(loadings) > 1e-12][0])
    terms = zip(names, (sign * weights / spreads).tolist(), means.tolist(), strict=True)
    rule = " + ".join(f"{weight!r} * ({Name(name)} - {mean!r})" for name, weight, mean in terms)
    return rule, Loadings(method, dict(zip(names, (sign * loadings).tolist(), strict=True)), variance / len(names), n)


def _complete_blocks(names: Sequence[str], frame: Frame) -> Iterator[Floats]:
    for start in range(0, frame.n_rows, _BLOCK_ROWS):
        scope = Scope.of(frame, slice(start, start + _BLOCK_ROWS))
        block = np.array([numeric(Name(name), scope).array for name in names])
        yield block[:, np.isfinite(block).all(axis=0)]


def _moments(names: Sequence[str], frame: Frame) -> tuple[int, Floats, Floats]:
    n, sums = 0, np.zeros(len(names))
    for block in _complete_blocks(names, frame):
        n, sums = n + block.shape[1], sums + block.sum(axis=1)
    if n < 3:
        raise UserError(f"Only {n} rows have all of {listed(names)}.", "Leave out the measures with many gaps.")
    centred = (block - (sums / n)[:, None] for block in _complete_blocks(names, frame))
    return n, sums / n, np.asarray(sum(block @ block.T for block in centred)) / (n - 1)


def _component(correlation: Floats) -> tuple[Floats, Floats, float]:
    variances, vectors = np.linalg.eigh(correlation)
    return vectors[:, -1], vectors[:, -1], float(variances[-1])


def _factor(correlation: Floats) -> tuple[Floats, Floats, float]:
    """Maximum likelihood, profiled over the uniquenesses; Thomson's weights."""
    from scipy.optimize import minimize

    if np.linalg.eigvalsh(correlation)[0] < 1e-10:
        raise UserError("One measure is a linear combination of the others.", "Leave it out, or use `pca`.")

    def fit(uniqueness: Floats) -> tuple[Floats, float]:
        roots = np.sqrt(uniqueness)
        values, vectors = np.linalg.eigh(correlation / np.outer(roots, roots))
        misfit = np.sum(values[:-1] - np.log(values[:-1]) - 1)
        return roots * vectors[:, -1] * np.sqrt(max(values[-1] - 1, 0)), misfit

    def objective(uniqueness: Floats) -> tuple[float, Floats]:
        loadings, misfit = fit(uniqueness)
        return misfit, (loadings**2 + uniqueness - 1) / uniqueness**2

    size = len(correlation)
    start = np.clip((1 - 0.5 / size) / np.diag(np.linalg.inv(correlation)), _LEAST_UNIQUENESS, 1)
    bounds, options = [(_LEAST_UNIQUENESS, 1)] * size, {"ftol": 1e-16, "gtol": 1e-10, "maxiter": 2_000}
    uniqueness = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    loadings = fit(uniqueness)[0]
    is_free = (uniqueness > _LEAST_UNIQUENESS) & (uniqueness < 1)
    if not loadings.any() or np.abs(loadings**2 + uniqueness - 1)[is_free].max(initial=0) > 1e-4:
        cause = "No common factor could be fitted to these measures."
        raise UserError(cause, "Check their correlations, or use `pca`.")
    return loadings, np.linalg.solve(correlation, loadings).astype(float), float(loadings @ loadings)
