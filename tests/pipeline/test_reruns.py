"""Exactly the needed work reruns, decided by content."""

import os
import shutil

import pytest

from binreg import bundled
from binreg.pipeline.planning import planner

PAGES = {("render", ""), ("publish", "")}


def test_a_first_build_and_one_with_nothing_to_do(project):
    first = project.build()
    assert first.ran("fit") == {"small", "large"}
    assert first.out.endswith("Built reports/study/report.html\n")
    assert {"report.html", "report.tex", "results.csv", "provenance.json"} <= project.published().keys()
    assert {path.name for path in project.root.iterdir()} == {"specs", "reports", "history", ".binreg"}
    assert {path.name for path in project.spec.parent.rglob("*")} == {"study.yaml", "data", "study.csv"}

    for path in project.root.rglob("*"):
        os.utime(path, (2e9, 2e9) if "specs" in path.parts else None)
    again = project.build()
    assert (again.steps, again.out, again.err) == (set(), "Up to date: reports/study/report.html\n", "")
    assert project.run("status").out == "study: up to date\n"


EDITS = {
    "sentence": ("The first sentence", "Another sentence", set(), set(), False),
    "style": ("{type: regression}", "{type: regression, style: aea}", set(), set(), False),
    "model label": ("small: {", "small: {label: Short, ", set(), set(), True),
    "variable label": ("  derive:", "  variables: {x: {label: Dose}}\n  derive:", set(), set(), True),
    "figure title": ("type: curve,", "type: curve, title: Risk,", set(), set(), True),
    "effect": ("type: marginal,", "type: marginal, at: typical,", set(), {"large"}, True),
    "level": ("title:", "level: 0.9\ntitle:", {"small", "large"}, {"small", "large"}, True),
    "family": ("family: probit", "family: lpm", {"large"}, {"large"}, True),
    "new column": ("y ~ x}", "y ~ x + w2}", {"small"}, {"small"}, True),
    "new model": ("models:\n", "models:\n  third: {formula: y ~ w}\n", {"third"}, {"third"}, True),
    "unused derivation": ("w2: w^2", "w2: w^3", set(), set(), False),
    "used derivation": ("w2: w^2", "x: x^2", {"small", "large"}, {"small", "large"}, True),
    "filter": ("  derive:", "  filter: w < 0.9\n  derive:", {"small", "large"}, {"small", "large"}, True),
    "reference": ("  derive:", "  variables: {g: {reference: b}}\n  derive:", {"large"}, {"large"}, True),
}


@pytest.mark.parametrize(("old", "new", "fitted", "summarised", "may_draw"), EDITS.values(), ids=EDITS)
def test_an_edit_reruns_what_it_must_and_gives_what_a_first_build_gives(
    project, old, new, fitted, summarised, may_draw
):
    project.add_figure()
    project.build()
    project.edit(old, new)
    status = project.run("status").out
    outcome = project.build()
    assert (outcome.ran("fit"), outcome.ran("summarise")) == (fitted, summarised)
    assert may_draw or not outcome.ran("draw")
    assert ("\n  fit " in status) == bool(fitted)
    edited = project.published()
    project.forget()
    project.build()
    assert project.published() == edited


def test_status_gives_the_reasons(project):
    assert "not built before" in project.run("status").out
    assert not (project.root / "reports").exists()
    project.build()
    project.edit("family: probit", "family: logit")
    lines = [" ".join(line.split()) for line in project.run("status").out.splitlines()]
    assert "fit large model `large` changed" in lines
    assert not any("small" in line for line in lines)


def test_data_of_the_same_size_and_an_older_date_are_noticed(project):
    project.build()
    before, size = project.published(), project.data.stat().st_size
    project.write_data(seed=2)
    os.utime(project.data, (1e9, 1e9))
    assert project.data.stat().st_size == size
    assert "the data changed" in project.run("status").out
    assert project.build().ran("fit") == {"small", "large"}
    assert project.published()["results.csv"] != before["results.csv"]


def test_a_joined_file_is_watched_too(project):
    project.edit("  derive:", "  join: {path: data/groups.csv, by: g}\n  derive:")
    project.edit("y ~ x}", "y ~ x + size}")
    for sizes in ("a,1\nb,2\nc,4\n", "a,1\nb,2\nc,5\n"):
        project.data.with_name("groups.csv").write_text(f"g,size\n{sizes}")
        assert "small" in project.build().ran("fit")


def test_a_common_sample_ties_models_to_each_others_columns_only(project):
    project.add("sample: common")
    project.build()
    project.edit("family: probit", "family: lpm")
    assert project.build().ran("fit") == {"large"}
    project.edit("x + g", "x + g + w")
    assert project.build().ran("fit") == {"small", "large"}


def test_a_new_binreg_rebuilds_everything(project, monkeypatch):
    first = project.build()
    monkeypatch.setattr(planner, "code_digest", lambda: "another release")
    assert "binreg or a library changed" in project.run("status").out
    assert project.build().steps == first.steps


def test_a_template_rewrites_the_pages_only(project):
    project.build()
    (project.root / "templates").mkdir()
    (project.root / "templates" / "custom.css").write_text("/* Our own look */")
    assert project.build().steps == PAGES
    for page in ("study/report.html", "study/changes.html", "index.html"):
        assert "Our own look" in (project.report.parent / page).read_text()


def test_the_config_gives_defaults_that_a_spec_overrides(project):
    project.edit("family: probit", "family: probit, se: HC1")
    project.build()
    (project.root / "config").mkdir()
    (project.root / "config" / "config.yaml").write_text("defaults:\n  se: HC3\n")
    assert project.build().ran("fit") == {"small"}


def test_outputs_of_removed_things_go_and_other_files_stay(project):
    project.add_figure()
    project.add("fitted: [small]")
    project.build()
    assert {"figures/curve.svg", "fitted/small.csv"} <= project.published().keys()
    (project.report / "figures" / "mine.svg").write_text("mine")
    project.edit("figures:\n  curve: {type: curve, x: x, models: [large]}", "figures: {}")
    project.edit("fitted: [small]", "")
    project.edit("  small: {formula: y ~ x}\n", "")
    assert not project.build().ran("fit")
    published = project.published()
    assert [name for name in published if name.startswith(("figures", "fitted"))] == ["figures/mine.svg"]
    assert b"small" not in published["results.csv"]
    assert len(list(project.root.glob(".binreg/*/fit/*.json"))) == 1


@pytest.mark.parametrize("name", ["study/results.csv", "study/.binreg-files.json", "study", "index.html", "."])
def test_deleted_output_comes_back_without_computing(project, name):
    project.build()
    before = project.published(project.report.parent)
    path = project.report.parent / name
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert "not as binreg left them" in project.run("status").out
    assert project.build().steps == {("publish", "")}
    assert project.published(project.report.parent) == before


def test_a_hand_edit_is_replaced_and_kept(project):
    project.build()
    before = project.published()
    (project.report / "report.tex").write_text("my edit")
    assert "report.tex had been edited by hand" in project.build().out
    assert project.published() == before
    assert [path.read_text() for path in project.root.glob(".binreg/*/edited/*")] == ["my edit"]


def test_the_index_lists_reports_unless_it_is_the_users_own(project):
    index = project.report.with_name("index.html")
    shutil.copy(project.spec, project.spec.with_name("it's {another} one.yaml"))
    project.build()
    assert "study/report.html" in index.read_text() and "one/report.html" in index.read_text()
    assert not project.build().steps
    assert "study/changes.html" in index.read_text()
    project.add("history: false")
    project.build()
    assert "study/changes.html" not in index.read_text()
    index.write_text("mine")
    project.edit("A study", "A new title")
    project.build()
    assert index.read_text() == "mine"


def test_the_same_inputs_give_the_same_bytes_from_any_folder_and_any_cores(project, tmp_path):
    project.add_figure()
    project.edit("y ~ x}", "y ~ x, se: {type: bootstrap, reps: 199}}")
    project.add("formats: [docx, xlsx, png]")
    project.build("--cores", "1")
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    words = ["build", project.spec, "--cores", "3", "--out", "."]
    process = project.start(*words, cwd=elsewhere, env=os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"})
    assert project.finish(process).status == 0
    assert project.published(elsewhere / "study") == project.published()
    assert (elsewhere / "study" / "changes.html").read_bytes() == (project.report / "changes.html").read_bytes()
    for path in [*project.report.parent.rglob("*.*"), *project.history.iterdir()]:
        assert tmp_path.name.encode() not in path.read_bytes(), path
        assert os.fsencode(bundled.ROOT) not in path.read_bytes(), path
