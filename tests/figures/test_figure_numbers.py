"""What figures are drawn from, against calculations made another way."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import special, stats
from statsmodels.stats.proportion import proportion_confint

from binreg.errors import UserError
from binreg.render.figures.distributions import kernel_density
from binreg.render.wording import worded

WITH_DATA = [
    {"type": "curve", "x": "x", "by": "g", "data": "bins"},
    {"type": "curve", "x": "z", "data": "jitter", "at": "observed"},
    {"type": "marginal", "variable": "d", "x": "z"},
    {"type": "roc"},
    {"type": "ranked"},
    {"type": "calibration"},
    {"type": "residuals", "x": "z"},
    {"type": "bars", "x": "z", "by": "g"},
    {"type": "mosaic", "x": "g"},
    {"type": "jitter", "x": "g"},
    {"type": "density", "x": "x"},
    {"type": "correlation"},
]


def name_of(figure):
    return "-".join(figure.values())


def test_a_curve_and_its_band_match_statsmodels(study, data):
    model = {"formula": "y ~ x + g + z", "se": "classical"}
    fits = study({"type": "curve", "x": "x", "by": "g"}, model).describe("f").having("fit")
    peer = smf.logit("y ~ x + g + z", data).fit(disp=0, tol=1e-12)
    for fit, level in zip(fits, "abc", strict=True):
        new = pd.DataFrame({"x": fit.x, "g": level, "z": data.z.mean()})
        expected = special.expit(peer.get_prediction(new, which="linear").summary_frame())
        assert_allclose([fit.y, fit.low, fit.high], expected[["predicted", "ci_lower", "ci_upper"]].T, rtol=1e-6)


def test_a_marginal_effect_follows_the_models_clustered_errors(study, data):
    model = {"formula": "y ~ x * d", "family": "lpm", "se": {"type": "cluster", "by": "id"}}
    (fit,) = study({"type": "marginal", "variable": "d", "x": "x"}, model).describe("f").having("fit")
    peer = smf.ols("y ~ x * d", data).fit(cov_type="cluster", cov_kwds={"groups": data.id}, use_t=True)
    expected = peer.t_test(np.array([[0, 0, 1, x] for x in fit.x]))
    assert_allclose([fit.y, fit.low, fit.high], [expected.effect, *expected.conf_int().T], atol=1e-9)


def test_a_range_may_pass_the_datas(study):
    figure = {"type": "curve", "x": "x", "from": -9, "to": 9}
    (fit,) = study(figure, {"formula": "y ~ x", "family": "lpm"}).describe("f").having("fit")
    assert (fit.x[0], fit.x[-1]) == (-9, 9)
    assert fit.y[0] < 0 and fit.y[-1] > 1


def test_models_with_different_levels_keep_each_curve_with_its_own(study, data):
    models = {"some": {"formula": "y ~ x + g", "filter": 'g != "a"'}, "all": {"formula": "y ~ x + g"}}
    described = study({"type": "curve", "x": "g"}, models=models).describe("f")
    assert described.x.levels == ("a", "b", "c")
    assert [fit.x for fit in described.series] == [(1, 2), (0, 1, 2)]
    described = study({"type": "curve", "x": "x", "by": "g"}, models=models).describe("f")
    assert [described.by.levels[fit.group] for fit in described.having("fit", "some")] == ["b", "c"]


def test_bins_are_the_observed_shares(study, data):
    (bins,) = study({"type": "curve", "x": "k"}, "y ~ k").describe("f").having("bins")
    assert_allclose([bins.x, bins.y], data.groupby("k").y.mean().reset_index().T)


def test_the_roc_curve_is_exact(study, data):
    made = study({"type": "roc"})
    (curve,), predicted = made.describe("f").series, made.fit("m").predictions()
    events, others = predicted[data.y == 1], predicted[data.y == 0]
    exact = {(np.mean(others > t).round(9), np.mean(events > t).round(9)) for t in [-1, *predicted]}
    assert set(zip(np.round(curve.x, 9), np.round(curve.y, 9), strict=True)) == exact
    area = stats.mannwhitneyu(events, others).statistic / len(events) / len(others)
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(area)


def test_calibration_has_deciles_with_wilson_intervals(study, data):
    made = study({"type": "calibration"})
    (bins,), predicted = made.describe("f").series, made.fit("m").predictions()
    groups = data.assign(p=predicted).groupby(pd.qcut(predicted, 10), observed=True)
    low, high = proportion_confint(groups.y.sum(), groups.size(), method="wilson")
    assert_allclose([bins.x, bins.y, bins.low, bins.high], [groups.p.mean(), groups.y.mean(), low, high])


def test_binned_residuals_and_their_range(study, data):
    made = study({"type": "residuals", "x": "k"})
    (bins,), p = made.describe("f").series, made.fit("m").predictions()
    groups = data.assign(residual=data.y - p, variance=p * (1 - p)).groupby("k")
    assert_allclose(bins.y, groups.residual.mean())
    assert_allclose(bins.high, stats.norm.ppf(0.975) * np.sqrt(groups.variance.sum()) / groups.size())


def test_bars_are_weighted_shares_and_leave_out_incomplete_rows(study, data):
    data.loc[:49, "k"] = np.nan
    model = {"formula": "y ~ x", "weights": {"column": "z", "type": "probability"}}
    described = study({"type": "bars", "x": "k"}, model).describe("f")
    expected = (data.y * data.z).groupby(data.k).sum() / data.z.groupby(data.k).sum()
    assert_allclose(described.having("bins")[0].y, expected)
    assert described.n == (data.k.notna() & (data.z > 0)).sum()
    assert set(described.facts) == {"weighted", "incomplete"}


def test_rare_levels_are_pooled_and_no_row_is_lost(study, data):
    described = study({"type": "mosaic", "x": "many"}, rows=data.assign(many="n" + data.id.astype(str))).describe("f")
    assert worded(described.x.levels[-1]) == "11 others"
    assert [sum(counts.n) for counts in described.having("counts")] == [(data.y == 0).sum(), data.y.sum()]


def test_correlations_match_numpy(study, data):
    data["x"] += 1e9
    described = study({"type": "correlation"}, "y ~ x + g + d").describe("f")
    assert_allclose([row.y for row in described.series], data[["y", "x", "d"]].corr(), atol=1e-6)


def test_a_density_matches_scipy_and_keeps_its_mass_inside_the_bounds():
    values = np.random.default_rng(1).normal(size=500)
    x, height = kernel_density(values, 500, -20, 20)
    bandwidth = 0.9 * min(values.std(), stats.iqr(values) / 1.34) * 500**-0.2
    assert_allclose(height, stats.gaussian_kde(values, bandwidth / values.std(ddof=1))(x), atol=2e-3)
    x, height = kernel_density(np.abs(values), 500, 0, 5)
    assert np.trapezoid(height, x) == pytest.approx(1, abs=2e-3)


def assert_same(one, other, fields=("x", "y", "low", "high", "n")):
    assert (one.x, one.y, one.by, one.n, one.facts) == (other.x, other.y, other.by, other.n, other.facts)
    for a, b in zip(one.series, other.series, strict=True):
        for field in fields:
            assert_allclose(getattr(a, field), getattr(b, field), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("figure", WITH_DATA, ids=name_of)
def test_frequency_weights_equal_the_expanded_data(study, data, figure):
    formula, rows = "y ~ x + z + g + d", data[:300]
    weighted = study(figure, {"formula": formula, "weights": {"column": "k", "type": "frequency"}}, rows)
    expanded = study(figure, formula, rows.loc[rows.index.repeat(rows.k)])
    assert_same(weighted.describe("f"), expanded.describe("f"))


@pytest.mark.parametrize("figure", WITH_DATA, ids=name_of)
def test_neither_the_order_of_rows_nor_the_unit_of_weights_matters(study, data, figure):
    model = {"formula": "y ~ x + z + g + d", "weights": {"column": "k", "type": "probability"}}
    other = data.assign(k=data.k * 1024).sample(frac=1, random_state=1)
    fields = ("y", "low", "high") if figure["type"] in ("jitter", "ranked") else ("x", "y", "low", "high", "n")
    assert_same(study(figure, model).describe("f"), study(figure, model, other).describe("f"), fields)


def test_many_rows_give_bounded_data_that_keep_the_rare_events(study, invented):
    rows = invented(150_000, intercept=-8).sort_values("y")
    made = study(None, "y ~ x + z + g + d", rows, figures={str(i): figure for i, figure in enumerate(WITH_DATA)})
    for name in made.spec.document.figures:
        assert sum(len(series.x) for series in made.describe(name).series) <= 8_000
    (points,) = made.describe("1").having("points")
    assert sum(points.y) == 75
    assert "rebalanced" in made.describe("1").facts
    (curve,) = made.describe("3").series
    area = next(measure.estimate for measure in made.result("m").block("fit") if measure.term == "auc")
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(area, abs=1e-4)


@pytest.mark.parametrize("xscale", ["linear", "log"])
def test_a_curve_in_a_logarithm_has_no_corners(study, data, xscale):
    rows = data.assign(size=np.linspace(1, 900, len(data)))
    made = study(
        {"type": "curve", "x": "size", "xscale": xscale}, {"family": "ols", "formula": "v ~ log(size) + d"}, rows
    )
    described = made.describe("f")
    x = np.array(described.having("fit")[0].x)
    assert (x[1:] / x[:-1]).max() < 1.2
    assert sum(described.having("counts")[0].n) == len(rows)
    made.draw("f")


def test_a_logarithmic_axis_needs_positive_values(study):
    with pytest.raises(UserError, match="cannot reach"):
        study({"type": "curve", "x": "x", "xscale": "log"}).describe("f")


@pytest.fixture
def separated(data):
    """No row of group c has the event, and only one of group b."""
    return data.assign(y=np.where(data.g == "a", data.y, data.index == data.index[data.g == "b"][0]))


def test_an_roc_curve_has_the_area_that_its_legend_states(study, separated):
    own = study({"type": "roc"}, "y ~ x + g", separated)
    (curve,) = own.describe("f").series
    area = next(e.estimate for e in own.result("m").block("fit") if e.term == "auc")
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(area, abs=1e-3)
    assert "Rows predicted perfectly (separation) are left out of the fit." in own.draw("f")[1].notes


def test_an_interval_without_a_limit_is_drawn_and_explained(study, separated):
    model = {"formula": "y ~ g", "se": {"type": "bootstrap", "reps": 99}}
    canvas, drawn = study({"type": "coefficients"}, model, separated).draw("f")
    assert any(text.startswith("(−∞, ") for text, _ in canvas.written)
    assert "An interval that reaches ∞ has no limit on that side." in drawn.notes
    notes = " ".join(study({"type": "draws", "keep": "g[b]"}, model, separated).draw("f")[1].notes)
    assert "replicates were separated" in notes
    assert "Infinite draws are not shown" in notes


@pytest.mark.parametrize(
    ("keys", "method", "applies"),
    [
        ({"family": "lpm", "se": {"type": "wild", "by": "id", "reps": 99}}, "wild cluster bootstrap", True),
        ({"se": "classical", "interval": "profile"}, "Profile-likelihood", False),
    ],
)
def test_a_curve_names_a_method_only_if_its_band_follows_it(study, keys, method, applies):
    drawn = study({"type": "curve", "x": "x"}, {"formula": "y ~ x", **keys}).draw("f")[1]
    assert (method in " ".join(drawn.notes)) == applies
