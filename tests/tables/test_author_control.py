"""What an author sets in a table: means, live numbers, notes, headings, units, decimals and its LaTeX."""

import re
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from binreg.errors import UserError
from binreg.render.report import check_report
from binreg.render.text import plain
from binreg.render.writers.plain import inert
from binreg.spec.load import spec_from
from binreg.spec.source import read_yaml
from binreg.spec.tables import NOTE_NAMES

STUDY = """
    data: {path: data.csv}
    defaults: {se: {type: cluster, by: c}}
    numbers: {size: 'fit("n", "pooled")'}
    models:
      pooled: {family: lpm, formula: y ~ d + x + big, control_group: d == 0}
      twfe: {family: lpm, formula: y ~ d + x, absorb: c}
      logit: {formula: y ~ d * x + big + z}
      weighted:
        formula: y ~ d + z
        filter: c < 20
        weights: {column: w, type: probability}
        control_group: d == 0 & x > 0
      choice: {family: multinomial, formula: g ~ d}
    effects:
      ame: {type: marginal, models: [pooled, logit]}
      risk: {type: prediction, set: {d: [0, 1]}, models: logit}
      odds_ratio: {type: odds_ratio, models: logit}
    tables:
      t: {models: pooled}
      balance: {type: balance, by: d, variables: [x], model: pooled}
      crosstab: {type: crosstab, variables: d, by: y, model: pooled}
      means: {type: means, by: d, variables: x, model: pooled}
"""


@pytest.fixture(scope="module")
def data():
    random, n = np.random.default_rng(15), 600
    frame = pd.DataFrame({"d": random.integers(0, 2, n), "x": random.normal(size=n), "z": random.normal(size=n)})
    frame = frame.assign(big=random.normal(0, 900, n), c=np.arange(n) % 30, w=random.uniform(0.2, 5, n))
    frame["y"] = (frame.d + frame.x - frame.big / 1500 + random.logistic(size=n) > 0.5).astype(int)
    frame.loc[::11, "z"] = np.nan
    return frame.assign(g=random.choice(list("abc"), n))


@pytest.fixture(scope="module")
def study(build, data):
    return build(STUDY, data=data)


@pytest.fixture
def showing(study):
    """The same results, with other keys for the table `t`."""

    def show(**keys):
        given, source = read_yaml(study.spec.path)
        spec = spec_from(given | {"tables": given["tables"] | {"t": keys}}, source, study.spec.path)
        spec.document.__dict__["figures"] = {}
        return replace(study, spec=spec)

    return show


def values(built, label):
    return [cell.value for cell in next(row for row in built.table().rows if plain(row.label) == label).cells]


def estimate(study, model, block, term):
    return next(row for row in study.results[model].block(block) if row.term == term)


def test_means_are_of_the_models_rows_with_its_weights(showing, data):
    built = showing(models=["pooled", "weighted"], measures=["outcome_mean", "control_mean"])
    rows = data[(data.c < 20) & data.z.notna()]
    control = rows[(rows.d == 0) & (rows.x > 0)]
    assert values(built, "Outcome mean") == pytest.approx([data.y.mean(), np.average(rows.y, weights=rows.w)])
    expected = [data.y[data.d == 0].mean(), np.average(control.y, weights=control.w)]
    assert values(built, "Control group mean") == pytest.approx(expected)
    assert "Column (1): The control group has d = no." in built.note()


def test_means_leave_out_the_rows_that_a_fit_drops_and_count_trials(build, data):
    data = data.assign(y=np.where(data.c < 5, 0, data.y), k=data.c % 4, n=4 + data.d)
    models = """
        data: {path: data.csv}
        defaults: {control_group: d == 0}
        models: {a: {estimator: conditional, formula: y ~ x, absorb: c}, b: {formula: k ~ x, trials: n}}
        tables: {t: {}}
    """
    control = data[data.d == 0]
    expected = [control.y[control.c >= 5].mean(), control.k.sum() / control.n.sum()]
    assert values(build(models, data=data), "Control group mean") == pytest.approx(expected)


def test_a_bare_treatment_is_no_control_group(build, data):
    with pytest.raises(UserError, match="d == 0"):
        build("data: {path: data.csv}", "models: {m: {formula: y ~ d, control_group: d}}", data=data)


def test_titles_rows_and_notes_hold_live_numbers(showing, data):
    built = showing(
        models=["pooled", "logit"],
        title=r"All {{ size }} & \(n = {{ size }}\)",
        rows={"Used": '{{ fit("n", model) }}'},
        notes='Mean {{ stat("means", "mean", "x") | number(2) }}; see {{ ref("balance") }}.',
    )
    assert plain(built.table().title) == "All 600 & n = 600"
    assert built.rows()["Used"] == ["600", str(data.z.notna().sum())]
    assert built.note().endswith(f"Mean {data.x.mean():.2f}; see Table 1.".replace("-", "−"))
    assert "All 600 &amp;" in built.write().text("report.html")


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{{ fit("m", "pooled") }}', "measure `m`"), ("{{ equation }}", "neither"), ("{{ model }}", "no meaning")],
)
def test_a_mistake_in_a_live_title_is_found_without_data(showing, text, cause):
    with pytest.raises(UserError, match=cause):
        check_report(showing(models="pooled", title=text).spec)


def test_a_cutpoint_between_negative_codes_is_no_formula():
    assert [inert(text) for text in ("-2|-1", "-1|0", "-1|cmd")] == ["-2|-1", "-1|0", "'-1|cmd"]


def test_default_notes_say_each_fact_once(showing):
    note = showing(models=["pooled", "twfe", "logit", "weighted"], keep="main(d)", measures=["n"]).note()
    assert note.count("clustered") == 1
    assert not re.search("event|delta|outside", note)
    assert "Columns (1)–(3): Adjusted for x. Columns (1), (3): Also adjusted for big." in note
    assert "Also adjusted for d × x." in note
    technical = showing(models="pooled", effects="ame", notes={"technical": True}).note()
    assert all(words in technical for words in ("The event is", "delta method", "outside [0, 1]"))


def test_a_note_names_the_outcome_only_if_nothing_else_does(showing):
    assert "The outcome is y." in showing(models="twfe", beside=True, title="My study").note()
    assert "outcome" not in showing(models="twfe", beside=True, title="A study of Y").note()


def test_an_effects_table_lists_every_adjustment(build, data):
    data = data.assign(**{f"v{i}": np.random.default_rng(i).normal(size=len(data)) for i in range(25)})
    names = [f"v{i}" for i in range(25)]
    model = f"models: {{m: {{formula: y ~ d + {' + '.join(names)}, absorb: g}}}}"
    tables = "effects: {e: {type: marginal, variables: d}}\ntables: {t: {type: effects}}"
    note = build("data: {path: data.csv}", model, tables, data=data).note()
    assert f"Adjusted for {', '.join(names)} and fixed effects of g." in note


def test_notes_are_dropped_and_replaced_by_name(showing):
    keys = {"models": ["pooled", "weighted"], "keep": "d", "effects": "ame", "percent": True}
    whole = showing(**keys).note()
    assert showing(**keys, notes={"drop": list(NOTE_NAMES)}).note() == ""
    assert showing(**keys, notes={"drop": "all", "add": "Mine."}).note() == "Mine."
    assert whole.startswith(showing(**keys, notes={"drop": "stars"}).note() + " *p < 0.1")
    note = showing(**keys, notes={"replace": {"adjustments": "Usual controls.", "errors": "Errors."}}).note()
    assert note.count("Usual controls.") == note.count("Errors.") == 1
    assert not re.search("djusted|clustered|parentheses", note)
    with pytest.raises(UserError, match=", ".join(NOTE_NAMES)):
        showing(notes={"drop": "clusters"})


def test_a_mixed_table_has_three_rows_of_headings_and_no_keys(showing):
    models = ["pooled", "twfe", {"model": "logit", "show": "ame"}]
    built = showing(models=models, groups={"Linear": ["pooled", "twfe"], "Other": "logit"})
    assert built.table().columns[1:] == (("Linear", "(2)", "Coefficient"), ("Other", "(3)", "Average marginal effect"))
    assert built.table().stub == "Outcome: y"
    assert built.rows()["Model"] == ["LPM", "LPM", "Logit"]


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (False, ("(2)",)),
        (["A", "B"], ("y", "(2)", "B")),
        ({"outcome": "Own", "numbers": ["I", "II"], "family": False}, ("Own", "II")),
        ({"outcome": False, "model": True}, ("LPM", "(2)", "Two-way fixed effects")),
    ],
)
def test_headings_are_set_or_hidden(showing, headers, expected):
    assert showing(models=["pooled", "twfe"], headers=headers).table().columns[1] == expected


def test_own_headings_are_counted_and_name_the_columns_in_notes(showing):
    built = showing(models=["pooled", "twfe"], keep="d", headers={"columns": ["A", "B"], "numbers": False})
    assert "A: Also adjusted for big." in built.note()
    beside = showing(models="twfe", beside=True, headers=["b", "s.e."]).table()
    assert beside.columns == (("b",), ("s.e.",))
    with pytest.raises(UserError, match="3 values, but the table has 2 columns"):
        showing(models=["pooled", "twfe"], headers=["A", "B", "C"]).table()


def test_percent_scales_only_probabilities(showing, study):
    built = showing(models=["pooled", "logit"], effects=["risk"], percent=True, keep="main(d)")
    linear, logit = (estimate(study, model, "coef", "d") for model in ("pooled", "logit"))
    assert built.rows()["d"] == [f"{100 * linear.estimate:.1f}***", f"{logit.estimate:.3f}***"]
    assert built.rows()["d, standard error"][0] == f"({100 * linear.std_error:.1f})"
    assert values(built, "d = no")[1] == pytest.approx(100 * study.results["logit"].block("risk")[0].estimate)
    assert re.search(r"Column \(1\): [^:]*Coefficients are in percentage points", built.note())
    with pytest.raises(UserError, match="No estimate in this table is a probability"):
        showing(models="logit", show="odds_ratio", percent=True).table()


def decimals(texts):
    return {len(found) for text in texts for found in re.findall(r"\.(\d+)", text)}


@pytest.mark.parametrize("digits", [1, 2, 4, 9])
def test_digits_bind_every_estimate(showing, digits):
    models = ["pooled", "logit", {"model": "logit", "show": "odds_ratio"}]
    rows = showing(models=models, digits=digits, statistic=["se", "ci"], measures=["outcome_mean", "r2"]).rows()
    assert decimals(text for cells in rows.values() for text in cells) == {digits}
    assert rows["big"][0].startswith("−0.0")


def test_decimals_agree_along_a_row_and_long_numbers_stand_apart(showing):
    built = showing(models=["pooled", "logit"], measures=[])
    assert all(len(decimals(cells)) == 1 for cells in built.rows().values())
    alignments = {row.label: row.cells[0].align for row in built.table().rows if row.kind == "plain"}
    assert [label for label, align in alignments.items() if align == "long"] == ["big"]


def test_keep_names_a_main_effect_alone(showing):
    def labels(keep):
        return list(showing(models="logit", keep=keep, statistic="none", measures=[]).rows())

    assert (labels("x"), labels("main(x)")) == (["x", "d × x"], ["x"])


def test_levels_read_the_same_in_every_table(showing):
    built = showing(models="pooled", references=True)
    assert [column[-1] for column in built.table("balance").columns[:2]] == ["No", "Yes"]
    assert all({"No", "Yes"} <= set(built.rows(name)) for name in ("t", "crosstab", "means"))


def test_a_labelled_dummys_mean_names_its_level(build, data):
    source = "data: {path: data.csv, variables: {d: {label: Sex, labels: {0: Male, 1: Female}}}}"
    built = build(source, "models: {m: {formula: y ~ d}}", "tables: {t: summary}", data=data)
    assert f"{data.d.mean():.3f}" in built.rows()["Sex: Female"]


def test_a_multinomial_models_measures_span_its_columns(showing):
    built = showing(models=["pooled", "choice"], measures=["loglik"]).write()
    row = list(built.table().rows)[-1]
    assert [(index, cell.span) for index, cell in row.spanning()] == [(0, 1), (1, 2)]
    assert [cell.span for cell in row.part([0, 1]).cells] == [1, 1]
    assert f'<td colspan="2">{row.cells[1].text}</td>' in built.text("tables/t.html")


def test_two_reports_share_a_manuscript(build, data, program, tmp_path):
    for name, rows in (("one", 600), ("two", 400)):
        spec = """
            data: {path: data.csv}
            numbers: {size: 'fit("n")'}
            models: {m: {formula: y ~ x}}
            tables: {t: {}, bare: {float: false}}
        """
        built = build(spec, data=data.head(rows))
        replace(built, spec=replace(built.spec, path=tmp_path / f"{name}.yaml"), folder=tmp_path / name).write()
    assert not re.search(r"caption|label|\{table\}|Notes", (tmp_path / "one/tables/bare.tex").read_text())

    def typeset(body):
        (tmp_path / "paper.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs}\input{one/numbers}\input{two/numbers}\begin{document}"
            rf"{body}\input{{one/tables/t}}\input{{two/tables/t}}\input{{two/tables/bare}}\end{{document}}"
        )
        command = [program("pdflatex"), "-interaction=nonstopmode", "paper.tex"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")

    body = r"\ref{tab:t},\ref{tab:one:t},\ref{tab:two:t},\result{one/size},\result{two/m/fit/n}."
    assert typeset(r"\size\result{m/fit/n}").stdout.count("Two reports define") == 2
    typeset(body)
    done = typeset(body)
    assert done.returncode == 0 and "multiply" not in done.stdout
    text = subprocess.run([program("pdftotext"), "paper.pdf", "-"], cwd=tmp_path, capture_output=True).stdout
    assert b"1,1,2,600,400." in text
