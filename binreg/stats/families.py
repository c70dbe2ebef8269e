"""Families: each a mean, its derivatives and a log-likelihood as functions of the index, stable in the tails."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from binreg.arrays import Floats

Triple = tuple[Floats, Floats, Floats]
_LOG_ROOT_2PI = 0.5 * np.log(2 * np.pi)


@dataclass(frozen=True)
class Family:
    """A generalised linear model's inverse link and likelihood, as functions of the index (the linear predictor)."""

    mean: Callable[[Floats], Floats]
    link: Callable[[Floats], Floats]
    derivatives: Callable[[Floats], Triple]  # the mean, and its first two derivatives
    likelihood: Callable[[Floats, Floats], Triple]  # of index and y: log-likelihood, score, minus second derivative
    information: Callable[[Floats], Floats]  # the expectation of the last of those
    # For each outcome, 1 or -1 if its likelihood rises for ever as the index goes that way, and otherwise 0.
    # Only such rows can be predicted perfectly.
    open_side: Callable[[Floats], Floats] = lambda y: 2 * y - 1
    is_linear: bool = False
    is_least_squares: bool = False  # its variance is estimated, not implied by its mean
    is_probability: bool = True  # its mean lies between 0 and 1
    is_binary: bool = True  # its outcome can be nothing but 0 or 1
    is_canonical: bool = False  # its score is the residual, and its observed information the expected

    def score(self, index: Floats, y: Floats) -> Floats:
        """Quicker than `likelihood` where it can be, but then exact only to 1e-16 of a probability."""
        return y - self.mean(index) if self.is_canonical else self.likelihood(index, y)[1]


def _exp(index: Floats) -> Floats:
    return np.exp(np.clip(index, -300, 300))


def _logistic(index: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(index, -700, np.inf)))


def _logit_derivatives(index: Floats) -> Triple:
    odds_against = np.exp(np.minimum(-index, 700))
    p = 1 / (1 + odds_against)
    q = odds_against * p
    slope = p * q
    return p, slope, slope * (q - p)


def _logit_likelihood(index: Floats, y: Floats) -> Triple:
    """Each result overwrites an array that is done with: new ones nearly double the time of a large bootstrap."""
    sign = 2 * y - 1
    log_odds_against = -sign * index  # against the outcome that was observed
    capped = log_odds_against.clip(-np.inf, 700)  # so that the odds do not overflow
    lost_to_cap = np.subtract(capped, log_odds_against, out=log_odds_against)
    odds_against = np.exp(capped, out=capped)
    denominator = odds_against + 1
    p_observed = np.reciprocal(denominator, out=denominator)
    p_other = np.multiply(odds_against, p_observed, out=odds_against)
    curvature = p_observed * p_other
    log_likelihood = np.log(p_observed, out=p_observed)
    log_likelihood += lost_to_cap
    score = np.multiply(p_other, sign, out=p_other)
    return log_likelihood, score, curvature


def _probit_derivatives(index: Floats) -> Triple:
    density = np.exp(-0.5 * index**2 - _LOG_ROOT_2PI)
    return special.ndtr(index), density, -index * density


def _probit_likelihood(index: Floats, y: Floats) -> Triple:
    sign = 2 * y - 1
    signed_index = sign * index
    # log(ndtr) is the faster of the two, and exact until the probability underflows.
    log_p = np.log(special.ndtr(signed_index)) if signed_index.min() > -30 else special.log_ndtr(signed_index)
    inverse_mills = np.exp(np.minimum(-0.5 * signed_index**2 - _LOG_ROOT_2PI - log_p, 300))
    return log_p, sign * inverse_mills, np.clip(inverse_mills * (inverse_mills + signed_index), 0, 1)


def _probit_information(index: Floats) -> Floats:
    distance = np.minimum(np.abs(index), 35)
    tail, density = special.ndtr(-distance), np.exp(-0.5 * distance**2 - _LOG_ROOT_2PI)
    return density / tail * density / (1 - tail)


def _cloglog_derivatives(index: Floats) -> Triple:
    hazard = _exp(index)
    slope = hazard * np.exp(-hazard)
    return -np.expm1(-hazard), slope, slope * (1 - hazard)


def _cloglog_likelihood(index: Floats, y: Floats) -> Triple:
    hazard, (p, slope, _) = _exp(index), _cloglog_derivatives(index)
    ratio, event = slope / p, y == 1
    curvature = ratio * np.where(hazard < 1e-8, hazard / 2, ratio + hazard - 1)
    return np.where(event, np.log(p), -hazard), np.where(event, ratio, -hazard), np.where(event, curvature, hazard)


def _cloglog_information(index: Floats) -> Floats:
    p, slope, _ = _cloglog_derivatives(index)
    return slope / p * _exp(index)


def _poisson_likelihood(index: Floats, y: Floats) -> Triple:
    mean = _exp(index)
    return y * index - mean, y - mean, mean


def _fractional_likelihood(index: Floats, y: Floats) -> Triple:
    """Papke and Wooldridge's Bernoulli quasi-likelihood. Each tail's score is exact, as the logit's is."""
    log_p, q, curvature = _logit_likelihood(index, np.ones(1))
    return log_p - (1 - y) * index, y * q - (1 - y) * np.exp(log_p), curvature


def least_squares(family: Family) -> Family:
    """The same mean, fitted by minimising squared errors."""

    def likelihood(index: Floats, y: Floats) -> Triple:
        mean, slope, second_derivative = family.derivatives(index)
        error = y - mean
        return -0.5 * error**2, error * slope, slope**2 - error * second_derivative

    def information(index: Floats) -> Floats:
        return family.derivatives(index)[1] ** 2

    return replace(family, likelihood=likelihood, information=information, is_least_squares=True, is_canonical=False)


LINEAR = Family(
    mean=lambda index: index,
    link=lambda mean: mean,
    derivatives=lambda index: (index, np.ones_like(index), np.zeros_like(index)),
    likelihood=lambda index, y: (-0.5 * (y - index) ** 2, y - index, np.ones_like(index)),
    information=np.ones_like,
    open_side=np.zeros_like,
    is_linear=True,
    is_least_squares=True,
    is_probability=False,
    is_binary=False,
)
LOGIT = Family(
    mean=_logistic,
    link=special.logit,
    derivatives=_logit_derivatives,
    likelihood=_logit_likelihood,
    information=lambda index: _logit_derivatives(index)[1],
    is_canonical=True,
)
PROBIT = Family(special.ndtr, special.ndtri, _probit_derivatives, _probit_likelihood, _probit_information)
CLOGLOG = Family(
    mean=lambda index: -np.expm1(-_exp(index)),
    link=lambda mean: np.log(-np.log1p(-mean)),
    derivatives=_cloglog_derivatives,
    likelihood=_cloglog_likelihood,
    information=_cloglog_information,
)
POISSON = Family(
    mean=_exp,
    link=np.log,
    derivatives=lambda index: (_exp(index),) * 3,
    likelihood=_poisson_likelihood,
    information=_exp,
    open_side=lambda y: np.where(y == 0, -1.0, 0.0),
    is_probability=False,
    is_binary=False,
    is_canonical=True,
)
FRACTIONAL = replace(
    LOGIT,
    likelihood=_fractional_likelihood,
    open_side=lambda y: np.select([y == 1, y == 0], [1.0, -1.0]),
    is_binary=False,
)

BY_LINK = {"identity": LINEAR, "logit": LOGIT, "probit": PROBIT, "cloglog": CLOGLOG, "log": POISSON}
