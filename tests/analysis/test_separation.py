import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import assert_same_tables, by_term, matrix, people
from scipy.optimize import linprog

import binreg
from binreg import UserError

DATA = people()
SEPARATED = DATA.assign(y=DATA.y.where(DATA.g != "c", 0))
LINKS = ["logit", "probit", "cloglog"]


def separable_rows(x, y):
    """One linear programme over all rows: each row's slack reaches one if any direction lets it."""
    n, k = x.shape
    signed = x * (2 * y - 1)[:, None]
    bounds = [(None, None)] * k + [(0, 1)] * n
    return linprog([0] * k + [-1] * n, np.hstack([-signed, np.eye(n)]), np.zeros(n), bounds=bounds).x[k:] > 0.5


@pytest.mark.parametrize("family", [*LINKS, "poisson"])
def test_a_level_without_events_loses_its_rows_and_its_number(family):
    fit = binreg.fit(SEPARATED, "y ~ x + g", family=family)
    rest = binreg.fit(SEPARATED[DATA.g != "c"], "y ~ x + g", family=family)
    assert_same_tables(fit.coefficients()[:3], rest.coefficients())
    assert fit.coefficients().iloc[3, 4:].isna().all()
    assert by_term(fit.measures())["n"] == (DATA.g != "c").sum()
    assert (fit.predict()[DATA.g == "c"] == 0).all()
    effects = by_term(fit.effects())
    assert_allclose(effects["x"], by_term(rest.effects())["x"] * (DATA.g != "c").mean())
    assert np.isfinite(effects["g[B]"])
    assert np.isnan(effects["g[c]"])


def test_the_average_prediction_counts_separated_rows_at_their_limit():
    data = DATA.assign(y=DATA.y.where(DATA.g != "c", 1))
    assert_allclose(binreg.fit(data, "y ~ x + g").effects(type="prediction").estimate, data.y.mean())


def test_a_hypothesis_keeps_its_meaning_when_a_separated_reference_gives_way():
    data = DATA.assign(y=DATA.y.where(DATA.g != "a", 1))
    fit, rest = binreg.fit(data, "y ~ x + g"), binreg.fit(data[data.g != "a"], "y ~ x + g")
    assert list(fit.coefficients().dropna(subset="estimate").term) == ["(Intercept)", "x", "g[c]"]
    assert fit.test(hypothesis="g[B] = 0").estimate.isna().all()
    assert_same_tables(fit.test(hypothesis="g[B] = g[c]"), rest.test(terms="g"), columns=["estimate", "p_value"])
    assert fit.test(terms="g").estimate.isna().all()


def test_the_likelihood_ratio_keeps_the_separated_rows():
    small, large = binreg.fit(SEPARATED, "y ~ x"), binreg.fit(SEPARATED, "y ~ x + g")
    rest = binreg.fit(SEPARATED[DATA.g != "c"], "y ~ x + g")
    test = large.test(against=small).iloc[0]
    assert test.df == 2
    assert_allclose(test.estimate, 2 * (by_term(rest.measures())["loglik"] - by_term(small.measures())["loglik"]))


@pytest.mark.parametrize("family", LINKS)
def test_the_rows_dropped_are_exactly_the_separable_ones(family):
    random, outcomes = np.random.default_rng(1), set()
    for _ in range(60):
        n = random.integers(10, 30)
        data = pd.DataFrame(random.integers(-1, 2, (n, 4)) * (random.random((n, 4)) < 0.6), columns=list("abcd"))
        data["y"] = (data.a + data.b - data.c + random.normal(0, 0.7, n) > 0).astype(float)
        expected = separable_rows(matrix(data, *"abcd"), data.y.to_numpy())
        scaled = data.assign(a=data.a * 1e7, b=data.b * 1e-6, c=data.c + 2000)
        if expected.all():
            with pytest.raises(UserError, match=r"firth|every row"):
                binreg.fit(scaled, "y ~ a + b + c + d", family=family)
        else:
            index = binreg.fit(scaled, "y ~ a + b + c + d", family=family).predict(scale="link")
            assert list(np.isinf(index)) == list(expected)
        outcomes.add((expected.any(), expected.all()))
    assert len(outcomes) == 3


def test_a_sliver_of_overlap_is_not_separation():
    x = np.append(np.linspace(-5, 5, 200), [1e-4, -1e-4])
    fit = binreg.fit(pd.DataFrame({"x": x, "y": np.append(x[:200] > 0, [0, 1])}), "y ~ x")
    assert by_term(fit.measures())["n"] == 202
    assert abs(np.sum((np.append(x[:200] > 0, [0, 1]) - fit.predict()) * x)) < 1e-12


def test_complete_separation_names_only_the_culprits():
    data = DATA.assign(y=(DATA.x + DATA.z > 3).astype(int))
    with pytest.raises(UserError, match=r"`x` and `z` predict `y` perfectly(.|\n)*firth"):
        binreg.fit(data, "y ~ d + x + g + z + lat")
