"""Bars with intervals, nested mosaics and the graphs of functions."""

import numpy as np
import pytest
from figure_tools import faults, texts
from scipy import stats

from binreg.analysis.figures import check_figure
from binreg.data.arithmetic import SMOOTH
from binreg.errors import UserError
from binreg.render.figures.nested_mosaic import nested_plot


def test_intervals_of_groups_are_wilsons_and_students(study, data):
    shares = study({"type": "bars", "x": "g", "intervals": True}).describe("f").having("bins")[0]
    means = study({"type": "bars", "x": "g", "y": "v", "intervals": True}).describe("f").having("bins")[0]
    for index, (_, rows) in enumerate(data.groupby("g")):
        wilson = stats.binomtest(rows.y.sum(), len(rows)).proportion_ci(method="wilson")
        assert (shares.low[index], shares.high[index]) == pytest.approx(wilson)
        assert (means.low[index], means.high[index]) == pytest.approx(
            stats.ttest_1samp(rows.v, 0).confidence_interval()
        )


def test_intervals_of_groups_follow_the_models_clusters(study, data):
    model = {"formula": "y ~ x", "se": {"type": "cluster", "by": "id"}}
    made = study({"type": "bars", "x": "d", "y": "v", "intervals": True}, model)
    rows = data[data.d == 0]
    totals = (rows.v - rows.v.mean()).groupby(rows.id).sum()
    half = stats.t.ppf(0.975, len(totals) - 1) * np.sqrt(50 / 49 * (totals**2).sum()) / len(rows)
    assert made.describe("f").having("bins")[0].high[0] == pytest.approx(rows.v.mean() + half)
    assert any("dependence" in note for note in made.draw("f")[1].notes)


@pytest.mark.parametrize("upright", [False, True])
@pytest.mark.parametrize("width", ["6.2in", "85mm"])
def test_bars_keep_their_text_apart(study, upright, width):
    effects = {"ame": {"type": "marginal"}, "risk": {"type": "prediction", "set": {"g": ["a", "b"], "d": [0, 1]}}}
    kinds = [
        {"type": "bars", "x": "g", "by": "d", "y": "x", "intervals": True},
        {"type": "forest", "shape": "bars"},
        {"type": "effect", "effect": "ame", "shape": "bars", "percent": True},
        {"type": "effect", "effect": "risk", "by": "d", "shape": "bars"},
    ]
    made = study(
        None, effects=effects, figures={f"f{i}": k | {"upright": upright, "width": width} for i, k in enumerate(kinds)}
    )
    for name in made.spec.document.figures:
        canvas, drawn = made.draw(name)
        assert faults(canvas) == [] and drawn.alt.startswith("Bar chart")


def test_tiles_have_the_areas_of_their_counts():
    table = np.random.default_rng(1).poisson(1.5, (4, 3, 2)).astype(float)
    table[2, 1] = 0
    tiles = nested_plot(table, "abcd", "efg", "by", ["#000000", "#ffffff"]).marks[0].tiles
    areas = np.array([(tile.right - tile.left) * (tile.high - tile.low) for tile in tiles])
    assert areas / areas.sum() == pytest.approx(table[table > 0] / table.sum())


def test_a_nested_mosaic_shows_each_cell(study, data):
    canvas, _ = study({"type": "mosaic", "shape": "nested", "x": "g", "by": "d"}).draw("f")
    cell = data[(data.g == "b") & (data.d == 1)].y
    assert f"{cell.sum()} ({cell.mean():.0%})" in texts(canvas) and faults(canvas) == []


def test_functions_have_their_values_and_break_where_they_have_none(study):
    references = {"logis": stats.logistic, "norm": stats.norm}
    methods = {"p": "cdf", "d": "pdf", "q": "ppf"}
    wanted = {f"{p}{name}(t)": getattr(own, m) for name, own in references.items() for p, m in methods.items()}
    made = study({"type": "function", "functions": [*wanted, 0.5], "from": -1, "to": 0.9})
    *curves, constant = made.describe("f").series
    for curve, function in zip(curves, wanted.values(), strict=True):
        assert curve.y == pytest.approx(function(curve.x), nan_ok=True)
    assert set(constant.y) == {0.5} and "t" in texts(made.draw("f")[0])


@pytest.mark.parametrize(
    ("figure", "cause"),
    [
        ({"type": "function", "functions": "a + b * x"}, "one variable"),
        ({"type": "function", "functions": "__import__('os')"}, "__import__|cannot|Unexpected"),
        ({"type": "function", "functions": "log(x)", "to": -1}, "gives no curve"),
        ({"type": "function", "functions": "x", "from": 7}, "does not ascend"),
        ({"type": "bars", "x": "g", "show": "counts", "intervals": True}, "stack the outcome"),
        ({"type": "bars", "x": "d", "y": "g", "upright": True}, "stack the outcome"),
        ({"type": "forest", "upright": True}, "Only bars"),
    ],
)
def test_mistakes_are_found_without_a_fit(study, figure, cause):
    with pytest.raises(UserError, match=cause):
        made = study(figure)
        check_figure(made.spec, "f", made.frame)


@pytest.mark.parametrize("name", ["plogis", "dlogis", "qlogis", "pnorm", "dnorm", "qnorm"])
def test_the_distribution_functions_have_their_derivatives(name):
    (function, derivative), x = SMOOTH[name, 1], np.linspace(0.1, 0.9, 5)
    assert derivative(x) == pytest.approx((function(x + 1e-6) - function(x - 1e-6)) / 2e-6, rel=1e-6)
