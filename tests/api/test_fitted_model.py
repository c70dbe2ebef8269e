"""Cutpoints, predictions of several levels and influence functions, against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.miscmodels.ordinal_model import OrderedModel

import binreg
from binreg import UserError


@pytest.fixture
def graded(rows):
    latent = rows.x + np.random.default_rng(1).logistic(size=len(rows))
    return rows.assign(grade=pd.cut(latent, [-np.inf, -0.5, 1, np.inf], labels=["low", "mid", "high"]))


def errors(influence):
    return np.sqrt((influence.to_numpy() ** 2).sum(axis=0))


def test_an_ordered_model_has_cutpoints_and_a_probability_for_each_level(graded):
    fit = binreg.fit(graded, "grade ~ x", family="ordered_logit")
    peer = OrderedModel(graded.grade, graded[["x"]], distr="logit").fit(method="newton", disp=0)
    cuts = peer.model.transform_threshold_params(peer.params.to_numpy())[1:-1]
    assert fit.cutpoints().estimate.to_numpy() == pytest.approx(cuts, abs=1e-5)
    assert list(fit.predict()) == ["low", "mid", "high"] and fit.cutpoints().term[0] in repr(fit)
    assert fit.predict(graded[5:9]).to_numpy() == pytest.approx(peer.predict()[5:9], abs=1e-5)
    assert isinstance(fit.predict(scale="link"), pd.Series) and fit.cutpoints().term[0] in fit.influence()
    with pytest.raises(UserError, match="no cutpoints"):
        binreg.fit(graded, "y ~ x").cutpoints()


def test_a_multinomial_model_names_its_equations(graded):
    fit = binreg.fit(graded, "grade ~ x", family="multinomial")
    peer = sm.MNLogit(graded.grade.cat.codes.to_numpy(), sm.add_constant(graded.x.to_numpy()))
    peer = peer.fit(disp=0, tol=1e-12, cov_type="HC0")
    assert fit.predict().to_numpy() == pytest.approx(peer.predict(), abs=1e-7)
    assert "x (grade=high)" in repr(fit)
    assert errors(fit.influence()[["x (grade=mid)", "x (grade=high)"]]) == pytest.approx(peer.bse[1], rel=1e-6)


def test_influence_is_the_score_times_the_inverse_information(rows):
    rows = rows.assign(x=rows.x.mask(rows.w == 1), copy=2 * rows.x).set_axis(rows.index[::-1])
    found = binreg.fit(rows, "y ~ x + copy").influence()
    peer = smf.logit("y ~ x", rows).fit(disp=0, tol=1e-12)
    expected = peer.model.score_obs(peer.params) @ peer.cov_params().to_numpy()
    assert found.loc[rows.w > 1, ["(Intercept)", "x"]].to_numpy() == pytest.approx(expected, abs=1e-9)
    assert (found.loc[rows.w == 1, "x"] == 0).all() and found["copy"].isna().all()


@pytest.mark.parametrize(
    "model",
    [
        {"formula": "y ~ x + g"},
        {"formula": "grade ~ x + g", "family": "ordered_probit"},
        {"formula": "grade ~ x", "family": "multinomial"},
        {"formula": "y ~ x", "family": "lpm", "absorb": "g"},
    ],
)
def test_the_influence_of_effects_gives_their_sandwich_errors(graded, model):
    fit = binreg.fit(graded, se="HC0", **model)
    assert errors(fit.influence(type="marginal")) == pytest.approx(fit.effects().std_error.to_numpy(), rel=1e-6)


def test_a_row_of_trials_sums_the_influence_of_its_observations(rows):
    grouped = rows.groupby("w", as_index=False).agg(y=("y", "sum"), n=("y", "size"))
    fit = binreg.fit(grouped, "y ~ w", trials="n")
    expected = binreg.fit(rows, "y ~ w").influence().groupby(rows.w).sum()
    assert fit.influence().to_numpy() == pytest.approx(expected.to_numpy(), abs=1e-8)
    with pytest.raises(UserError, match="without keywords"):
        fit.influence(type="odds_ratio")
