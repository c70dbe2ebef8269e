"""A model's `fit` and `vif` blocks: the measures that have a meaning for its family, estimator and weights."""

from __future__ import annotations

import numpy as np
from scipy.special import gammaln

from binreg.analysis.fit import Fit
from binreg.analysis.rows import measure
from binreg.analysis.tests import joint_wald, zero_restrictions
from binreg.arrays import Floats
from binreg.data.moments import mean
from binreg.results import MEASURE_LABELS, Estimate
from binreg.stats import measures
from binreg.stats.absorbed import sweep
from binreg.stats.blocks import Blocks, spans_of
from binreg.stats.inference import chi2_tail, f_tail


def _rows_left(fit: Fit) -> Blocks:
    return fit.setup.blocks().subset(~fit.at_limit)


def fit_measures(fit: Fit) -> list[Estimate]:
    """All are of the rows that the fit has left."""
    data, model = _rows_left(fit), fit.model
    values, tests = {"n": data.n}, []
    if fit.sample.event is not None:
        values["events"] = float(data.y @ data.weights if data.counted and data.weights is not None else data.y.sum())
    if fit.sample.event is not None and fit.predicts:
        values |= _predictive(fit, data)
    if fit.findings.squared_error is not None:
        values |= _least_squares(fit, data, fit.findings.squared_error)
        tests = _overall_f(fit) if model.is_linear else []
    elif model.is_linear:
        values["r2"] = 1 - mean((data.y - fit.predictions()) ** 2, data.weights) / _total_variance(fit, data)
    elif model.family != "poisson" and fit.findings.log_likelihood is not None:
        values, tests = _likelihood(fit, data, fit.findings.log_likelihood, values)
    values |= {term: 0.0 for term, value in values.items() if term.endswith("r2") and abs(value) < 1e-12}  # rounding
    rows = [measure(fit.name, term, value) for term, value in values.items()]
    rows += [*tests, *(row for row in fit.findings.estimates if row.block == "fit")]
    return sorted(rows, key=lambda row: list(MEASURE_LABELS).index(row.term))


def headline_measures(fit: Fit, available: set[str]) -> tuple[str, ...]:
    model = fit.model
    if model.iv:
        own = ("first_stage_f", "hansen_j")
    elif model.penalty:
        own = ("lambda", "selected")
    elif model.is_linear:
        own = ("r2", "within_r2")
    else:
        own = ("loglik", "mcfadden_r2")
    return tuple(term for term in ("n", "clusters", *own) if term in available)


def _predictive(fit: Fit, data: Blocks) -> dict[str, float]:
    index, family = data.of_sample(fit.predictions("link")), fit.setup.family
    weights = None if fit.sample.weights is None else data.weights
    values = measures.prediction_measures(data.y, index, weights, family)
    if not family.is_probability:
        outside = np.concatenate([np.abs(family.mean(index[s]) - 0.5) > 0.5 + 1e-10 for s in spans_of(len(index), 1)])
        values["outside_unit"] = float(outside @ weights if data.counted and weights is not None else outside.sum())
    return values


def _has_constant(fit: Fit) -> bool:
    return fit.design.has_intercept or bool(fit.model.absorb)


def _total_variance(fit: Fit, data: Blocks) -> float:
    """About zero for a model without an intercept, as in R and Stata."""
    return mean((data.y - _has_constant(fit) * mean(data.y, data.weights)) ** 2, data.weights)


def _is_true_likelihood(fit: Fit) -> bool:
    return fit.model.estimator in ("mle", "conditional") and fit.sample.weight_type != "probability"


def _least_squares(fit: Fit, data: Blocks, squared_error: float) -> dict[str, float]:
    n, parameters, within = data.n, fit.findings.parameters, fit.findings.within_squares
    values = {"rmse": (squared_error / n) ** 0.5, "sigma": (squared_error / (n - parameters)) ** 0.5}
    if fit.model.estimator == "deming":  # its line does not minimise these residuals
        return values
    unexplained = squared_error / (_total_variance(fit, data) * data.total_weight)
    values |= {"r2": 1 - unexplained, "adj_r2": 1 - unexplained * (n - _has_constant(fit)) / (n - parameters)}
    if within:
        values["within_r2"] = 1 - squared_error / within
    if _is_true_likelihood(fit):
        loglik = measures.normal_log_likelihood(squared_error, data)
        values |= {"loglik": loglik, **measures.information_criteria(loglik, parameters + 1, n)}
    return values


def _overall_f(fit: Fit) -> list[Estimate]:
    rows = fit.findings.estimates[: fit.design.width]
    slopes = np.array([bool(row.pieces) and row.status in ("ok", "not_estimable") for row in rows])
    count = int(slopes.sum())
    if not fit.covariance or not any(row.pieces and row.status == "ok" for row in rows):
        return []
    f, df2 = joint_wald(fit, zero_restrictions(slopes))[0] / count, fit.covariance.denominator_df
    tail = None if fit.model.se.type == "wild" else f_tail(f, count, df2)
    return [measure(fit.name, "f", f, df=count, df2=df2, p_value=tail)]


def _likelihood(
    fit: Fit, data: Blocks, loglik: float, values: dict[str, float]
) -> tuple[dict[str, float], list[Estimate]]:
    null, parameters = _null_log_likelihood(fit, data), fit.findings.parameters
    values = values | measures.likelihood_measures(loglik, null, data.total_weight)
    if not _is_true_likelihood(fit):
        return values, []
    chi2, df = 2 * (loglik - null), parameters - (_has_constant(fit) and fit.predicts)
    tests = [measure(fit.name, "lr_chi2", chi2, df=df, p_value=chi2_tail(chi2, df))] if df else []
    return values | measures.information_criteria(loglik, parameters, data.n), tests


def _null_log_likelihood(fit: Fit, data: Blocks) -> float:
    if not fit.predicts:
        groups = fit.setup.fixed_effects.ways[0].within(data)
        copies = data.weights if data.counted and data.weights is not None else np.ones(len(data))
        sizes, events = groups.sizes(copies), groups.sizes(data.y * copies)
        shares = groups.sizes(data.weights) / sizes
        return float(shares @ (gammaln(events + 1) + gammaln(sizes - events + 1) - gammaln(sizes + 1)))
    share = mean(data.y, data.weights)
    fitted = share if _has_constant(fit) else float(fit.setup.family.mean(np.zeros(1))[0])
    return float(data.total_weight * (share * np.log(fitted) + (1 - share) * np.log1p(-fitted)))


def variance_inflation(fit: Fit) -> list[Estimate]:
    rows = fit.findings.estimates[: fit.design.width]
    columns = [column for column, row in enumerate(rows) if row.pieces and row.status == "ok"]
    if not columns:
        return []
    data = _rows_left(fit).transformed(lambda x, _: x[columns], len(columns))
    if fit.model.absorb:
        data = sweep(data, fit.setup.fixed_effects.within(data))[0]
    factors: Floats = measures.variance_inflation(data)
    pairs = zip(columns, factors, strict=True)
    return [measure(fit.name, rows[column].term, value, "vif", pieces=rows[column].pieces) for column, value in pairs]
