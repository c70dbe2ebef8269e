"""Measures of fit, from outcomes and fitted indices."""

from __future__ import annotations

import numpy as np

from binreg.arrays import Floats, Ints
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
    keys, spans = np.empty(len(y), np.int64), spans_of(len(y), 1)
    for span in spans:
        # Rounded, as equal rows must tie whatever order BLAS summed them in. The last bit puts a tie's events last.
        keys[span] = 2 * np.rint(index[span].clip(-1e9, 1e9) * 1e9).astype(np.int64) + (y[span] == 1)
    if weights is None:
        keys.sort()
    else:
        keys, reached = keys[order := np.argsort(keys)], np.append(0, np.cumsum(weights[order]))

    def weight_between(starts: Ints, ends: Ints) -> Floats:
        return np.subtract(ends, starts, dtype=float) if weights is None else reached[ends] - reached[starts]

    wins = events = 0.0
    for span in spans:
        rows = span.start + np.flatnonzero(keys[span] & 1 == 1)
        own = weight_between(rows, rows + 1)
        wins += float(own @ (weight_between(0 * rows, rows) + own / 2))
        events += own.sum()
        middles = rows[keys[rows - 1] == keys[rows] - 1]
        starts, ends = np.searchsorted(keys, keys[middles] - 1), np.searchsorted(keys, keys[middles], "right")
        wins -= float(weight_between(starts, middles) @ weight_between(middles, ends)) / 2
    others = (len(y) if weights is None else reached[-1]) - events
    return float((wins - events**2 / 2) / (events * others))  # without the events that outrank each other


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
