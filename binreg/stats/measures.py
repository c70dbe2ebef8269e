"""Measures of fit, from outcomes and fitted indices."""

from __future__ import annotations

import numpy as np

from binreg.arrays import Floats
from binreg.stats.basis import find_basis
from binreg.stats.blocks import Blocks, spans_of
from binreg.stats.families import Family


def prediction_measures(y: Floats, index: Floats, weights: Floats | None, family: Family) -> dict[str, float]:
    """For a 0/1 outcome."""

    def sums(span: slice) -> Floats:
        p, event = family.mean(index[span]), y[span]
        w = np.ones(len(p)) if weights is None else weights[span]
        return np.array([w.sum(), w @ event, w @ (p * event), w @ p, w @ (event - p) ** 2, w @ ((p > 0.5) == event)])

    total, events, p_events, p_all, squares, correct = sum(map(sums, spans_of(len(y), 8)), np.zeros(6))
    return {
        "tjur_r2": p_events / events - (p_all - p_events) / (total - events),
        "correct": correct / total,
        "auc": area_under_curve(y, index, weights),
        "brier": squares / total,
    }


def area_under_curve(y: Floats, index: Floats, weights: Floats | None) -> float:
    """The chance that an event outranks a non-event; ties count half."""
    ranked = []
    for chosen in (y == 1, y == 0):
        values = index[chosen]
        np.round(values, 9, out=values)  # rows with equal regressors must tie, whatever order BLAS summed them in
        if weights is None:
            values.sort()
            ranked.append((values, None))
        else:
            order = np.argsort(values)
            ranked.append((values[order], weights[chosen][order]))
    (events, event_weights), (others, other_weights) = ranked
    below = None if other_weights is None else np.append(0, np.cumsum(other_weights))
    wins = 0.0
    for span in spans_of(len(events), 1):
        beaten = np.searchsorted(others, events[span])
        not_ahead, tied = beaten.copy(), others.take(beaten, mode="clip") == events[span]
        not_ahead[tied] = np.searchsorted(others, events[span][tied], "right")
        for count in (beaten, not_ahead):
            wins += count.sum() if below is None or event_weights is None else below[count] @ event_weights[span]
    pairs = len(events) * len(others) if below is None or event_weights is None else below[-1] * event_weights.sum()
    return float(wins / (2 * pairs))


def likelihood_measures(loglik: float, null_loglik: float, n: float) -> dict[str, float]:
    return {
        "loglik": loglik,
        "null_loglik": null_loglik,
        "deviance": -2 * loglik,
        "null_deviance": -2 * null_loglik,
        "mcfadden_r2": 1 - loglik / null_loglik,
        "nagelkerke_r2": float(np.expm1(2 * (null_loglik - loglik) / n) / np.expm1(2 * null_loglik / n)),
    }


def information_criteria(loglik: float, parameters: int, n: float) -> dict[str, float]:
    return {"aic": -2 * loglik + 2 * parameters, "bic": -2 * loglik + float(np.log(n)) * parameters}


def normal_log_likelihood(squared_error: float, data: Blocks) -> float:
    precisions = 0.0 if data.weights is None or data.counted else float(np.log(data.weights).sum())
    return float(precisions - data.n * (np.log(2 * np.pi * squared_error / data.n) + 1)) / 2


def variance_inflation(data: Blocks) -> Floats:
    """1/(1 − R²) of each column on the others and a constant; NaN for a column that they explain entirely."""
    means = data.sum(lambda block: (block.x @ block.row_weights,))[0] / data.total_weight
    centred = data.transformed(lambda x, _: x - means[:, None], data.width)
    (squares,) = centred.sum(lambda block: (block.x**2 @ block.row_weights,))
    basis = find_basis(centred)
    scale = np.sqrt(np.diag(basis.gram))
    inverse = np.linalg.solve(basis.gram / np.outer(scale, scale), scaled := basis.transform / scale[:, None])
    return np.where(basis.null.any(axis=0), np.nan, squares * np.sum(scaled * inverse, axis=0))
