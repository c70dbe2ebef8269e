"""Designs in which a textbook formula claims a precision that the data do not have."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracle import assert_same_tables, by_term, people
from scipy import special

import binreg
from binreg import UserError

DATA = people(700, seed=7).assign(coast=lambda frame: frame.town % 2.0)
BY_TOWN = {"type": "cluster", "by": "town"}


@pytest.mark.parametrize("family", ["lpm", "logit"])
def test_levels_nested_in_the_clusters_keep_their_uncertainty(family):
    keys = {"type": "prediction", "set": {"x": 0}}
    absorbed = binreg.fit(DATA, "y ~ x", family=family, absorb="town", se=BY_TOWN).effects(**keys)
    independent = binreg.fit(DATA, "y ~ x", family=family, absorb="town").effects(**keys)
    assert_allclose(absorbed.std_error, independent.std_error, rtol=0.05)
    dummies = binreg.fit(DATA, "y ~ x + factor(town)", family=family, se=BY_TOWN)
    assert_allclose(dummies.effects(**keys).std_error, absorbed.std_error, rtol=1e-3)
    assert any("one cluster alone" in note for note in dummies.notes)


@pytest.mark.parametrize("kind", ["cluster", "wild"])
def test_a_clusters_own_dummy_gets_no_star_from_an_empty_meat(kind):
    noise = DATA.assign(y=np.random.default_rng(0).integers(2, size=len(DATA)))
    table = binreg.fit(noise, "y ~ x + factor(town)", family="lpm", se={"type": kind, "by": "town"}).coefficients()
    assert table.p_value[2:].min() > 1e-3
    assert table.std_error[2:].min() > 0.1  # each compares two means of some 28 coin tosses


def test_separated_replicates_stay_in_their_tail():
    data = pd.DataFrame({"y": [1] + [0] * 7 + [1] * 25 + [0] * 467, "exposed": [1] * 8 + [0] * 492})
    fit = binreg.fit(data, "y ~ exposed", se="bootstrap")
    row = fit.coefficients().iloc[1]
    assert_allclose(row.p_value, 2 * np.exp(-1), atol=0.05)  # the one exposed event goes undrawn with chance 1/e
    assert np.isnan(row.conf_low)
    assert fit.coefficients().iloc[0][["conf_low", "conf_high"]].notna().all()
    assert -0.08 < fit.effects().conf_low[0] < -0.04  # a risk of zero, less that of the unexposed


def test_firths_robust_errors_do_not_vanish_in_a_separated_cell():
    data = pd.DataFrame({"y": [0] * 2 + [1, 0] * 250, "rare": [1] * 2 + [0] * 500, "id": range(502)})
    profile = binreg.fit(data, "y ~ rare", estimator="firth").coefficients()
    clustered = binreg.fit(data, "y ~ rare", estimator="firth", se={"type": "cluster", "by": "id"}).coefficients()
    assert clustered.std_error[1] > profile.std_error[1]
    assert_allclose(binreg.fit(data, "y ~ rare", estimator="firth", se="HC1").coefficients().p_value, profile.p_value)
    with pytest.raises(UserError, match="every resample"):
        binreg.fit(data, "y ~ rare", estimator="firth", se="bootstrap")


def test_an_absorbed_variable_has_no_effect_even_through_its_interaction():
    fit = binreg.fit(DATA, "y ~ coast * z + x", family="lpm", absorb="town")
    for at in ("observed", "typical"):
        assert list(fit.effects(at=at).estimate.isna()) == [True, False, False]
    assert fit.effects(type="difference", from_={"coast": 0}, to={"coast": 1}).estimate.isna().all()


def test_a_scenario_that_moves_an_omitted_term_or_enters_an_empty_cell_has_no_number():
    fit = binreg.fit(DATA.assign(total=DATA.x + DATA.z), "y ~ x + z + total + d + I(d^2)")
    assert fit.effects(type="difference", from_={"total": 0}, to={"total": 1}).estimate.isna().all()
    assert_same_tables(
        fit.effects(variables=["x", "d"]), binreg.fit(DATA, "y ~ x + z + d").effects(variables=["x", "d"])
    )
    cells = binreg.fit(DATA[DATA.d <= DATA.coast], "y ~ d * coast").effects(
        type="prediction", set={"d": [0, 1], "coast": [0, 1]}
    )
    assert list(cells.estimate.isna()) == [False, False, True, False]


@pytest.mark.parametrize("inference", ["delta", "simulation"])
def test_a_contrast_that_is_zero_by_construction_has_no_p_value(inference):
    change = {"type": "difference", "from": {"d": 0}, "to": {"d": 1}, "set": {"x": [0.2, 0.3, 1.7]}, "compare": "x"}
    odds = binreg.fit(DATA, "y ~ d + x + g").effects(at="typical", measure="odds_ratio", inference=inference, **change)
    linear = binreg.fit(DATA, "y ~ d + x + g", family="lpm").effects(inference=inference, **change)
    assert [*odds.estimate, *linear.estimate] == [1, 1, 0, 0]
    assert odds.p_value.isna().all() & linear.p_value.isna().all()


def test_firths_likelihood_ratio_does_not_depend_on_how_terms_are_written():
    line = binreg.fit(DATA, "y ~ x", estimator="firth")
    tests = [
        binreg.fit(DATA, f"y ~ {terms} + z", estimator="firth").test(against=line)
        for terms in ("poly(x, 2)", "x + I(x^2)")
    ]
    assert_same_tables(*tests, columns=["estimate", "df"])


def test_likelihood_ratios_refuse_other_data_and_selected_models():
    large = binreg.fit(DATA, "y ~ x + z")
    for data, words in [(DATA.assign(y=1 - DATA.y), "different rows"), (DATA.assign(x=DATA.lat), "not nested")]:
        with pytest.raises(UserError, match=words):
            large.test(against=binreg.fit(data, "y ~ x"))
    with pytest.raises(UserError, match="chose"):
        binreg.fit(DATA, "y ~ x + z", penalty={"type": "lasso", "refit": True}).test(against=binreg.fit(DATA, "y ~ z"))


def test_the_wild_bootstrap_of_least_squares_uses_its_own_scores():
    random = np.random.default_rng(0)
    data = DATA.assign(x=random.standard_t(2, len(DATA)))
    data["y"] = random.random(len(data)) < 0.08 + 0.84 * special.expit(3 * data.x)
    wald, wild = (
        binreg.fit(data, "y ~ x", estimator="nls", se={"type": kind, "by": "town"}).coefficients()
        for kind in ("cluster", "wild")
    )
    assert (np.abs(wild.conf_low - wald.conf_low) < wald.std_error).all()


def test_a_fit_that_fails_far_beyond_a_limit_costs_only_that_trial():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": random.normal(size=200), "z": random.normal(size=200), "b": random.random(200) < 0.15})
    data = data.assign(y=random.logistic(size=200) < data.x + data.b - 1.5, town=np.arange(200) % 10)
    table = binreg.fit(data, "y ~ x + z + b", family="cloglog", se={"type": "wild", "by": "town"}).coefficients()
    assert table.p_value.notna().all()


@pytest.mark.parametrize(
    "se", [{"type": "conley", "lat": "lat", "lon": "lon", "cutoff_km": 3000}, {"type": "hac", "time": "t", "lags": 600}]
)
def test_a_kernel_as_wide_as_the_data_is_refused(se):
    with pytest.raises(UserError, match="collapse"):
        binreg.fit(DATA, "y ~ x", se=se)


def test_a_step_beyond_the_last_break_has_no_number_and_spoils_no_other():
    fit = binreg.fit(DATA, "y ~ x + weight + band", derive={"band": {"cut": "weight", "breaks": [0, 1, 3]}})
    assert list(fit.effects(step=1).estimate.isna()) == [False, True, False]


def test_an_absorbed_effect_that_another_implies_costs_no_degrees_of_freedom():
    fits = [binreg.fit(DATA, "y ~ x", family="lpm", absorb=absorb) for absorb in (["coast", "town"], ["town"])]
    assert_same_tables(fits[0].coefficients(), fits[1].coefficients())
    with pytest.raises(UserError, match="No term"):
        binreg.fit(DATA, "y ~ coast", family="lpm", absorb="town", iv={"endogenous": "coast", "instruments": "z"})


def test_poisson_singletons_leave_the_averages_as_they_leave_the_fit():
    alone = pd.concat([DATA, DATA[:100].assign(town=100 + np.arange(100))])
    fits = [binreg.fit(data, "y ~ x", family="poisson", absorb="town") for data in (alone, DATA)]
    assert_same_tables(fits[0].effects(), fits[1].effects())
    assert by_term(fits[0].measures())["n"] == len(DATA)


@pytest.mark.parametrize("family", ["lpm", "logit"])
@pytest.mark.parametrize("formula", ["y ~ reform + x", "y ~ reform"])
def test_a_term_that_varies_in_one_cluster_is_found_beside_absorbed_effects(family, formula):
    data = DATA.assign(reform=(DATA.town == 3) & (DATA.wave > 3))
    absorbed = binreg.fit(data, formula, family=family, absorb=["town", "wave"], se=BY_TOWN)
    classical = binreg.fit(data, formula, family=family, absorb=["town", "wave"], se="classical")
    assert_allclose(absorbed.coefficients().std_error[0], classical.coefficients().std_error[0], rtol=0.1)
    assert any("one cluster alone" in note for note in absorbed.notes)
