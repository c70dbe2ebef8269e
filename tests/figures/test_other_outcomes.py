"""Figures of ordered, multinomial, count and fractional models, against arithmetic on the data themselves."""

import numpy as np
import pandas as pd
import pytest
from figure_tools import faults, texts
from matplotlib.colors import to_rgb
from scipy.special import expit
from scipy.stats import mannwhitneyu

from binreg.analysis.figures import check_figure
from binreg.errors import UserError
from binreg.render.figures import CHARTS
from binreg.render.figures.scene import Scene
from binreg.spec.families import FAMILIES
from binreg.spec.result_blocks import ResultBlock

LEVELS = ["low", "mid", "high"]
MODELS = {
    "ordered": {"family": "ordered_logit", "formula": "grade ~ x + g"},
    "multinomial": {"family": "multinomial", "formula": "grade ~ x + g"},
    "counts": {"family": "poisson", "formula": "count ~ x + g + offset(log(time))"},
    "shares": {"family": "fractional", "formula": "part ~ x + g"},
}
EFFECTS = {
    "ame": {"type": "marginal"},
    "at": {"type": "prediction", "set": {"g": ["a", "b"]}, "inference": "simulation", "draws": 99},
}
FIGURES = [
    {"type": "overview"},
    {"type": "curve", "by": "g", "data": "bins"},
    {"type": "curve", "x": "g", "data": "jitter"},
    {"type": "marginal", "variable": "g", "x": "x"},
    {"type": "forest"},
    {"type": "effect", "effect": "ame"},
    {"type": "draws", "effect": "at"},
    {"type": "calibration"},
    {"type": "residuals"},
    {"type": "bars", "x": "g"},
    {"type": "density", "x": "x"},
]


@pytest.fixture
def data(invented):
    rows, random = invented(), np.random.default_rng(8)
    latent, time = rows.x + 0.5 * rows.d + random.logistic(size=len(rows)), random.lognormal(1, 0.8, len(rows))
    return rows.assign(
        grade=pd.cut(latent, [-np.inf, -0.5, 1, np.inf], labels=LEVELS),
        score=np.digitize(latent, [-2, -1, 0, 1, 2]),
        time=time,
        count=random.poisson(time * np.exp(0.5 * rows.x - 1)),
        part=expit(0.5 * latent).round(2),
    )


def coefficients(made, block=ResultBlock.COEFFICIENTS):
    return np.array([row.estimate for row in made.result("m").block(block)])


def chart_of(made):
    spec, name, described, results, labels = made.inputs("f")
    figure = spec.document.figures[name]
    return CHARTS[figure.type](figure, Scene(spec, described, results, labels, False))


def all_words(made):
    canvas, drawn = made.draw("f")
    assert faults(canvas) == []
    return " ".join([*texts(canvas), drawn.title, drawn.alt, *drawn.notes])


@pytest.mark.parametrize("family", MODELS)
@pytest.mark.parametrize("figure", FIGURES, ids=lambda figure: figure["type"])
def test_each_figure_is_drawn_in_the_words_of_its_family(study, figure, family):
    effects = {name: keys for name, keys in EFFECTS.items() if name == figure.get("effect")}
    words = all_words(study(figure, MODELS[family], effects=effects)).lower()
    if family in ("counts", "shares"):
        assert not any(word in words for word in ("probabilit", "risk", "pr("))
    else:
        assert "high" in words


def test_a_new_family_needs_nothing_in_figures(study, monkeypatch):
    monkeypatch.setitem(FAMILIES, "probit", FAMILIES["ordered_logit"])
    renamed = MODELS["ordered"] | {"family": "probit", "label": "M"}
    for figure in ("overview", "forest", "roc"):
        assert all_words(study(figure, renamed)) == all_words(study(figure, MODELS["ordered"] | {"label": "M"}))


def test_each_level_has_its_curve_and_its_observed_shares(study, data):
    made = study({"type": "curve"}, {"family": "ordered_logit", "formula": "grade ~ x"})
    described, (slope,), cuts = made.describe("f"), coefficients(made), coefficients(made, "cut")
    fits = described.having("fit")
    below = [0, *expit(cuts[:, None] - slope * np.array(fits[0].x)), 1]
    assert [fit.category.level for fit in fits] == LEVELS
    assert made.draw("f")[1].title == "Predicted probability of each level of “grade”, by x"
    for position, (fit, bins) in enumerate(zip(fits, described.having("bins"), strict=True)):
        assert fit.y == pytest.approx(below[position + 1] - below[position])
        assert np.all(np.less(fit.low, fit.y) & np.less(fit.y, fit.high))
        inside = [data.x.between(left, right) for left, right in zip(bins.left, bins.right, strict=True)]
        assert bins.y == pytest.approx([(data.grade[own] == LEVELS[position]).mean() for own in inside])


def test_levels_take_the_colours_unless_something_else_needs_them(study):
    def headings(**keys):
        return [plot.heading for plot in chart_of(study({"type": "curve", **keys}, MODELS["ordered"])).plots]

    assert headings() == [""]
    assert headings(by="g") == headings(split="levels") == [f"grade: {level}" for level in LEVELS]
    assert headings(by="g", split="by") == ["g: a", "g: b", "g: c"]


@pytest.mark.parametrize("kind", ["curve", "forest", "roc", "calibration"])
def test_one_chosen_level_is_named_in_the_caption(study, kind):
    made = study({"type": kind, "levels": "high"}, MODELS["multinomial"])
    assert "“grade = high”" in made.draw("f")[1].title
    assert "mid" not in all_words(made)


def test_a_forest_says_what_its_ratios_compare(study):
    made = study("forest", MODELS["multinomial"], variables={"grade": {"reference": "mid"}})
    assert "Each level of grade is compared with “mid”." in made.draw("f")[1].notes
    assert "higher levels of grade" in all_words(study("forest", MODELS["ordered"]))
    assert study("forest", MODELS["counts"]).draw("f")[1].title == "Rate ratios for “count”"


def test_stacked_layers_fill_the_plot_and_darken_in_order(study):
    chart = chart_of(study("stacked", {"family": "ordered_probit", "formula": "score ~ x"}))
    layers = chart.plots[0].marks[:6]
    assert np.all(layers[0].low == 0) and layers[-1].high == pytest.approx(1)
    assert np.diff([np.dot(to_rgb(layer.colour), [0.299, 0.587, 0.114]) for layer in layers]).max() < -0.08


def test_stacked_bars_of_a_saturated_model_are_the_observed_shares(study, data):
    chart = chart_of(study("stacked", {"family": "multinomial", "formula": "grade ~ g"}))
    widths = [tile.right - tile.left for tile in chart.plots[0].marks[0].tiles]
    assert widths == pytest.approx(pd.crosstab(data.grade, data.g, normalize="columns").to_numpy().ravel())


def test_the_area_under_each_levels_roc_curve_is_mann_and_whitneys(study, data):
    curves = study("roc", {"family": "ordered_logit", "formula": "grade ~ x"}).describe("f").having("fit")
    high, others = data.x[data.grade == "high"], data.x[data.grade != "high"]
    assert curves[2].area == pytest.approx(mannwhitneyu(high, others).statistic / len(high) / len(others))


@pytest.mark.parametrize("keys", [{}, {"at": "observed"}, {"at": "medians"}, {"set": {"time": 1000}}])
def test_counts_and_their_bins_are_for_one_stated_exposure(study, data, keys):
    made = study({"type": "curve", **keys}, {"family": "poisson", "formula": "count ~ x + offset(log(time))"})
    exposure = 1000 if "set" in keys else data.time.median() if keys.get("at") == "medians" else data.time.mean()
    (fit,), (bins,) = (made.describe("f").having(role) for role in ("fit", "bins"))
    assert fit.y == pytest.approx(exposure * np.exp(np.polyval(coefficients(made)[::-1], fit.x)))
    inside = [data[data.x.between(left, right)] for left, right in zip(bins.left, bins.right, strict=True)]
    assert bins.y == pytest.approx([exposure * own["count"].sum() / own.time.sum() for own in inside])
    notes = " ".join(made.draw("f")[1].notes)
    assert "(time)" in notes and f" {float(f'{exposure:.4g}'):,g}." in notes and "ther variables" not in notes


def test_bins_along_the_exposure_are_plain_means(study, data):
    figure = {"type": "curve", "x": "time", "data": "bins"}
    (bins,) = study(figure, MODELS["counts"]).describe("f").having("bins")
    inside = [data.time.between(left, right) for left, right in zip(bins.left, bins.right, strict=True)]
    assert bins.y == pytest.approx([data["count"][own].mean() for own in inside])


def test_a_bin_without_a_count_still_has_an_interval(study, data):
    rows = data.assign(count=np.random.default_rng(1).poisson(np.exp(2 * data.x - 3)))
    (bins,) = study("calibration", {"family": "poisson", "formula": "count ~ x"}, rows).describe("f").having("bins")
    assert bins.y[0] == bins.low[0] == 0 and bins.high[0] > bins.x[0]


def test_the_default_figure_stacks_many_ordered_levels(study):
    assert study("overview", {"family": "ordered_logit", "formula": "score ~ x"}).draw("f")[1].alt.startswith("Stacked")


@pytest.mark.parametrize("family", ["ordered_logit", "multinomial"])
@pytest.mark.parametrize("place", [0, 3])
@pytest.mark.parametrize("terms", ["x", "g", "1", "I(x > 9) + I(x * z)"])
def test_the_default_figure_withholds_a_rare_level_of_the_outcome(study, data, family, place, terms):
    levels = [*LEVELS[:place], "scarce", *LEVELS[place:]]
    grade = pd.Categorical(np.where(data.index < 4, "scarce", data.grade), levels, ordered=True)
    made = study("overview", {"family": family, "formula": f"grade ~ {terms}"}, data.assign(grade=grade))
    assert "scarce" not in all_words(made)
    assert not made.describe("f").having("bins")


@pytest.mark.parametrize(
    ("figure", "model", "reason"),
    [
        ({"type": "roc"}, MODELS["counts"], "no events to tell apart"),
        ({"type": "ranked"}, MODELS["shares"], "no events to tell apart"),
        ({"type": "stacked"}, "y ~ x", "has levels to stack"),
        ({"type": "stacked"}, {"family": "ordered_logit", "formula": "id ~ x"}, "stack of 50 levels"),
        ({"type": "calibration"}, {"family": "ordered_logit", "formula": "id ~ x"}, "has 50 levels"),
        ({"type": "curve", "levels": "hihg"}, MODELS["ordered"], "nothing for the level `hihg`"),
        ({"type": "curve", "levels": "high"}, MODELS["counts"], "once for each level"),
        ({"type": "curve", "split": "levels"}, MODELS["shares"], "needs an ordered or multinomial"),
        ({"type": "forest", "levels": "high"}, MODELS["ordered"], "once for each level"),
        ({"type": "forest", "levels": "low"}, MODELS["multinomial"], "nothing for the level `low`"),
        ({"type": "specification_curve", "models": "m"}, MODELS["multinomial"], "one for each level"),
    ],
)
def test_what_has_no_meaning_is_refused_without_fitting(study, figure, model, reason):
    with pytest.raises(UserError, match=reason):
        made = study(figure, model)
        made.spec.document.figures["f"].check(made.spec)
        check_figure(made.spec, "f", made.frame)


def test_roc_curves_pass_over_counts_but_not_over_risks(study):
    models = {"counts": MODELS["counts"], "risks": {"family": "poisson", "formula": "y ~ x"}}
    assert [curve.model for curve in study("roc", models=models).describe("f").series] == ["risks"]


@pytest.mark.parametrize(
    "effect", [{"type": "odds_ratio"}, {"type": "difference", "from": {"d": 0}, "to": {"d": 1}, "measure": "ratio"}]
)
def test_a_ratio_has_no_percentage(study, effect):
    with pytest.raises(UserError, match="no percentage"):
        made = study({"type": "effect", "effect": "e", "percent": True}, effects={"e": effect})
        made.spec.document.figures["f"].check(made.spec)


@pytest.mark.parametrize("in_panels", [False, True])
def test_the_line_of_an_effect_breaks_at_a_threshold(study, in_panels):
    effects = {"e": {"type": "prediction", "set": {"x": {"from": -1, "to": 1, "by": 0.5}}}}
    line = {"type": "effect", "effect": "e"}
    made = study({"type": "panels", "figures": [line]} if in_panels else line, "y ~ x + I(x >= 0)", effects=effects)
    assert "The curve breaks where the model jumps." in " ".join(made.draw("f")[1].notes)
    if not in_panels:
        assert np.isnan(chart_of(made).plots[0].marks[-1].y).tolist() == [False, False, True, False, False, False]
