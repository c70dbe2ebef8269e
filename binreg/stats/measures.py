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
        keys, weights = keys[order := np.argsort(keys)], weights[order]
        reached = [np.append(0, np.cumsum(weights * (keys & 1 == outcome))) for outcome in (0, 1)]

    def in_runs(outcome: int, starts: Ints, ends: Ints) -> Floats:
        return (ends - starts) * 1.0 if weights is None else reached[outcome][ends] - reached[outcome][starts]

    wins, events = 0.0, 0
    for span in spans:
        rows = span.start + np.flatnonzero(keys[span] & 1 == 1)
        if weights is None:
            wins += int(np.sum(rows - np.arange(events, events + len(rows))))
        else:
            wins += float(weights[rows] @ reached[0][rows])
        middles, events = rows[keys[rows - 1] == keys[rows] - 1], events + len(rows)
        starts, ends = np.searchsorted(keys, keys[middles] - 1), np.searchsorted(keys, keys[middles], "right")
        wins -= float(in_runs(0, starts, middles) @ in_runs(1, middles, ends)) / 2
    return wins / (events * (len(y) - events) if weights is None else float(reached[0][-1] * reached[1][-1]))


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
    means = data.sum(lambda block: (block.x.dot(block.row_weights),))[0] / data.total_weight
    centred = data.transformed(lambda x, _: x - means[:, None], data.width)
    (squares,) = centred.sum(lambda block: (np.dot(block.x**2, block.row_weights),))
    basis = find_basis(centred)
    scale = np.sqrt(np.diag(basis.gram))
    inverse = np.linalg.solve(basis.gram / np.outer(scale, scale), scaled := basis.transform / scale[:, None])
    return np.where(basis.null.any(axis=0), np.nan, squares * np.sum(scaled * inverse, axis=0))
