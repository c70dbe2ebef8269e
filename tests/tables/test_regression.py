"""What a regression table holds, whatever its format."""

import numpy as np
import pandas as pd
import pytest

from binreg.errors import UserError

MORTGAGES = """
    data:
      path: HMDA
      rename: {afam: black}
      derive:
        ltv: {cases: {low: lvrat < 0.8, medium: lvrat <= 0.95}, else: high}
        millionths: pirat * 1e6
        twice: 2 * pirat
      variables:
        black: {label: Black}
        pirat: {label: Payments}
        ltv: {label: Loan to value}
"""
SIMPLE = """
    models:
      lpm: {family: lpm, formula: deny ~ pirat + black}
      logit: {extends: lpm, family: logit}
      probit: {extends: lpm, family: probit}
"""


@pytest.fixture
def table(build):
    return lambda keys, models=SIMPLE, more="": build(MORTGAGES, models, more, f"tables: {{t: {keys}}}")


def test_published_estimates_stand_over_their_errors(table):
    built = table("{models: [lpm, probit]}")
    rows = built.rows()
    assert rows["Payments"] == ["0.559***", "2.742***"]
    assert rows["Payments, standard error"] == ["(0.089)", "(0.498)"]
    assert rows["Black"] == ["0.177***", "0.708***"]
    assert rows["Constant"] == ["−0.091***", "−2.259***"]
    assert rows["Observations"] == ["2,380", "2,380"]
    assert built.table().columns == (("deny", "(1)", "LPM"), ("deny", "(2)", "Probit"))
    assert built.note().startswith("Robust (HC1) standard errors in parentheses.")
    assert "outside [0, 1]" not in built.note()


def test_a_small_coefficient_keeps_its_figures(table):
    rows = table("{}", "models: {m: {family: lpm, formula: deny ~ millionths + black}}").rows()
    assert rows["millionths"] == ["5.59×10⁻⁷***"]


def test_labels_are_composed_and_levels_grouped(table):
    rows = table("{}", "models: {m: {formula: deny ~ black * pirat + ltv + I(pirat^2) + log(hirat + 1)}}").rows()
    labels = [label for label in rows if "standard error" not in label]
    assert labels[:9] == [
        *("Black", "Payments", "Loan to value (ref. low)", "medium", "high", "Payments²", "log(hirat + 1)"),
        *("Black × Payments", "Constant"),
    ]


def test_an_interaction_is_one_row_whatever_its_order(table):
    rows = table("{}", "models: {a: {formula: deny ~ black * pirat}, b: {formula: deny ~ pirat * black}}").rows()
    assert "Payments × Black" not in rows
    assert len(set(rows["Black × Payments"])) == 1


def test_columns_with_different_references_each_show_theirs(table):
    built = table("{}", """models: {a: {formula: deny ~ ltv}, b: {extends: a, filter: 'ltv != "low"'}}""")
    rows = built.rows()
    assert rows["low"] == ["Ref.", ""]
    assert rows["medium"][1] == "Ref." != rows["medium"][0]
    assert "fitted on different rows" in built.note()


def test_a_linear_model_stands_beside_a_logits_effects_and_ratios(table):
    built = table("{models: [lpm, {model: logit, show: marginal}, {model: logit, show: odds_ratio}]}")
    rows, logit = built.rows(), built.results["logit"]
    ratio = np.exp(next(e.estimate for e in logit.block("coef") if e.term == "black[yes]"))
    assert rows["Black"] == ["0.177***", f"{logit.block('ame')[1].estimate:.3f}***", f"{ratio:.3f}***"]
    assert rows["Black, standard error or confidence interval"][2].startswith("[")
    assert [column[-1] for column in built.table().columns] == ["Coefficient", "Average marginal effect", "Odds ratio"]


def test_the_clinical_style_has_crude_ratios_references_and_events(table):
    rows = table("{models: logit, style: clinical, crude: true}").rows()
    assert rows["No"][:2] == ["189/2,041", "Ref."]
    assert rows["Yes"][:2] == ["96/339", f"{96 / 243 / (189 / 1852):.2f}"]
    assert rows["Yes"][3] == "<0.001"
    assert "Constant" not in rows


@pytest.mark.parametrize(
    ("keys", "label", "cells"),
    [
        ("style: aea", "Black", ["0.708"]),
        ("stars: false", "Black", ["0.708"]),
        ("stars: [0.05]", "Black", ["0.708*"]),
        ("digits: 2", "Black", ["0.71***"]),
        ("statistic: t", "Black, test statistic", ["(8.52)"]),
        ("statistic: [se, p]", "Black, p-value", ["p < 0.001"]),
        ("statistic: ci", "Black, confidence interval", ["[0.545, 0.871]"]),
        ("beside: true", "Black", ["0.708***", "0.083"]),
        ("style: apa", "Black", ["0.71", "0.08", "[0.55, 0.87]", "<.001"]),
        ("labels: {black: Race}", "Race", ["0.708***"]),
        ("rows: {Sample: All}", "Sample", ["All"]),
        ("measures: events", "Events", ["285"]),
    ],
)
def test_options(table, keys, label, cells):
    assert table(f"{{models: probit, {keys}}}").rows()[label] == cells


def test_keep_orders_rows_and_the_notes_name_what_is_hidden(table):
    built = table("{keep: [black, Constant], statistic: none, measures: []}")
    assert list(built.rows()) == ["Black", "Constant"]
    assert "Adjusted for Payments." in built.note()


def test_controls_become_rows_but_their_interactions_with_others_stay(table):
    models = """
        models:
          a: {formula: deny ~ black}
          b: {extends: a, add: hirat}
          c: {extends: b, add: ltv + black:hirat}
    """
    rows = table("{controls: [hirat, ltv]}", models).rows()
    assert rows["Controls"] == ["No", "Some", "Yes"]
    assert "Black × hirat" in rows
    assert not {"hirat", "medium"} & set(rows)


def test_an_each_set_gives_columns_and_panels_stack(table):
    models = """
        models:
          m:
            formula: deny ~ black
            each: {filter: {Single: single == "yes", Other: single == "no"}, family: [lpm, logit]}
    """
    assert [c[1:] for c in table("{models: m}", models).table().columns][1:3] == [("Single", "Logit"), ("Other", "LPM")]
    stacked = table("{panels: {A: [m.Single.lpm, m.Single.logit], B: [m.Other.lpm, m.Other.logit]}}", models).table()
    assert [section[-1].cells[0].text for section in stacked.sections] == ["936", "1,444"]


def test_panels_may_share_a_model(table):
    sections = table("{keep: black, statistic: none, panels: {A: [lpm, logit], B: [lpm, probit]}}").table().sections
    assert [[row.label for row in section[1:]] for section in sections] == [["Black", "Model", "Observations"]] * 2


def test_headings_say_each_thing_once(table):
    alike = "models: {a: {label: Short, formula: deny ~ black}, b: {label: Long, extends: a, add: pirat}}"
    titled = table("{title: T, show: marginal}", alike).table()
    assert (titled.stub, *titled.columns[1]) == ("Outcome: deny", "Logit: Average marginal effect", "(2)", "Long")
    named = (
        "models: {a: {label: LPM, family: lpm, formula: deny ~ black}, b: {label: Logit 2, extends: a, family: logit}}"
    )
    assert table("{}", named).table().columns == (("deny", "(1)", "LPM"), ("deny", "(2)", "Logit 2"))


def test_a_step_is_named_even_under_a_label_of_the_tables_own(table):
    effects = "effects: {e: {type: marginal, variables: pirat, step: 0.1}}"
    assert "Debt (+0.1)" in table("{type: effects, labels: {pirat: Debt}}", more=effects).rows()


def test_omitted_terms_and_clusters_are_explained(table):
    built = table("{}", "models: {m: {formula: deny ~ pirat + twice, se: {type: cluster, by: unemp}}}")
    assert built.rows()["twice"] == ["omitted"]
    assert built.rows()["Clusters"] == ["10"]
    assert "clustered by unemp, in parentheses." in built.note()
    assert "collinear with earlier terms: twice" in built.note()


def test_penalised_coefficients_have_no_stars(table):
    built = table("{}", "models: {m: {formula: deny ~ pirat + hirat + black, penalty: {type: lasso, lambda: 0.02}}}")
    assert built.rows()["hirat"] == ["0"]
    assert "*" not in str(built.rows()) + built.note()


def test_fixed_effects_and_first_stages(table):
    models = """
        models:
          within: {family: lpm, formula: deny ~ pirat, absorb: chist}
          iv: {family: lpm, formula: deny ~ pirat, iv: {endogenous: pirat, instruments: hirat}}
    """
    assert table("{}", models).rows()["Fixed effects: chist"] == ["Yes", "No"]
    first = table("{show: first_stage}", models)
    assert first.table().columns == (("Payments", "First stage"),)
    assert {"hirat", "First-stage F"} <= set(first.rows())


def test_inflated_variances_are_flagged(table):
    built = table("vif", "models: {m: {formula: deny ~ black * pirat, diagnostics: vif}}")
    assert [cells[0].endswith("†") for cells in built.rows().values()] == [True, False, True]


def test_the_sample_counts_dropped_rows_by_cause(build):
    data = pd.DataFrame({"y": [0, 1] * 10, "x": [None] * 3 + list(range(17)), "g": [1] * 18 + [0] * 2})
    rows = build("data: {path: data.csv, filter: g == 1}", "models: {m: {formula: y ~ x}}", data=data).rows("sample")
    counts = {label: cells[0] for label, cells in rows.items() if cells}
    expected = {"Rows in the data": "20", "Outside the data’s filter": "2", "Missing: x": "3", "Rows used": "15"}
    assert counts == expected | {"Events": "8"}


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("{keep: pirate}", "Did you mean `pirat`"),
        ("{models: logt}", "Did you mean `logit`"),
        ("{models: probit, show: odds_ratio}", "log odds ratios only in"),
        ("{show: marginal, crude: true}", "crude estimates"),
        ("{rows: {Sample: [a, b]}}", "2 values, but the table has 3 columns"),
        ("{measures: aicc}", "Did you mean"),
        ("{labels: {blakc: Race}}", "Did you mean `black`"),
        ("{type: summary, stars: 0.1}", "no meaning"),
        ("{exponentiate: true}", "show: odds_ratio"),
        ("{model: logit}", "Write `models`"),
        ("{type: summary, by: black}", "type: balance"),
        ("{type: balance}", "needs `by`"),
        ("{type: summary, variables: nope}", "no column `nope`"),
        ("vif", "diagnostics"),
    ],
)
def test_mistakes_are_told_at_their_line(table, keys, words):
    with pytest.raises(UserError, match=words) as caught:
        table(keys).table()
    assert caught.value.problems[0].text.startswith("tables:")


@pytest.mark.parametrize(
    "model",
    [
        "formula: deny ~ 1",
        "formula: deny ~ 0 + ltv",
        "formula: 'I(pirat > 0.4) ~ poly(hirat, 2) + factor(mhist)'",
        "formula: deny ~ pirat, estimator: conditional, absorb: unemp",
        "formula: deny ~ pirat + black, estimator: firth",
        "formula: deny ~ pirat + hirat, penalty: {type: ridge, lambda: 0.1}",
        "formula: pirat ~ hirat, family: ols, estimator: deming",
        "formula: deny ~ black, family: poisson",
    ],
)
def test_the_default_report_suits_any_model(build, model):
    built = build(MORTGAGES, f"models: {{m: {{{model}}}}}").write()
    has_effects = "~ 1" not in model and "conditional" not in model
    assert list(built.spec.document.tables) == ["sample", "summary", "regression", "ame"][: 3 + has_effects]
    assert built.text("report.html").count("<table") == 3 + has_effects
    assert any(row[1] == "ame" for row in built.csv("results.csv")) == has_effects


def test_labelled_zeros_and_ones_name_their_level_but_a_condition_on_them_does_not(build):
    data = pd.DataFrame({"y": [0, 1, 1, 0, 1, 0, 0, 1, 1], "arm": [0, 0, 0, 1, 1, 1, 1, 1, 0], "a-b": range(9)})
    built = build(
        "data: {path: data.csv, variables: {arm: {label: Arm, labels: {0: Control, 1: Treated}}}}",
        "models: {a: {formula: 'y ~ arm + poly(`a-b`, 2)'}, b: {formula: y ~ I(arm == 0)}}",
        data=data,
    )
    assert {"Arm: Treated (ref. Control)", "a-b (degree 2)", "Arm = Control"} <= set(built.rows("regression"))


def test_a_table_with_nothing_in_it_says_so_in_every_format(build):
    built = build(MORTGAGES, "models: {m: {formula: deny ~ 1, diagnostics: vif}}", "formats: [docx, xlsx, md, txt]")
    assert "There is nothing to show." in built.write().text("tables/vif.txt")
