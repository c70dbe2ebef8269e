"""Poisson models of counts, fractional logits, and offsets in every kind of model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import FAMILIES, assert_same_tables, by_term, people

import binreg
from binreg import UserError

MROZ = pd.read_csv(Path(__file__).parents[2] / "specs/data/mroz.csv")
RANDOM = np.random.default_rng(1)
DATA = people().assign(
    visits=lambda d: RANDOM.poisson(np.exp(0.5 * d.x + RANDOM.normal(size=len(d))) * d.z / 3),
    share=lambda d: RANDOM.binomial(5, 1 / (1 + np.exp(-d.x))) / 5,
    proxy=lambda d: d.x + d.lon,
)
AMOUNTS = [("poisson", "visits"), ("fractional", "share")]


def test_counts_with_an_exposure_agree_with_r():
    """glm, with sandwich's HC1."""
    fit = binreg.fit(MROZ, "kidsge6 ~ educ + city + offset(log(age))", family="poisson")
    expected = [[-3.24455174377, 0.20836587522], [-0.01157905359, 0.01664048145], [-0.09715554116, 0.08198276911]]
    assert_allclose(fit.coefficients()[["estimate", "std_error"]], expected, rtol=1e-6)
    measures = by_term(fit.measures())[["loglik", "aic", "deviance", "null_deviance", "dispersion"]]
    assert_allclose(measures, [-1271.444244457, 2548.888488914, 1290.165173097, 1293.528855546, 1.565218038])
    assert by_term(fit.effects())["age"] == pytest.approx((fit.predict() / MROZ.age).mean())
    assert by_term(fit.effects(), "p_value").isna().to_dict() == {"educ": False, "city": False, "age": True}


def test_shares_agree_with_r():
    """glm's quasibinomial, with sandwich's HC1."""
    table = binreg.fit(MROZ, "I(hours / 5000) ~ educ + age", family="fractional").coefficients()
    expected = [[-2.373368433722, 0.411749614731], [0.062852273536, 0.021055299349], [-0.003672012475, 0.006327774372]]
    assert_allclose(table[["estimate", "std_error"]], expected, rtol=1e-6)


def test_a_logit_with_an_offset_agrees_with_r():
    fit = binreg.fit(MROZ, "inlf ~ educ + offset(0.1 * exper)")
    assert_allclose(fit.coefficients().estimate, [-2.8076631336, 0.1702356737])
    assert_allclose(by_term(fit.measures())[["deviance", "null_deviance"]], [908.5154576056, 931.4008950444])


@pytest.mark.parametrize(
    "keys",
    [
        *({"family": family} for family in FAMILIES),
        *({"family": family, "absorb": "wave"} for family in FAMILIES),
        {"family": "fractional", "outcome": "share"},
        {"estimator": "firth"},
        {"estimator": "nls"},
        {"estimator": "conditional", "absorb": "town"},
        {"family": "lpm", "iv": {"endogenous": "x", "instruments": "proxy"}},
        {"se": "HC3"},
        {"se": {"type": "jackknife", "by": "wave"}},
        {"se": {"type": "bootstrap", "reps": 99}},
        {"family": "lpm", "se": {"type": "bootstrap", "reps": 99}},
        {"se": {"type": "wild", "by": "town", "reps": 99}},
    ],
    ids=str,
)
def test_an_offset_in_a_regressor_only_shifts_its_coefficient(keys):
    plain, shifted = (binreg.fit(DATA, f"y ~ x + z{offset}", **keys) for offset in ("", " + offset(0.3 * z)"))
    before, after = plain.coefficients().set_index("term"), shifted.coefficients().set_index("term")
    after.loc["z", ["estimate", "conf_low", "conf_high"]] += 0.3
    numbers = ["estimate", "std_error", "conf_low", "conf_high"]
    assert_allclose(after[numbers], before[numbers], atol=1e-3 * before.std_error.max())  # as limits are searched
    if keys.get("estimator") != "conditional":
        assert_allclose(shifted.predict(), plain.predict(), atol=1e-6)
        assert_allclose(shifted.predict(DATA[:9]), plain.predict()[:9], atol=1e-6)
        assert_same_tables(shifted.effects(), plain.effects(), 2e-3, numbers)
        assert_same_tables(shifted.effects(at="means", step=1), plain.effects(at="means", step=1), 2e-3, numbers)


@pytest.mark.parametrize("family", ["logit", "lpm"])
def test_a_lasso_with_an_offset_meets_its_optimality_conditions(family):
    fit = binreg.fit(
        DATA, "y ~ x + d + lat + offset(0.2 * z)", family=family, penalty={"type": "lasso", "lambda": 0.03}
    )
    x, slopes = DATA[["x", "d", "lat"]], fit.coefficients().estimate[1:].to_numpy()
    gradient = ((x - x.mean()) / x.std(ddof=0)).T @ (DATA.y - fit.predict()) / len(DATA)
    assert (DATA.y - fit.predict()).mean() == pytest.approx(0, abs=1e-9)
    assert_allclose(gradient[slopes != 0], 0.03 * np.sign(slopes[slopes != 0]))
    assert np.all(np.abs(gradient[slopes == 0]) <= 0.03)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_the_unit_of_an_amount_changes_only_the_intercept(scale):
    tables = [
        binreg.fit(DATA.assign(visits=DATA.visits * unit), "visits ~ x + g", family="poisson").coefficients()[1:]
        for unit in (1, scale)
    ]
    assert_same_tables(*tables)


@pytest.mark.parametrize(("family", "outcome"), AMOUNTS)
def test_absorbed_effects_are_dummies(family, outcome):
    absorbed = binreg.fit(DATA, f"{outcome} ~ x + g", family=family, absorb="wave")
    dummies = binreg.fit(DATA, f"{outcome} ~ x + g + factor(wave)", family=family)
    assert_same_tables(absorbed.coefficients(), dummies.coefficients()[1:4])
    assert_same_tables(absorbed.effects(), dummies.effects()[:3])


@pytest.mark.parametrize(("family", "outcome", "edge"), [(*AMOUNTS[0], 0), (*AMOUNTS[1], 0), (*AMOUNTS[1], 1)])
@pytest.mark.parametrize("absorb", [(), "wave"])
def test_a_group_at_the_edge_of_the_range_is_separated(family, outcome, edge, absorb):
    data, formula = DATA.assign(**{outcome: DATA[outcome].where(DATA.g != "c", edge)}), f"{outcome} ~ x + g"
    fit, rest = (binreg.fit(rows, formula, family=family, absorb=absorb) for rows in (data, data[data.g != "c"]))
    assert np.isnan(by_term(fit.coefficients())["g[c]"])
    assert_same_tables(fit.coefficients()[:-1], rest.coefficients())
    assert (fit.predict()[data.g == "c"] == edge).all()


@pytest.mark.parametrize(
    ("family", "formula", "keys", "words"),
    [
        ("poisson", "x ~ z", {}, "is negative in"),
        ("poisson", "I(y + 1) ~ z", {}, "not plain which is the event"),
        ("poisson", "visits ~ z", {"se": "classical"}, "robust errors"),
        ("poisson", "I(exp(z)) ~ z", {}, "exactly"),
        ("fractional", "z ~ x", {}, "above 1"),
        ("fractional", "share ~ x", {"se": "classical"}, "robust errors"),
        ("fractional", "share ~ x", {"trials": "count"}, "yes/no outcome"),
        ("logit", "y ~ x * offset(z)", {}, "multiplies an offset"),
        ("logit", "y ~ log(offset(z))", {}, "cannot stand inside"),
        ("logit", "y ~ x + offset(g)", {}, "categorical"),
        ("logit", "y ~ x + offset(log(d))", {}, "no finite value"),
    ],
)
def test_mistakes_are_refused_with_the_reason(family, formula, keys, words):
    with pytest.raises(UserError, match=words):
        binreg.fit(DATA, formula, family=family, **keys)
