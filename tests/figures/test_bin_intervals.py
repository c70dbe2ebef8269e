"""Calibration intervals and the ranges of binned residuals follow the model's weights, clusters and survey design."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from figure_tools import texts
from numpy.testing import assert_allclose
from scipy import stats

CLUSTERED = {"type": "cluster", "by": "id"}


@pytest.fixture
def shocked(data):
    """Each cluster has a shock of its own, and lies in few bins of `x`."""
    random = np.random.default_rng(5)
    x, shock = data.x / 4 + random.normal(size=50)[data.id], random.normal(0, 2, 50)[data.id]
    return data.assign(x=x, y=(x + shock + random.logistic(size=len(data)) > 0).astype(int), v=data.v + shock)


def clustered_mean(values, inside, rows, weights):
    """The variance of a weighted mean by the textbook's sandwich, and Student's t for the clusters that it has."""
    mean = np.average(values[inside], weights=weights[inside])
    sums = (weights * inside * (values - mean)).groupby(rows.id).sum() / weights[inside].sum()
    return mean, (sums**2).sum() * len(sums) / (len(sums) - 1), stats.t.ppf(0.975, rows.id[inside].nunique() - 1)


def test_a_survey_matches_r(study):
    """R's survey: `svyby(~HI_CHOL, ~race, design, svymean)`, and `svyciprop(method = "wilson")` for race 1."""
    rows = pd.read_csv(Path(__file__).parents[1] / "datasets" / "nhanes.csv")
    model = {
        "formula": "HI_CHOL ~ factor(race)",
        "weights": {"column": "WTMEC2YR", "type": "probability"},
        "se": {"type": "survey", "strata": "SDMVSTRA", "by": "SDMVPSU"},
    }
    (bins,) = study({"type": "calibration"}, model, rows).describe("f").series
    assert_allclose(bins.y, [0.07864006040, 0.09967860948, 0.10149166545, 0.12164920536])
    assert_allclose([bins.low[2], bins.high[2]], [0.08900635131, 0.11550629085])
    (bins,) = study({"type": "residuals", "x": "race"}, model, rows).describe("f").series
    errors = [0.006245843309, 0.006604133624, 0.010384645001, 0.024666226872]
    known, p = rows.dropna(subset="HI_CHOL"), np.array([0.10149166545, 0.12164920536, 0.07864006040, 0.09967860948])
    kish = known.groupby("race").WTMEC2YR.agg(lambda weights: weights.sum() ** 2 / (weights**2).sum())
    assert_allclose(bins.high, stats.t.ppf(0.975, 16) * np.maximum(errors, np.sqrt(p * (1 - p) / kish)), rtol=1e-6)


@pytest.mark.parametrize("se", [CLUSTERED, {"type": "wild", "by": "id", "reps": 99}, {"type": "jackknife", "by": "id"}])
def test_calibration_is_wilsons_at_the_effective_size(study, shocked, se):
    model = {"formula": "y ~ x", "se": se, "weights": {"column": "k", "type": "probability"}}
    made = study({"type": "calibration", "bins": 4}, model, shocked)
    (bins,), p = made.describe("f").series, made.fit("m").predictions()
    for left, right, low, high in zip(bins.left, bins.right, bins.low, bins.high, strict=True):
        share, variance, t = clustered_mean(shocked.y, (p > left) & (p <= right), shocked, shocked.k)
        n = share * (1 - share) / variance
        assert_allclose([low, high], np.sort(np.roots([1 + t**2 / n, -2 * share - t**2 / n, share**2])))
    assert "allow for dependence" in " ".join(made.draw("f")[1].notes)


@pytest.mark.parametrize("formula", ["y ~ x", "v ~ x"])
def test_residual_ranges_are_clustered(study, shocked, formula):
    model = {"formula": formula, "family": "ols" if formula[0] == "v" else "logit", "se": CLUSTERED}
    made = study({"type": "residuals", "x": "x", "bins": 4}, model, shocked)
    (bins,), residual = made.describe("f").series, shocked[formula[0]] - made.fit("m").predictions()
    for left, right, mean, half in zip(bins.left, bins.right, bins.y, bins.high, strict=True):
        expected, variance, t = clustered_mean(residual, shocked.x.between(left, right), shocked, shocked.k * 0 + 1)
        assert_allclose([mean, half], [expected, t * np.sqrt(variance)])


def test_weights_alone(study, data):
    model = {"formula": "y ~ x", "weights": {"column": "k", "type": "probability"}}
    made = study({"type": "residuals", "x": "g"}, model)
    (bins,), p = made.describe("f").series, made.fit("m").predictions()
    errors = np.sqrt((data.k**2 * p * (1 - p)).groupby(data.g).sum()) / data.k.groupby(data.g).sum()
    assert_allclose(bins.high, stats.norm.ppf(0.975) * errors)
    (bins,) = study({"type": "curve"}, model).describe("f").having("bins")
    groups = pd.cut(data.x, [-np.inf, *bins.right])
    assert_allclose(bins.y, (data.k * data.y).groupby(groups).sum() / data.k.groupby(groups).sum())


def test_a_bin_within_one_cluster_has_no_interval(study, data):
    rows = data.assign(g=np.where(data.id == 0, "lone", data.g))
    made = study({"type": "residuals", "x": "g"}, {"formula": "y ~ x", "se": CLUSTERED}, rows)
    assert np.isnan(made.describe("f").series[0].high).tolist() == [False, False, False, True]
    assert "A group within a single cluster has none." in made.draw("f")[1].notes


@pytest.mark.parametrize("kind", ["roc", "ranked", "calibration"])
def test_what_is_in_sample_says_so(study, kind):
    canvas, drawn = study({"type": kind}).draw("f")
    assert any(note.startswith("In sample") for note in drawn.notes)
    assert all("in-sample AUC" in text for text in [*texts(canvas), drawn.alt] if "AUC" in text)


def test_a_poisson_curve_keeps_its_band_beyond_one(study, data):
    made = study({"type": "curve", "to": 4}, {"formula": "y ~ x", "family": "poisson", "se": "HC0"})
    (fit,) = made.describe("f").having("fit")
    peer = smf.poisson("y ~ x", data).fit(disp=0, tol=1e-12, cov_type="HC0")
    expected = np.exp(peer.t_test(np.array([[1, x] for x in fit.x])).conf_int())
    assert_allclose([fit.low, fit.high], expected.T, rtol=1e-6)
    assert fit.low[-1] > 1 and "Some predictions lie outside 0 to 1, as no probability can." in made.draw("f")[1].notes


@pytest.mark.parametrize(
    "figure",
    [
        {"type": "curve", "x": "x", "set": {"d": 0}, "band": False, "data": "none"},
        {"type": "calibration"},
        {"type": "residuals", "bins": 2},
        {"type": "bars", "x": "d", "y": "centred"},
    ],
)
def test_rounding_error_is_never_printed(study, data, figure):
    rows = data.assign(v=data.d * data.v, centred=data.x - data.x.groupby(data.d).transform("mean"))
    canvas, drawn = study(figure, {"formula": "v ~ x * d", "family": "ols"}, rows).draw("f")
    assert "×10" not in " ".join([*texts(canvas), drawn.alt])
