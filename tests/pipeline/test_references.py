"""New data never change what a published number is compared with, unless the user says so."""

import csv
import json
import re
import shutil

import pandas as pd
import pyreadstat
import pytest

from binreg.pipeline.history.versions import version_files


def recode(project, change):
    rows = [line.split(",") for line in project.data.read_text().splitlines()]
    rows[1:] = [change(number, *row) for number, row in enumerate(rows[1:])]
    project.data.write_text("".join(",".join(row) + "\n" for row in rows), encoding="utf-8")


def add_level(project, level):
    recode(project, lambda number, y, x, w, g: (y, x, w, level if number % 7 == 0 else g))


def terms(project):
    with (project.report / "results.csv").open(encoding="utf-8") as file:
        return [row["term"] for row in csv.DictReader(file) if (row["model"], row["block"]) == ("large", "coef")]


def apply_fix(project, message):
    project.edit("  derive:", "  " + re.search(r"write `(variables: .*?\}\})`", message)[1] + "\n  derive:")


def forget_comparisons(project):
    """Make the stored results those of a release that recorded no references."""
    for path in [*version_files(project.history), project.report / "provenance.json"]:
        stored = json.loads(path.read_text())
        stored.get("provenance", stored).pop("comparisons", None)
        path.write_text(json.dumps(stored))


@pytest.mark.parametrize("is_recorded", [True, False], ids=["recorded", "inferred"])
@pytest.mark.parametrize("source", ["report", "history"])
def test_a_level_that_sorts_first_stops_the_build_until_the_fix_is_made(project, source, is_recorded):
    if source == "report":
        project.add("history: false")
    project.build()
    if not is_recorded:
        forget_comparisons(project)
    if source == "history":
        shutil.rmtree(project.report.parent)
    shutil.rmtree(project.root / ".binreg")
    before = project.published()
    add_level(project, "0: none")
    project.edit("The first sentence", "A sentence that has no bearing on it")
    for _ in range(2):
        outcome = project.run("build")
        assert outcome.status == 2 and "specs/study.yaml:8" in outcome.err and "--accept" in outcome.err
        assert "`variables: {g: {reference: a}}`" in outcome.err and "`0: none`" in outcome.err
    assert project.published() == before and len(version_files(project.history)) == (source == "history")
    apply_fix(project, outcome.err)
    project.build()
    assert set(terms(project)) == {"(Intercept)", "x", "g[0: none]", "g[b]", "g[c]"}


def test_accept_goes_on_and_makes_the_new_reference_the_published_one(project):
    project.build()
    add_level(project, "0th")
    assert project.run("build").status == 2
    accepted = project.build("--accept")
    assert accepted.steps == {("publish", "")} and "1 reference changed" in accepted.out
    assert "g[a]" in terms(project)
    assert "large reference of g a 0th" in " ".join(project.run("diff").out.split())
    recode(project, lambda number, y, x, w, g: (y, w, x, g))
    project.build()


@pytest.mark.parametrize("is_recorded", [True, False], ids=["recorded", "inferred"])
def test_a_reference_that_vanishes(project, is_recorded):
    project.build()
    if not is_recorded:
        forget_comparisons(project)
    recode(project, lambda number, y, x, w, g: (y, x, w, "b" if g == "a" else g))
    outcome = project.run("build")
    assert outcome.status == 2 and "since no row has" in outcome.err and "{reference: b}" in outcome.err
    apply_fix(project, outcome.err)
    project.build()


@pytest.mark.parametrize("is_recorded", [True, False], ids=["recorded", "inferred"])
def test_a_reference_whose_rows_become_perfectly_predicted(project, is_recorded):
    project.build()
    if not is_recorded:
        forget_comparisons(project)
    recode(project, lambda number, y, x, w, g: ("0" if g == "a" else y, x, w, g))
    outcome = project.run("build")
    assert outcome.status == 2 and "from `a` to `b`, since every row with `a` now has the same outcome" in outcome.err
    apply_fix(project, outcome.err)
    project.build()


@pytest.mark.parametrize("is_recorded", [True, False], ids=["recorded", "inferred"])
@pytest.mark.parametrize("formula", ["y ~ x:g + x", "y ~ g + g:x", "y ~ factor(g)", "y ~ 0 + g", "y ~ I(g == 'c')"])
def test_wherever_levels_are_compared(project, formula, is_recorded):
    """The last two have a reference only in their marginal effects."""
    project.edit("y ~ x + g", json.dumps(formula))
    project.build()
    add_level(project, "z")
    for level in ("z", "0z"):
        if not is_recorded:
            forget_comparisons(project)
        recode(project, lambda number, y, x, w, g, level=level: (y, x, w, level if g == "z" else g))
        outcome = project.run("build")
        assert outcome.status == (0 if level == "z" else 2)
    assert outcome.err.count("{g: {reference: a}}") == 1
    apply_fix(project, outcome.err)
    project.build()


def test_a_reference_that_shrinks_to_one_row_in_a_model_without_events(project):
    project.edit("y ~ x + g, family: probit", "w ~ x + g, family: ols")
    project.build()
    project.data.write_text(project.data.read_text().replace(",a\n", ",b\n").replace(",b\n", ",a\n", 1))
    outcome = project.run("build")
    assert outcome.status == 2 and "{reference: b}" in outcome.err
    apply_fix(project, outcome.err)
    project.build()


def test_a_stated_reference_that_comes_back(project):
    project.edit("  derive:", "  variables: {g: {reference: c}}\n  derive:")
    project.edit("family: probit", "family: probit, filter: w < 0.5")
    whole = project.data.read_text()
    recode(project, lambda number, y, x, w, g: (y, x, "0.9" if g == "c" else w, g))
    project.build()
    project.data.write_text(whole)
    outcome = project.run("build")
    assert outcome.status == 2 and "from `a` to `c`" in outcome.err


def test_changes_that_leave_the_meaning_alone_or_that_the_spec_asks_for(project):
    project.build()
    recode(project, lambda number, y, x, w, g: (["no", "yes"][int(y)], x, w, g.upper()))
    project.build()
    project.edit("  derive:", "  filter: g != 'A'\n  derive:")
    project.build()
    assert terms(project)[2:] == ["g[C]"]
    add_level(project, "0 other")
    project.edit("  derive:", "  variables: {g: {reference: 0 other}}\n  derive:")
    project.build()
    assert terms(project)[2:] == ["g[B]", "g[C]"]


def test_an_event_that_changes_with_the_files_labels(project):
    table = pd.read_csv(project.data)
    project.edit("study.csv", "study.dta")

    def save(zero, one):
        labels = {"y": {0: zero, 1: one}}
        pyreadstat.write_dta(table, str(project.data.with_suffix(".dta")), variable_value_labels=labels)

    save("Alive", "Dead")
    project.build()
    before = project.published()
    table["y"] = 1 - table["y"]
    save("Dead", "Alive")
    outcome = project.run("build")
    assert outcome.status == 2 and "In models `small` and `large`, the event of `y`" in outcome.err
    assert "from `Dead` to `Alive`" in outcome.err and project.published() == before
    apply_fix(project, outcome.err)
    project.build()
    assert project.published()["results.csv"] == before["results.csv"]
