"""Where a model jumps, its curve and bins break; and bins say what they hold."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from binreg.analysis.figures.bins import quantile_bins
from binreg.analysis.figures.observations import Observations

JUMPS = {
    "term": ("y ~ x + I(x > 0.4)", {}, [0.4]),
    "closed above": ("y ~ x * I(x >= -0.25)", {}, [-0.25]),
    "transformed": ("y ~ x + I(exp(x) > 2)", {}, [np.log(2)]),
    "derived": ("y ~ x + high", {"centred": "x - 0.3", "high": "centred >= 0"}, [0.3]),
    "cut": ("y ~ band", {"band": {"cut": "x", "breaks": ["-Inf", -1, 0.5, "Inf"]}}, [-1, 0.5]),
    "cases": ("y ~ x + band", {"band": {"cases": {"low": "x < -0.5", "mid": "x < 1"}, "else": "top"}}, [-0.5, 1]),
    "ifelse": ("y ~ ifelse(x > 0, x + 1, x)", {}, [0]),
    "floor": ("y ~ floor(x / 1.5 + 0.5)", {}, [-2.25, -0.75, 0.75]),
}


def breaks_of(fit):
    return np.array(fit.x)[np.isnan(fit.y)]


@pytest.mark.parametrize("kind", JUMPS)
def test_line_band_and_bins_break_at_each_threshold(study, data, tmp_path, kind):
    formula, derive, thresholds = JUMPS[kind]
    data.to_parquet(tmp_path / "own.parquet")
    figure = {"type": "curve", "x": "x", "from": -2.5, "to": 2, "data": "bins"}
    described = study(figure, formula, data={"path": "own.parquet", "derive": derive}).describe("f")
    (fit,), (bins,) = described.having("fit"), described.having("bins")
    gaps = np.flatnonzero(np.isnan(fit.y))
    for side in (-1, 0, 1):
        assert_allclose(np.array(fit.x)[gaps + side], thresholds, atol=0.005 if 0 in thresholds else 1e-12)
    assert np.isnan(np.array([fit.low, fit.high])[:, gaps]).all()
    for left, right, share, n in zip(bins.left, bins.right, bins.y, bins.n, strict=True):
        assert not any(left + 1e-9 < threshold < right - 1e-9 for threshold in thresholds)
        inside = data.y[(data.x > left) & (data.x <= right)]
        assert (n, share) == (len(inside), pytest.approx(inside.mean()))


@pytest.mark.parametrize(("comparison", "last_below"), [("age >= 30", 29), ("age > 30", 30)])
def test_rows_on_a_threshold_fall_on_its_own_side(study, data, comparison, last_below):
    rows = data.assign(age=data.id, y=np.where(data.id <= last_below, 0, data.y))
    made = study(None, {"formula": f"y ~ age + I({comparison})", "family": "lpm"}, rows)
    (bins,) = made.describe("overview").having("bins")
    below = np.array(bins.x) <= last_below
    assert np.array(bins.n)[below].sum() == (rows.age <= last_below).sum()
    assert not np.array(bins.y)[below].any()
    assert "The curve breaks where the model jumps." in made.draw("overview")[1].notes


def test_a_threshold_in_dates_and_one_that_depends_on_the_group(study, data):
    rows = data.assign(day=np.datetime64("2020-01-01") + data.id.to_numpy() * 9)
    (fit,) = study({"type": "curve"}, 'y ~ day + I(day >= "2020-07-01")', rows).describe("f").having("fit")
    assert_allclose(breaks_of(fit), [18_444], atol=2e-5, rtol=0)
    fits = study({"type": "curve", "x": "x", "by": "d"}, "y ~ x + d + I(x > d)").describe("f").having("fit")
    assert_allclose(breaks_of(fits[1]), [0, 1], atol=1e-12)


def test_a_value_that_stands_alone_is_kept(study, data):
    rows = data.assign(dose=data.z * data.d)
    made = study({"type": "curve", "x": "dose"}, "y ~ I(dose == 0) + ifelse(dose > 0, log(dose), 0)", rows)
    (fit,) = made.describe("f").having("fit")
    assert (fit.x[0], fit.y[0]) == (0, pytest.approx(rows.y[rows.dose == 0].mean()))
    assert np.isnan(fit.y[1]) and fit.x[2] > 1e-3


def test_marginal_effects_and_residuals_break_too(study):
    formula = "y ~ d * I(x > 0.4) + x"
    (fit,) = study({"type": "marginal", "variable": "d", "x": "x"}, formula).describe("f").having("fit")
    assert_allclose(breaks_of(fit), [0.4])
    for kind in ("residuals", "jitter"):
        assert 0.4 in study({"type": kind, "x": "x"}, formula).describe("f").having("bins")[0].right


def test_tied_bins_state_their_sizes_and_show_their_limits(study, data):
    rows = data.assign(x=data.x.clip(lower=0))
    for figure in ({"type": "curve"}, {"type": "calibration"}, {"type": "residuals"}):
        made = study(figure, "y ~ x", rows)
        (bins,), notes = made.describe("f").having("bins"), " ".join(made.draw("f")[1].notes)
        assert f"groups of {min(bins.n):.0f} to {max(bins.n):.0f} observations" in notes
        assert max(bins.n) >= (rows.x == 0).sum() and "equal" not in notes
        assert "limits between the groups" in notes or "spans its group" in notes


def test_a_column_cut_at_quantiles_has_its_limits_in_the_notes(study, data, tmp_path):
    data.assign(age=data.id).to_parquet(tmp_path / "own.parquet")
    section = {"path": "own.parquet", "derive": {"half": {"cut": "age", "quantiles": 2}}}
    for figure in ({"type": "bars", "x": "half"}, {"type": "overview"}):
        assert "24.5" in " ".join(study(figure, "y ~ half", data=section).draw("f")[1].notes)


def test_bins_keep_ties_together_and_hold_five_or_more():
    random = np.random.default_rng(0)
    for _ in range(200):
        n = random.integers(5, 120)
        x = random.lognormal(size=n).round(random.integers(0, 3))
        rows = Observations(np.full(n, True), random.lognormal(0, 2, n))
        bins = quantile_bins(rows, x, random.integers(2, 40))
        assert np.bincount(bins.of(np.arange(n))).min() >= 5
        assert not np.isin(bins.edges, x).any()
