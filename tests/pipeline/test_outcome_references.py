"""The guard covers an outcome's levels, and the comparisons that are not a model's own terms."""

import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest


@pytest.fixture
def data():
    draw = np.random.default_rng(1)
    x, g = draw.normal(size=300), draw.choice(["North", "South"], 300)
    grade = np.digitize(x + draw.logistic(size=300), [-1, 1]) + 1
    return pd.DataFrame({"x": x, "g": g, "grade": grade, "y": 1 * (grade > 1), "w": x + (g == "South")})


def write_spec(project, text, file="study.csv"):
    project.spec.write_text(f"data:\n  path: data/{file}\nfigures: {{}}\n{text}\n")


def stops_until_fixed(project, words):
    before = project.published()
    outcome = project.run("build")
    assert outcome.status == 2 and words in outcome.err and project.published() == before
    fix = re.search(r"write `(variables: .*?\}\})`", outcome.err)[1]
    project.edit("\nfigures:", f"\n  {fix}\nfigures:")
    project.build()


@pytest.mark.parametrize(
    "text",
    [
        "models: {m: {formula: g ~ x, family: multinomial}}\ntables: {t: regression}",
        "models: {m: {formula: y ~ x}}\neffects: {e: {type: prediction, by: g, compare: g}}\ntables: {}",
        "models: {m: {formula: y ~ w, family: lpm, iv: {endogenous: [w], instruments: [g]}}}\ntables: {}",
        "models: {m: {formula: y ~ x}}\ntables: {t: {type: crosstab, variables: g, show: [odds_ratio]}}",
    ],
    ids=["multinomial", "compare", "instrument", "crosstab"],
)
def test_a_level_that_sorts_first_stops_the_build(project, data, text):
    write_spec(project, text)
    data.to_csv(project.data, index=False)
    project.build()
    data.loc[::7, "g"] = "East"
    data.to_csv(project.data, index=False)
    stops_until_fixed(project, "the reference of `g` would change from `North` to `East`")


def test_a_crosstab_of_counts_compares_nothing(project, data):
    write_spec(project, "models: {m: {formula: y ~ x}}\ntables: {t: {type: crosstab, variables: g}}")
    for level in ("North", "East"):
        data.loc[::7, "g"] = level
        data.to_csv(project.data, index=False)
        project.build()


@pytest.mark.parametrize(("show", "status"), [("[]", 2), ("[difference]", 2), ("[overall, p]", 0)])
def test_a_balance_table_is_held_to_the_direction_of_the_differences_that_it_shows(project, data, show, status):
    write_spec(project, f"models: {{m: {{formula: y ~ x}}}}\ntables: {{t: {{type: balance, by: g, show: {show}}}}}")
    data.to_csv(project.data, index=False)
    project.build()
    data.replace("South", "East").to_csv(project.data, index=False)
    assert project.run("build").status == status


@pytest.fixture
def write_codes(project, data):
    def write(labels, codes):
        coded = data.assign(grade=data["grade"].map(codes))
        pyreadstat.write_sav(coded, project.data.with_suffix(".sav"), variable_value_labels={"grade": labels})

    write_spec(project, "models: {m: {formula: grade ~ x, family: ordered_logit}}\ntables: {}", "study.sav")
    write({1: "poor", 2: "fair", 3: "good"}, {1: 1, 2: 2, 3: 3})
    project.build()
    return write


def test_a_scale_whose_codes_are_reversed_stops_the_build(project, write_codes):
    results = pd.read_csv(project.report / "results.csv")
    write_codes({3: "poor", 2: "fair", 1: "good"}, {1: 3, 2: 2, 3: 1})
    stops_until_fixed(project, "from `poor < fair < good` to `good < fair < poor`")
    pd.testing.assert_frame_equal(pd.read_csv(project.report / "results.csv"), results)


def test_an_accepted_order_is_a_change_and_a_lost_level_is_no_reason_to_stop(project, write_codes):
    write_codes({3: "poor", 2: "fair", 1: "good"}, {1: 3, 2: 2, 3: 1})
    project.build("--accept")
    assert re.search("order of grade +poor < fair < good +good < fair < poor", project.run("diff").out)
    assert "1 order of levels changed" in (project.report / "changes.html").read_text(encoding="utf-8")
    write_codes({3: "poor", 2: "fair", 1: "good"}, {1: 3, 2: 2, 3: 2})
    project.build()
