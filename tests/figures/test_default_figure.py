"""The figure of a spec that asks for none."""

import numpy as np
import pytest
from figure_tools import faults, texts

MODELS = {
    "plain": ({"formula": "y ~ d + x + z"}, "Predicted probability of “y”, by x and d"),
    "categorical": ({"formula": "y ~ g + d"}, "Predicted probability of “y”, by g and d"),
    "factor": ({"formula": "y ~ factor(k)"}, "Predicted probability of “y”, by k"),
    "transformed": ({"formula": "y ~ log(positive) + poly(x, 2)"}, "Predicted probability of “y”, by positive"),
    "numeric outcome": ({"formula": "v ~ x", "family": "ols"}, "Predicted value of “v”, by x"),
    "dot": ({"formula": "y ~ . - name - only"}, "Predicted probability of “y”, by x"),
    "constant first": ({"formula": "y ~ one + x"}, "Predicted probability of “y”, by x"),
    "separated": ({"formula": "y ~ only + x"}, "Predicted probability of “y”, by x"),
    "penalised": (
        {"formula": "y ~ x + z", "penalty": {"type": "lasso", "lambda": 0.01}},
        "Predicted probability of “y”, by x",
    ),
    "nothing selected": ({"formula": "y ~ x + z", "penalty": {"type": "lasso", "lambda": 9}}, "Odds ratios for “y”"),
    "absorbed": ({"formula": "y ~ x", "family": "lpm", "absorb": "id"}, "Predicted probability of “y”, by x"),
    "trials": ({"formula": "y ~ x", "trials": "k"}, "Predicted probability of “y”, by x"),
    "conditional": ({"formula": "y ~ x + d", "estimator": "conditional", "absorb": "id"}, "Odds ratios for “y”"),
    "many levels": ({"formula": "y ~ name"}, "Odds ratios for “y”"),
    "no regressor": ({"formula": "y ~ 1"}, "Coefficient for “y”"),
    "only omitted": ({"formula": "y ~ one", "family": "probit"}, "Coefficient for “y”"),
    "date": ({"formula": "y ~ day"}, "Predicted probability of “y”, by day"),
}


@pytest.mark.parametrize("kind", MODELS)
def test_every_model_gets_a_figure(study, data, kind):
    model, title = MODELS[kind]
    rows = data.assign(
        positive=np.exp(3 * data.v),
        one=1,
        only=(data.y == 1) & (data.id < 3),
        name="n" + data.id.astype(str),
        day=np.datetime64("2020-01-01") + data.id.to_numpy() * 9,
    )
    made = study(None, model, rows.drop(columns=["v", "positive"]) if kind == "dot" else rows)
    canvas, drawn = made.draw("overview")
    assert title in drawn.title
    assert texts(canvas) and not faults(canvas)


def test_it_shows_the_last_model_that_has_a_curve(study):
    models = {"first": {"formula": "y ~ x"}, "second": {"formula": "y ~ z"}, "null": {"formula": "y ~ 1"}}
    models |= {"side issue": {"formula": "d ~ k"}, "subgroup": {"formula": "y ~ k", "filter": "d == 1"}}
    assert study(None, models=models).draw("overview")[1].title == "Predicted probability of “y”, by z"


def test_it_gives_no_single_row_away(study, data):
    described = study(None, "y ~ x + d", data[:40]).describe("overview")
    assert not described.having("points")
    assert min(n for bins in described.having("bins") for n in bins.n) >= 5


def test_an_empty_section_means_no_figure(study):
    assert study(None, figures={}).spec.document.figures == {}
