"""A draft's family suits its outcome."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from binreg.analysis.fitting import fit_model
from binreg.authoring.draft import draft_spec
from binreg.authoring.scales import in_scale_order
from binreg.data.prepare import prepare
from binreg.spec.load import load_spec

DRAW = np.random.default_rng(2)
X = DRAW.normal(size=600)
RANK = pd.qcut(X + DRAW.logistic(size=600), 4, labels=False)
YEARS = DRAW.uniform(0, 30, 600).round()
SCALES = [
    ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"],
    ["Disagree strongly", "Tend to disagree", "Tend to agree", "Agree strongly"],
    ["Very poor", "Poor", "Fair", "Good", "Very good", "Excellent"],
    ["very_dissatisfied", "somewhat_dissatisfied", "neutral", "somewhat_satisfied", "very_satisfied"],
    ["Never", "Rarely", "Sometimes", "Often", "Always"],
    ["Not at all important", "Slightly important", "Moderately important", "Very important", "Extremely important"],
    ["Not too happy", "Pretty happy", "Very happy"],
    ["Too Little", "About Right", "Too Much"],
    ["None", "Mild", "Moderate", "Severe"],
    ["3. Low", "2. Medium", "1. High"],
    ["Much worse", "Worse", "About the same", "Better", "Much better"],
]


@pytest.fixture
def fit_of(tmp_path):
    def run(labels=None, **columns):
        data, outcome = pd.DataFrame({**columns, "x": X}), next(iter(columns))
        if labels:
            pyreadstat.write_sav(data, file := tmp_path / "d.sav", variable_value_labels={outcome: labels})
        else:
            data.to_csv(file := tmp_path / "d.csv", index=False)
        (tmp_path / "s.yaml").write_text(draft_spec(file, outcome, tmp_path, {})[1], encoding="utf-8")
        spec = load_spec(tmp_path / "s.yaml")
        fit = fit_model(spec, "main", prepare(spec))
        assert "x" in fit.design.variables
        return fit

    return run


@pytest.mark.parametrize("scale", SCALES, ids=lambda scale: scale[0])
def test_a_scale_is_put_in_order(scale):
    assert in_scale_order(sorted(scale)) == scale


@pytest.mark.parametrize("levels", [["Labour", "Liberal", "None"], ["Low", "High", "Other"], ["good", "Good", "bad"]])
def test_other_levels_get_no_order(levels):
    assert in_scale_order(levels) is None


@pytest.mark.parametrize(
    ("name", "values", "family"),
    [
        ("rating", RANK + 1, "ordered_logit"),
        ("party", RANK + 1, "multinomial"),
        ("y", np.array(["bus", "car", "rail", "air"])[RANK], "multinomial"),
        ("y", np.array(["yes", "no", "don't know", "no"])[RANK], "logit"),
        ("y", DRAW.poisson(np.exp(0.3 * X)), "poisson"),
        ("visits", 1 + DRAW.poisson(2, 600), "poisson"),
        ("y", np.clip(0.5 + 0.3 * X + DRAW.normal(0, 0.2, 600), 0, 1), "fractional"),
        ("turnout_pct", DRAW.uniform(20, 90, 600), "fractional"),
        ("pressure", DRAW.normal(120, 15, 600).round(), "ols"),
    ],
)
def test_the_family_suits_the_outcome(fit_of, name, values, family):
    assert fit_of(**{name: values}).model.family == family


def test_a_worded_scale_runs_from_low_to_high_without_its_non_answers(fit_of):
    answers = np.array(SCALES[1], object)[RANK]
    answers[::30] = "Don't know"
    fit = fit_of(view=answers)
    assert fit.model.family == "ordered_logit" and list(fit.sample.categories.levels) == SCALES[1]


@pytest.mark.parametrize(
    ("labels", "family"),
    [
        (["No degree", "High school", "College", "Graduate"], "ordered_logit"),
        (["Labour", "Conservative", "Liberal", "Green"], "multinomial"),
    ],
)
def test_labelled_codes_are_ordered_if_they_read_like_degrees(fit_of, labels, family):
    fit = fit_of(dict(enumerate(labels, 1)), q1=RANK + 1)
    assert fit.model.family == family and list(fit.sample.categories.levels) == labels


@pytest.mark.parametrize("name", ["person_years", "service"])
def test_an_exposure_becomes_the_offset(fit_of, name):
    counts = np.random.default_rng(3).poisson(0.3 * YEARS * np.exp(0.2 * X))
    fit = fit_of(y=counts, **{name: YEARS})
    assert str(fit.design.formula) == f"y ~ x + offset(log({name}))" and fit.sample.n == np.count_nonzero(YEARS)


def test_record_numbers_and_a_surveys_design_are_no_amounts_and_a_balanced_scale_has_no_gaps(fit_of):
    draw = np.random.default_rng(4)
    fit = fit_of(
        y=RANK // 2,
        mrn=draw.integers(10**6, 10**7, 600),
        fips=draw.choice([1001, 6037, 48201], 600),
        v005=draw.integers(10**5, 10**7, 600),
        v021=draw.integers(1, 60, 600),
        lean=draw.choice([-1, 0, 1], 600),
        interest=draw.choice([-1, 1, 2, 3, 4], 600, p=[0.04, 0.24, 0.24, 0.24, 0.24]),
    )
    assert set(fit.design.variables) == {"fips", "lean", "interest", "x"} and "fips[6037]" in fit.design.names
    assert (fit.model.weights.column, fit.model.se.by) == ("v005", ("v021",))
