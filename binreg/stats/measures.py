"""Measures of fit, from outcomes and fitted indices."""

from __future__ import annotations

import numpy as np

from binreg.arrays import Floats, Ints
from binreg.stats.basis import find_basis
from binreg.stats.blocks import Blocks, spans_of
from binreg.stats.families import Family


def prediction_measures(y: Floats, index: Floats, weights: Floats | None, family: Family) -> dict[str, float]:
    """Tjur's R², the share classified correctly at one half, the AUC and Brier's score, for a 0/1 outcome."""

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
    """The chance that an event outranks a non-event, from Mann and Whitney's U; ties count half."""
    # A key is twice the index, plus one for an event, so a tie's events sort last. One sort of such keys is four
    # times as quick as searching the sorted non-events for each event.
    keys, spans = np.empty(len(y), np.int64), spans_of(len(y), 1)
    for span in spans:
        rounded = np.rint(index[span].clip(-1e9, 1e9) * 1e9)  # equal rows must tie, whatever order BLAS summed in
        keys[span] = 2 * rounded.astype(np.int64) + (y[span] == 1)
    if weights is None:
        keys.sort()
    else:
        order = np.argsort(keys)
        keys, weights = keys[order], weights[order]
        cumulative = [np.append(0, np.cumsum(weights * (keys & 1 == outcome))) for outcome in (0, 1)]

    def weight_between(outcome: int, starts: Ints, ends: Ints) -> Floats:
        if weights is None:
            return (ends - starts).astype(float)
        return cumulative[outcome][ends] - cumulative[outcome][starts]

    concordant, events = 0.0, 0
    for span in spans:
        rows = span.start + np.flatnonzero(keys[span] & 1 == 1)  # the events
        if weights is None:
            concordant += int(np.sum(rows - np.arange(events, events + len(rows))))
        else:
            concordant += float(weights[rows] @ cumulative[0][rows])
        events += len(rows)
        tied = rows[keys[rows - 1] == keys[rows] - 1]  # the first event of each tie with non-events
        starts, ends = np.searchsorted(keys, keys[tied] - 1), np.searchsorted(keys, keys[tied], "right")
        concordant -= float(weight_between(0, starts, tied) @ weight_between(1, tied, ends)) / 2
    pairs = events * (len(y) - events) if weights is None else float(cumulative[0][-1] * cumulative[1][-1])
    return concordant / pairs


def likelihood_measures(loglik: float, null_loglik: float, n: float) -> dict[str, float]:
    """Deviances, and McFadden's and Nagelkerke's pseudo-R²."""
    return {
        "loglik": loglik,
        "null_loglik": null_loglik,
        "deviance": -2 * loglik,
        "null_deviance": -2 * null_loglik,
        "mcfadden_r2": 1 - loglik / null_loglik,
        "nagelkerke_r2": float(np.expm1(2 * (null_loglik - loglik) / n) / np.expm1(2 * null_loglik / n)),
    }


def information_criteria(loglik: float, parameters: int, n: float) -> dict[str, float]:
    """Akaike's and Schwarz's criteria."""
    return {"aic": -2 * loglik + 2 * parameters, "bic": -2 * loglik + float(np.log(n)) * parameters}


def normal_log_likelihood(squared_error: float, data: Blocks) -> float:
    """Of a linear model at the maximum-likelihood variance, as R's logLik for lm."""
    precisions = 0.0 if data.weights is None or data.frequency_weighted else float(np.log(data.weights).sum())
    return float(precisions - data.n * (np.log(2 * np.pi * squared_error / data.n) + 1)) / 2


def variance_inflation(data: Blocks) -> Floats:
    """1/(1 − R²) of each column on the others and a constant; NaN for a column that they explain entirely."""
    means = data.sum(lambda block: (block.x.dot(block.row_weights),))[0] / data.total_weight
    centred = data.transformed(lambda x, _: x - means[:, None], data.width)
    (squares,) = centred.sum(lambda block: (np.dot(block.x**2, block.row_weights),))
    basis = find_basis(centred)
    scale = np.sqrt(np.diag(basis.gram))
    scaled = basis.transform / scale[:, None]
    inverse = np.linalg.solve(basis.gram / np.outer(scale, scale), scaled)
    return np.where(basis.null_space.any(axis=0), np.nan, squares * np.sum(scaled * inverse, axis=0))
