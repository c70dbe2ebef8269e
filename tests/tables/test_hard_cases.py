"""What is said of estimates that have no number, no limit or no straight line."""

import re

import numpy as np
import pandas as pd
import pytest

from binreg.errors import UserError
from binreg.render.report import title_of

SPEC = """
    data:
      path: data.csv
      derive:
        bin: {cut: x, breaks: [-Inf, -1, 0, Inf]}
    models:
      boot: {formula: y ~ g, se: {type: bootstrap, reps: 199}}
      firth: {formula: y ~ g, estimator: firth}
      plain: y ~ g
      line: {family: ols, formula: z ~ x + year}
      bend: {family: ols, formula: z ~ x + I(x^2) + factor(year)}
      within: {family: ols, formula: z ~ x, absorb: year}
      bins: {family: lpm, formula: y ~ bin + year}
    effects:
      odds: {type: odds_ratio, models: boot}
      ame: {type: marginal, models: [boot, firth, plain]}
      slope: {type: marginal, models: [line, bend], variables: x, set: {x: 1}}
      years: {type: marginal, models: [line, bend], variables: year}
      spread: {type: difference, models: line, from: {x: p21}, to: {x: max}}
      both: {type: difference, models: line, from: {x: 0}, to: {x: 1}, set: {year: 1}}
      second: {type: difference, models: line, from: {x: 0}, to: {x: 1}, set: {year: [1, 2]}, compare: year}
    tables:
      t: {models: boot, show: odds_ratio}
      ame: {type: effects, effects: ame}
      fit: {type: fit, models: boot}
      years: {type: effects, effects: years, models: [bend, line]}
      bins: {models: bins}
      controls: {models: [line, bend, within], controls: {Years: factor(year)}}
      summary: {type: summary, variables: [x, year]}
"""


@pytest.fixture(scope="module")
def data():
    x = np.linspace(-2, 2, 60)
    # Group b has one non-event, which a third of the resamples lack; group c has none.
    y = [0, 1] * 20 + [0] + [1] * 19
    z = 10 + x + x**2 + np.sin(np.arange(60))
    return pd.DataFrame({"y": y, "g": [*"a" * 40, *"b" * 16, *"c" * 4], "x": x, "z": z, "year": [1, 2, 3] * 20})


@pytest.fixture(scope="module")
def built(build, data):
    return build(SPEC, data=data)


@pytest.fixture
def said(built):
    def run(prose):
        built.spec.document.__dict__["report"] = prose
        return re.search("<p>(.*?)</p>", built.write().text("report.html"), re.DOTALL)[1]

    return run


def test_an_open_interval_is_infinite_for_readers_and_empty_in_the_results(built, said):
    assert re.search(
        r"15\.00 times as high \(95% confidence interval: [\d.]+ to ∞\)", said('{{ sentence("odds", term="g[b]") }}')
    )
    assert ", ∞]" in built.text("tables/t.csv")
    assert "An interval that reaches ∞ has no limit" in built.text("tables/t.html")
    assert next(row for row in built.csv("results.csv") if row[1:3] == ["odds", "g[b]"])[-1] == ""


@pytest.mark.parametrize("condition", ["{} > 0", "0 > {}", "{}.p < 0.05", "{} | abs >= 1"])
def test_no_number_cannot_choose_between_two_claims(said, condition):
    separated = 'coef("g[c]", "boot")'
    claim = "{{ 'more' if " + condition.format(separated) + " else 'less' }}"
    with pytest.raises(UserError, match="cannot be compared"):
        said(claim)
    assert said("{% if " + separated + ".exists %}" + claim + "{% else %}unknown{% endif %}") == "unknown"


def test_the_slope_of_a_curve_is_not_stated_as_the_change_over_a_step(said):
    straight, curved = (said(f'{{{{ sentence("slope", "{model}", per=2) }}}}') for model in ("line", "bend"))
    assert curved.startswith("Where “x” is 2 higher than 1, “z” is about ")
    assert curved.endswith("if the slope held over the whole step.")
    assert "about" not in straight
    assert "slope" not in straight


def test_a_difference_that_the_form_fixes_is_no_finding(said):
    assert "the model’s form allows no change" in said('{{ sentence("second") }}')


def test_statistics_in_a_scenario_are_spelt_out(said):
    assert said('{{ sentence("spread") }}').startswith("Where “x” is its maximum rather than its 21st percentile,")


def test_a_table_s_figure_has_the_same_decimals_in_prose(said, data):
    prose = '{{ stat("summary", "sd", "x") }} {{ stat("summary", "max", "year") }}'
    assert said(prose) == f"{data.x.std():.2f} 3"


def test_a_change_says_its_direction_once(said, built):
    slope = next(e for e in built.results["line"].block("coef") if e.term == "x")
    low, high = (round(100 * np.expm1(end)) for end in (slope.conf_low, slope.conf_high))
    assert said('{{ coef("x", "line") | exp | interval("change") }}') == f"{low}% to {high}% higher"


def test_measures_of_fit_say_which_rows_they_lack(built):
    assert "4 rows predicted perfectly" in built.note("fit")


def test_a_number_in_one_model_is_no_level_of_another_s_factor(built):
    labels = [label for label in built.rows("years") if "standard error" not in label]
    assert labels == ["year (ref. 1)", "2", "3", "year"]


def test_absorbed_effects_count_as_the_indicators_that_they_replace(built):
    assert built.rows("controls")["Years"] == ["No", "Yes", "Yes"]


def test_nothing_is_held_equal_where_a_sentence_names_every_variable(said):
    assert "held equal" not in said('{{ sentence("odds", term="g[b]") }} {{ sentence("both") }}')


def test_notes_name_each_method_once_and_leave_no_pronoun_adrift(built):
    note = built.note("ame")
    assert "delta method. Their intervals" in note
    assert note.lower().count("percentile intervals") == 1


def test_bins_are_set_as_intervals(built):
    assert {"(−1,\u00a00]", "(0,\u00a0∞]"} <= built.rows("bins").keys()


def test_a_report_without_a_title_is_named_after_its_outcomes(built):
    assert title_of(built.spec) == "An analysis of “y” and “z”"
