"""An influence function is the derivative of an estimate in a row's weight."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracle import people

import binreg
from binreg.analysis.effects.estimate import effect_gradients
from binreg.analysis.influence import influence
from binreg.spec.base import validate
from binreg.spec.effects import Effect

DATA = people(300).assign(proxy=lambda d: d.x + d.lon)
STATA = {"convention": "stata"}  # the observed information, which makes the derivative exact


def by_row(fit, gradient):
    scores = influence(fit._fit, gradient)
    return np.hstack(list(scores.columns.map(scores.of_block)))


@pytest.mark.parametrize(
    "keys",
    [
        {},
        {"family": "probit", **STATA},
        {"family": "lpm", "absorb": "wave"},
        {"family": "poisson", "outcome": "count", "absorb": ["wave", "d"]},
        {"family": "lpm", "iv": {"endogenous": "x", "instruments": "proxy"}},
        {"family": "ols", "outcome": "I(x + z + lat / 3)", "estimator": "deming", "error_ratio": 2},
        {"family": "ordered_probit", "outcome": "count"},
        {"family": "multinomial", "outcome": "g"},
    ],
    ids=str,
)
def test_it_is_the_derivative_in_the_rows_weight(keys):
    def fitted(change):
        data = DATA.assign(weight=np.where(DATA.index == 3, 1 + change, 1))
        return binreg.fit(data, "y ~ x + z", weights={"column": "weight", "type": "probability"}, **keys)

    fit, up, down = fitted(0), fitted(0.01), fitted(-0.01)
    slopes = (up._fit.coefficients - down._fit.coefficients) / 0.02
    assert_allclose(by_row(fit, np.eye(len(slopes)))[:, 3], slopes, rtol=1e-3, atol=1e-7)


@pytest.mark.parametrize("keys", [{}, {"absorb": "wave"}, {"family": "ordered_logit", "outcome": "count"}], ids=str)
@pytest.mark.parametrize(
    "request_keys",
    [
        {"type": "marginal"},
        {"type": "prediction", "by": "d"},
        {"type": "difference", "from": {"x": 0}, "to": {"x": 1}, "measure": "ratio"},
    ],
    ids=lambda keys: keys["type"],
)
def test_its_squares_sum_to_an_effects_robust_variance(keys, request_keys):
    fit = binreg.fit(DATA, "y ~ x + g", se="HC0", **keys)
    rows = by_row(fit, effect_gradients(fit._fit, validate(Effect, request_keys)))
    assert_allclose(np.linalg.norm(rows, axis=1), fit.effects(**request_keys).std_error, rtol=1e-6)
