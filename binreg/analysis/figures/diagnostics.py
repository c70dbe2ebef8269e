"""Predictions against outcomes: ROC curves, ranks, calibration and residuals."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from statistics import NormalDist

import numpy as np

from binreg.analysis.figures.groups import MOST_POINTS, facts_of, groups_of, numeric, rarer_count, read
from binreg.analysis.figures.observations import Observations
from binreg.analysis.fit import Fit
from binreg.arrays import Floats, Ints
from binreg.data.frame import Values
from binreg.errors import UserError
from binreg.figure_results import Dimension, Fact, FigureData, Series
from binreg.spec.document import Spec
from binreg.spec.figures import Calibration, Classification, Residuals

_RANKED_POINTS = 1_000
_THRESHOLDS = 400  # of an ROC curve, for each outcome


def _each(fits: Sequence[Fit], spec: Spec) -> Iterator[tuple[Fit, Observations, Floats]]:
    """One model's predictions at a time: they are as long as the data. The rows are those of its measures of fit."""
    for fit in fits:
        predicted = fit.predictions()
        yield fit, Observations.of(fit, spec.document.seed).where(np.isfinite(predicted) & ~fit.at_limit), predicted


def _data(parts: Sequence[tuple[list[Series], tuple[Fact, ...]]], x: Dimension | None = None) -> FigureData:
    facts = dict.fromkeys(fact for _, own in parts for fact in own)
    return FigureData(x=x or Dimension(), series=[one for own, _ in parts for one in own], facts=tuple(facts))


def _z(spec: Spec) -> float:
    return NormalDist().inv_cdf((1 + spec.document.level) / 2)


def roc(figure: Classification, fits: Sequence[Fit], spec: Spec) -> FigureData:
    return _data([([_roc(fit, rows, predicted)], facts_of(rows, rows)) for fit, rows, predicted in _each(fits, spec)])


def _roc(fit: Fit, rows: Observations, predicted: Floats) -> Series:
    """Exact at each threshold. They are spread through both outcomes, so rare events keep their detail."""
    is_event, shares = fit.sample.outcome == 1, np.linspace(0, 1, _THRESHOLDS + 1)
    corners = np.concatenate([rows.where(side).quantiles(predicted, shares) for side in (is_event, ~is_event)])
    thresholds = np.union1d(corners, np.nextafter(corners, -np.inf))
    cells = rows.totals(lambda r: 2 * np.searchsorted(thresholds, predicted[r]) + is_event[r], 2 * len(thresholds) + 2)
    above = np.cumsum(np.vstack([[0, 0], cells.weight.reshape(-1, 2)[::-1]]), axis=0)
    x, y = np.unique(above / above[-1], axis=0).T
    return Series.of("fit", fit.name, x=x, y=y)


def ranked(figure: Classification, fits: Sequence[Fit], spec: Spec) -> FigureData:
    parts = []
    for fit, rows, predicted in _each(fits, spec):
        sides, shares, rebalanced = rows.thinned_by_outcome(_RANKED_POINTS, fit.sample.outcome == 1, predicted)
        shown = np.concatenate(sides)
        stands_for = np.concatenate(
            [np.full(len(s), share / max(1, len(s))) for s, share in zip(sides, shares, strict=True)]
        )
        order = np.lexsort([np.random.default_rng(rows.seed).random(len(shown)), predicted[shown]])  # ties in no order
        shown, ranks = shown[order], np.cumsum(stands_for[order]) - stands_for[order] / 2
        points = Series.of("points", fit.name, x=ranks, y=predicted[shown], n=fit.sample.outcome[shown])
        thinned = rows.n > _RANKED_POINTS or rows.is_weighted
        parts.append(([points], facts_of(rows, rows, thinned=thinned, rebalanced=rebalanced)))
    return _data(parts)


def calibration(figure: Calibration, fits: Sequence[Fit], spec: Spec) -> FigureData:
    parts = [([_calibration(*each, figure.bins, _z(spec))], facts_of(each[1], each[1])) for each in _each(fits, spec)]
    return _data(parts)


def _calibration(fit: Fit, rows: Observations, predicted: Floats, bins: int, z: float) -> Series:
    y = fit.sample.outcome
    totals = rows.binned(predicted, bins, y.take, lambda r: (y[r] - predicted[r]) ** 2)
    (x, mean, squares), n = totals.means, totals.effective
    if fit.model.family == "ols":
        with np.errstate(invalid="ignore", divide="ignore"):
            middle, half = mean, z * np.sqrt((squares - (mean - x) ** 2) / (n - 1))
    else:  # Wilson's interval, which has a width even where a group has no event
        middle = (mean + z**2 / (2 * n)) / (1 + z**2 / n)
        half = z * np.sqrt(np.abs(mean * (1 - mean)) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return Series.of("bins", fit.name, x=x, y=mean, low=middle - half, high=middle + half, n=totals.n)


def residuals(figure: Residuals, fits: Sequence[Fit], spec: Spec) -> FigureData:
    parts, dimensions = [], []
    for fit, whole, predicted in _each(fits, spec):
        rows, columns = read(fit, whole, x=figure.x)
        series, dimension = _residuals(figure, fit, rows, predicted, columns.get("x") or Values(predicted), _z(spec))
        dimensions.append(dimension)
        parts.append((series, facts_of(rows, whole, thinned=len(series) > 1 and rows.n > MOST_POINTS)))
    if len({dimension.levels for dimension in dimensions}) > 1:
        raise UserError(f"These models' rows have different levels of `{figure.x}`.", "Name one under `models`.")
    return _data(parts, dimensions[0])


def _residuals(
    figure: Residuals, fit: Fit, rows: Observations, predicted: Floats, x: Values, z: float
) -> tuple[list[Series], Dimension]:
    def residual(chunk: Ints) -> Floats:
        return fit.sample.outcome[chunk] - predicted[chunk]

    variance = _variance(fit, predicted, residual)
    if x.coding:
        groups = groups_of(figure.x, x, rows)
        totals, dimension = rows.totals(groups.of, len(groups), groups.of, residual, variance), groups.dimension
    else:
        most = 12 if fit.model.family == "ols" else min(40, rarer_count(fit, rows) / 5)
        bins = figure.bins or int(max(5, min(np.sqrt(rows.n) / 1.5, most)))
        totals, dimension = rows.binned(x.array, bins, residual, variance), numeric(figure.x, x, rows)
    at, mean, spread = totals.means
    half = z * np.sqrt(spread / totals.effective)
    series = [Series.of("bins", fit.name, x=at.round() if x.coding else at, y=mean, low=-half, high=half, n=totals.n)]
    if fit.model.family == "ols" and not (figure.bins or x.coding):
        shown = rows.thinned(MOST_POINTS, x.array, fit.sample.outcome)
        series.append(Series.of("points", fit.name, x=x.array[shown], y=residual(shown)))
    return series, dimension


def _variance(fit: Fit, predicted: Floats, residual: Callable[[Ints], Floats]) -> Callable[[Ints], Floats]:
    """What the model expects of each row. A group's own spread would be nothing wherever it has no event."""
    if fit.model.family == "ols":
        return lambda chunk: residual(chunk) ** 2
    return lambda chunk: np.maximum(predicted[chunk] * (1 - predicted[chunk]), 0)
