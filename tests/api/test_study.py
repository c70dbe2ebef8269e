"""A Study gives what `binreg build` gives, from a file or from memory."""

import asyncio
import json
import logging
import os
import signal
from pathlib import Path

import matplotlib.figure
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf
import yaml

import binreg
from binreg import Study, UserError
from binreg.cli import main
from binreg.data.in_memory import frame_in_memory
from binreg.pipeline import stages

WHOLE = """\
data: {path: rows.csv, filter: x > -2, variables: {x: {label: Dose}}}
formats: [docx, xlsx, md, txt, png]
models: {main: {formula: y ~ x + g}, small: {formula: y ~ x}}
effects: {ame: {type: marginal}}
fitted: main
tables: {both: {}, about: {type: summary, variables: [x, g]}}
figures: {roc: {type: roc}}
"""
KINDS = {"pandas": lambda rows: rows, "polars": pl.from_pandas, "arrow": pa.Table.from_pandas}


def files(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def estimates(table):
    return table[table.block == "coef"].set_index("term").estimate


@pytest.fixture
def fitted_models(monkeypatch):
    names, fit_model = [], stages.fit_model
    monkeypatch.setattr(stages, "fit_model", lambda *given: names.append(given[1]) or fit_model(*given))
    return names


def test_every_file_is_that_of_the_command_line(rows, project, monkeypatch):
    for folder in ("command", "python"):
        (project / folder).mkdir()
        rows.to_csv(project / folder / "rows.csv", index=False)
        (project / folder / "s.yaml").write_text(WHOLE)
    study = Study("python/s.yaml", project="python")
    monkeypatch.chdir(project / "command")  # which the Study does not follow
    assert main(["build", "-q", "s.yaml"]) == 0
    expected = files(Path("reports/s"))
    for name, content in expected.items():
        kind, _, file = name.partition("/")
        if kind in ("tables", "figures"):
            exhibit = study.table if kind == "tables" else study.figure
            assert exhibit(Path(file).stem).save(project / "saved" / name).read_bytes() == content, name
    assert len(files(project / "saved")) == 2 * 7 + 3
    written = pd.read_csv("reports/s/results.csv", dtype={"at": str}).fillna({"at": ""})
    pd.testing.assert_frame_equal(study.results(), written, check_dtype=False, rtol=1e-12, atol=0)
    assert files(study.build()) == expected


@pytest.mark.parametrize("kind", KINDS)
def test_the_data_section_applies_to_a_table_in_memory(rows, kind):
    towns = pd.DataFrame({"town": range(40), "size": np.arange(40) % 7})
    towns.to_csv("towns.csv", index=False)
    data = {
        "path": "absent.xlsx",
        "sheet": "2",
        "rename": {"x": "dose"},
        "join": {"path": Path("towns.csv"), "by": "town"},
        "derive": {"twice": "2 * dose"},
        "filter": "w > 1",
        "variables": {"g": {"reference": "c"}},
    }
    study = Study({"data": data, "models": {"m": {"formula": "y ~ twice + g + size"}}}, KINDS[kind](rows))
    peer = smf.logit("y ~ I(2 * x) + C(g, Treatment('c')) + size", rows.merge(towns).query("w > 1")).fit(disp=0)
    found = estimates(study.results())[["(Intercept)", "g[a]", "g[b]", "twice", "size"]]
    assert found.to_numpy() == pytest.approx(peer.params.to_numpy(), rel=1e-7)


def test_a_filter_leaves_a_survey_its_whole_design(rows):
    model = {
        "formula": "y ~ x",
        "weights": {"column": "w", "type": "probability"},
        "se": {"type": "survey", "by": "town"},
    }
    spec = {"data": {"path": "rows.csv", "filter": "town > 9"}, "models": {"m": model}}
    rows.to_csv("rows.csv", index=False)
    in_memory = Study(spec, pl.from_pandas(rows)).results()
    pd.testing.assert_frame_equal(in_memory, Study(spec).results())
    assert in_memory.std_error[1] != pytest.approx(Study(spec, rows.query("town > 9")).results().std_error[1])


def test_polars_types_keep_their_meaning(rows):
    table = pl.from_pandas(rows).with_columns(
        unordered=pl.col("g").cast(pl.Categorical),
        ordered=pl.col("g").cast(pl.Enum(["c", "b", "a"])),
        long=pl.when(pl.col("w") > 1).then(pl.col("w") % 2 + 2**60),
        lists=pl.concat_list("x", "w"),
    )
    table = pl.concat([table[:150], table[150:]], rechunk=False)
    frame = frame_in_memory(table)
    assert frame["ordered"].coding.is_ordered and not frame["unordered"].coding.is_ordered
    terms = list(binreg.fit(table, "y ~ ordered + long").coefficients().term)
    assert terms == ["(Intercept)", "ordered[b]", "ordered[a]", f"long[{2**60 + 1}]"]
    fit = binreg.fit(table, "y ~ unordered")
    assert list(fit.coefficients().term)[1:] == ["unordered[b]", "unordered[c]"]
    assert list(fit.predict(pa.table({"unordered": ["a", "c"]}))) == pytest.approx(
        rows.groupby("g").y.mean()[["a", "c"]]
    )
    with pytest.raises(UserError, match=r"collect\(\)"):
        binreg.fit(table.lazy(), "y ~ x")
    with pytest.raises(UserError, match="cannot be read as a table"):
        binreg.fit(table["x"], "y ~ x")


def test_later_edits_change_nothing(rows, spec):
    expected, x = Study(spec, rows).results(), rows.x.to_numpy(copy=True)
    studies = [Study(spec, rows), Study(spec, pa.table({"y": rows.y, "x": x, "g": rows.g}))]
    x[:] = 0  # Arrow shares this memory
    rows.loc[:200, "x"] = 0.0
    spec["models"]["main"]["formula"] = "y ~ w"
    for study in studies:
        pd.testing.assert_frame_equal(study.results(), expected)


def test_only_what_is_asked_for_is_fitted_and_only_once(rows, project, fitted_models):
    study = Study(yaml.safe_load(WHOLE) | {"formats": [], "figures": {"f": {"type": "roc", "models": "small"}}}, rows)
    assert "about" in repr(study) and "Dose" in repr(study.table("about")) and fitted_models == []
    assert study.figure("f") is study.figure("f") and fitted_models == ["small"]
    study.results()
    assert not list(project.iterdir())
    study.build()
    assert fitted_models == ["small", "main"]


def test_defaults_are_listed_and_a_wrong_name_gets_a_suggestion(rows):
    study = Study({"title": "<b> & $", "models": {"m": {"formula": "y ~ x"}}}, rows)
    assert study.figures == ["overview"] and "&lt;b&gt; &amp;" in study._repr_html_()
    assert study.tables and all("<table" in study.table(name)._repr_html_() for name in study.tables)
    with pytest.raises(UserError, match="Did you mean `overview`"):
        study.figure("overveiw")
    with pytest.raises(UserError, match="Did you mean `docx`"):
        study.table(study.tables[0]).save("t.doc")


def test_mistakes_have_their_key_or_their_line(rows, spec):
    Path("config").mkdir()
    Path("config/config.yaml").write_text("level: 0.9\ndefaults: {family: probit}\nexpect_nothing: 1\n")
    with pytest.raises(UserError, match=r"config\.yaml:3"):
        Study(spec, rows)
    Path("config/config.yaml").write_text("level: 0.9\ndefaults: {family: probit}\n")
    Path("s.yaml").write_text("models:\n  m:\n    formula: y ~ xx\n")
    with pytest.raises(UserError, match=r"^s\.yaml:3: .*`xx`"):
        Study("s.yaml", rows).results()
    for door in (Study.results, Study.build):
        with pytest.raises(UserError, match=r"^models\.m\.formula: .*`xx`"):
            door(Study({"models": {"m": {"formula": "y ~ xx"}}}, rows))
        with pytest.raises(UserError, match=r"^expect\.rows: "):
            door(Study(spec | {"expect": {"rows": 3}}, rows))
    with pytest.raises(UserError, match=r"^defaults\.se"):
        Study(spec | {"defaults": {"se": "HC9"}}, rows)
    assert not Path("reports/study").exists()


def test_a_build_from_memory_keeps_a_history_and_guards_the_reference(rows, spec):
    folder = Study(spec, rows).build("out")
    first = files(folder)
    assert folder == Path.cwd() / "out/study" and files(Study(spec, pl.from_pandas(rows)).build("out")) == first
    renamed = rows.assign(g=rows.g.replace({"c": "0 first"}))
    with pytest.raises(UserError, match="reference"):
        Study(spec, renamed).build("out")
    assert files(folder) == first
    Study(spec, renamed).build("out", accept=True)
    before, after = (json.loads(own["provenance.json"]) for own in (first, files(folder)))
    assert before["spec"] == after["spec"] and before["data"] != after["data"]
    assert len(list(Path("history/study").glob("[0-9]*.json"))) == 2


def test_a_data_file_that_changed_after_it_was_read_is_not_published(rows, spec):
    rows.to_csv("rows.csv", index=False)
    study = Study(spec | {"data": "rows.csv"})
    study.results()
    rows[:300].to_csv("rows.csv", index=False)
    with pytest.raises(UserError, match="changed since"):
        study.build()


def test_an_unnamed_mapping_does_not_take_the_place_of_a_spec_file(rows, spec):
    Path("specs").mkdir()
    Path("specs/study.yaml").touch()
    with pytest.raises(UserError, match="`name`"):
        Study(spec, rows).build()
    assert Study(spec, rows, name="mine").build().name == "mine"


def test_a_projects_tex_template_is_not_compiled_untrusted(rows, spec):
    Path("templates").mkdir()
    Path("templates/report.tex").write_text("A template of the project's own.")
    study = Study(spec | {"formats": ["pdf"]}, rows)
    for door in (study.build, lambda: study.table(study.tables[0]).save("t.pdf")):
        with pytest.raises(UserError, match="program for TeX"):
            door()


def test_a_build_inside_an_event_loop_leaves_the_process_as_it_was(rows):
    def state():
        handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
        settings = {key: matplotlib.rcParams[key] for key in matplotlib.rcParams if key != "backend"}
        return handlers, Path.cwd(), dict(os.environ), list(logging.root.handlers), logging.root.level, settings

    async def cell():
        before = state()
        folder = Study({"models": {"m": {"formula": "y ~ x"}}}, rows).build()
        assert state() == before and (folder / "figures/overview.svg").is_file()

    with matplotlib.rc_context({"font.size": 31}):
        asyncio.run(cell())


@pytest.mark.parametrize("label", [None, "Odds (all): 1/2"])
def test_a_fit_has_the_table_and_figures_of_its_spec(rows, label, fitted_models):
    model = {"formula": "y ~ x + g", "se": "HC1", "filter": "w > 1", "label": label}
    fit = binreg.fit(rows, **model, level=0.9, variables={"x": {"label": "Dose"}})
    table, figure = fit.table(show=["coef", "ame"]), fit.figure(type="roc")
    assert label or fitted_models == []
    spec = {"data": {"variables": {"x": {"label": "Dose"}}}, "level": 0.9, "models": {"logit": model}}
    study = Study(spec | {"tables": {"t": {"show": ["coef", "ame"]}}, "figures": {"f": {"type": "roc"}}}, rows)
    assert "Dose" in repr(table) and repr(table) == repr(study.table("t"))
    own = figure.matplotlib()
    assert isinstance(own, matplotlib.figure.Figure)
    own.clear()
    assert figure.save("a.svg").read_bytes() == study.figure("f").save("b.svg").read_bytes()
    with pytest.raises(UserError, match=r"^show: "):
        fit.table(show="amee")
