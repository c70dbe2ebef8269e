"""Draws of a model's coefficients for its effects: simulated, or from the bootstrap."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from binreg.analysis.fit import Fit
from binreg.analysis.uncertainty import DEFAULT_REPS, Uncertainty
from binreg.arrays import Floats
from binreg.spec.effects import Effect
from binreg.stats.resampling import bootstrap

SIMULATION_DRAWS = 10_000
_NEARLY_NORMAL_DF = 500


@dataclass(frozen=True)
class Drawn:
    """Draws of the coefficients, one in each row."""

    for_intervals: Floats
    method: str
    for_errors: Floats | None = None  # where they differ: normal draws, beside those with the tails of a t
    separated: int = 0  # the last replicates, which have no finite spread


def draw_coefficients(fit: Fit, effect: Effect) -> Drawn:
    return _simulated(fit, effect) if effect.inference == "simulation" else _resampled(fit, effect)


def _simulated(fit: Fit, effect: Effect) -> Drawn:
    assert fit.covariance
    root, df = fit.covariance.root, fit.covariance.df
    random, count = np.random.default_rng(fit.setup.seed), effect.draws or SIMULATION_DRAWS
    moves = random.standard_normal((count, root.shape[1])) @ root.T
    method = f"Effects’ intervals and p-values are from {count:,} simulated draws."
    if df >= _NEARLY_NORMAL_DF:
        return Drawn(fit.coefficients + moves, method)
    heavier = moves / np.sqrt(random.chisquare(df, (count, 1)) / df)
    return Drawn(fit.coefficients + heavier, method, for_errors=fit.coefficients + moves)


def _resampled(fit: Fit, effect: Effect) -> Drawn:
    """The model's own replicates where it has them."""
    assert fit.covariance
    covariance, setup = fit.covariance, fit.setup
    count = effect.draws or (fit.model.se.reps if covariance.draws is not None else None) or DEFAULT_REPS["bootstrap"]
    if covariance.draws is None or effect.draws:
        own = Uncertainty(setup, fit.solution)
        refitter = own.refitter(setup.estimator, setup.blocks())
        covariance = bootstrap(refitter, next(iter(own.clusters), None), count, setup.seed)
    assert covariance.draws is not None
    failed = f", of which {count - len(covariance.draws):,} failed and were left out" * (len(covariance.draws) < count)
    method = f"Effects’ percentile intervals and p-values are from {count:,} resamples{failed}."
    return Drawn(covariance.draws, method, separated=covariance.separated_draws)
