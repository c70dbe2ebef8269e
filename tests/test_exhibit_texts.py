"""What tables and figures share: live numbers in their words, the names of levels, and labels in LaTeX."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml

import binreg
from binreg.errors import UserError
from binreg.render.report import check_report
from binreg.render.text import authored, plain
from binreg.render.writers.widths import BREAK, with_breaks
from tests.figure_tools import Study, texts

MODELS = {"m": {"formula": "y ~ d + x"}, "part": {"formula": "y ~ x", "filter": "d == 1"}}
TABLE = {"notes": 'Estimates of {{ ref("eq") }}.'}
CURVE = {"type": "curve", "models": "m", "x": "x"}


@pytest.fixture
def study(tmp_path):
    random, n = np.random.default_rng(3), 200
    frame = pd.DataFrame({"d": np.arange(n) % 2, "x": random.normal(size=n), "o": np.arange(n) % 3})
    frame.assign(y=(frame.x + random.logistic(size=n) > 0).astype(int)).to_csv(tmp_path / "d.csv", index=False)

    def made(name="s", **keys):
        spec = {"data": "d.csv", "models": MODELS, "numbers": {"size": 'fit("n", "part")'}, "figures": {}, **keys}
        (tmp_path / f"{name}.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
        return Study(tmp_path / f"{name}.yaml")

    return made


def test_a_figure_takes_live_numbers_also_of_models_that_it_does_not_show(study):
    whole = {"type": "panels", "figures": [CURVE | {"notes": "Of {{size}}."}, CURVE], "title": "Both: {{ size }}"}
    figures = {"f": CURVE | {"title": 'Among {{ fit("n", "m") }}', "alt": "{{ size }} rows"}, "both": whole}
    own = study(figures=figures)
    figure, both = own.figure("f")._drawn, own.figure("both")._drawn
    assert (figure.title, figure.alt, both.title) == ("Among 200", "100 rows", "Both: 100")
    assert "Of 100." in both.note


@pytest.mark.parametrize(
    ("figure", "cause"),
    [
        (CURVE | {"notes": "{{ sise }}"}, "`sise` has no meaning"),
        ({"type": "panels", "figures": [CURVE | {"title": "{{ size }}"}]}, "drawn in the picture"),
    ],
)
def test_mistakes_in_a_figures_live_numbers_are_found_without_data(study, figure, cause):
    with pytest.raises(UserError, match=cause):
        check_report(study(figures={"f": figure}).spec)


def test_a_changed_number_redraws_nothing_and_labels_name_their_report(study, tmp_path):
    prose = '# One {#one}\n\n$$a$$ {#eq}\n\nSee {{ ref("f") }}, {{ ref("t") }} and {{ ref("eq") }}.'
    keys = {"figures": {"f": CURVE | {"title": "Among {{ size }}"}}, "tables": {"t": TABLE}, "report": prose}
    drawings = []
    for model, size in (("part", 100), ("m", 200)):
        study(numbers={"size": f'fit("n", "{model}")'}, **keys)
        binreg.Study(tmp_path / "s.yaml", project=tmp_path).build()
        paper = (tmp_path / "reports/s/report.tex").read_text("utf-8")
        assert rf"\caption{{Among {size}}}\label{{fig:s:f}}" in paper
        drawings.append((tmp_path / "reports/s/figures/f.svg").stat().st_mtime_ns)
    assert drawings[0] == drawings[1]
    assert re.findall(r"\\ref\{(.*?)\}", paper) == ["fig:s:f", "tab:s:t", "part:s:eq"]
    assert "Estimates of Equation~(1)." in paper
    assert study(**keys).table("t")._table.notes[-1] == "Estimates of Equation\u00a0(1)."
    assert r"\label{part:s:eq}" in paper and r"\gdef\csname binreg@fig:f\endcsname{}\label{fig:f}\fi" in paper


@pytest.mark.parametrize(
    "text",
    [
        "$x^{{2}}$",
        r"\(\frac{{a}}{{1-p}}\)",
        "$x^{{size}}$",
        "In {%}",
        "Open ({{)",
        r"${{ \beta }}$",
        "{{se}}",
        "{{ 7*7 }}",
    ],
)
def test_braces_that_open_no_tag_stay_as_typed(study, text):
    own = study(tables={"t": {"title": text, "notes": text + " of {{size}}, {{100*fit('n','m')}}."}})
    table = own.table("t")._table
    assert (table.title, table.notes[-1]) == (authored(text), authored(text) + " of 100, 20,000.")


@pytest.mark.parametrize(
    "figure",
    [CURVE | {"by": "d"}, {"type": "bars", "model": "part", "x": "I"}, {"type": "flow", "model": "part", "by": "I"}],
)
def test_figures_read_0_and_1_as_no_and_yes(study, figure):
    data = {"path": "d.csv", "derive": {"I": "ifelse(x > 0, 1, 0)"}}
    written = [plain(text) for text in texts(study(data=data, figures={"f": figure}).draw("f")[0])]
    assert any(text.endswith("No") for text in written) and any(text.endswith("Yes") for text in written)


def test_digits_bind_t_statistics(study):
    rows = study(tables={"t": {"models": "m", "statistic": "t", "digits": 3}}).table("t")._table.rows
    rows = list(rows)
    assert re.fullmatch(r"\(−?\d+\.\d{3}\)", plain(rows[1].cells[0].text))


def test_levels_that_share_a_label_keep_their_rows_in_a_confusion_table(study):
    data = {"path": "d.csv", "variables": {"o": {"labels": {0: "Low", 1: "Low", 2: "High"}}}}
    keys = {"models": {"m": {"formula": "o ~ x", "family": "multinomial"}}, "numbers": {}}
    table = study(data=data, tables={"t": {"type": "confusion"}}, **keys).table("t")._table
    assert [sum(cell.value for cell in row.cells[:3]) for row in table.rows] == [67, 67, 66, 200]


@pytest.mark.parametrize(("key", "other"), [("event", "logit"), ("reference", "multinomial")])
def test_an_ordered_outcome_refuses_keys_that_nothing_uses(study, key, other):
    keys = {"data": {"path": "d.csv", "variables": {"o": {key: 2}}}, "numbers": {}}
    models = {"m": {"formula": "o ~ x", "family": "ordered_logit"}}
    with pytest.raises(UserError, match=f"Remove `{key}`"):
        study(models=models, **keys)
    assert len(study(models=models | {"other": {"formula": "o ~ x", "family": other}}, **keys).spec.models) == 2


def test_long_words_stay_whole_and_long_names_may_break():
    assert BREAK not in with_breaks("Eintrittswahrscheinlichkeiten (95\u00a0%-Konfidenzintervalle).")
    assert BREAK in with_breaks("householdIncomeBeforeTaxes2019")


def test_a_blinded_report_keeps_no_guarded_text(study, tmp_path):
    guarded = "{% if not blinded %}Data by Quill{% endif %}"
    keys = {"submission": {"blinded": True}, "figures": {"f": CURVE | {"notes": guarded}}}
    cited = "After @a{% if not blinded %} and @q{% endif %}."
    keys |= {"tables": {"t": {"notes": cited}}, "bibliography": "r.bib"}
    (tmp_path / "r.bib").write_text("@book{q, author={Quill}, year=2001}\n@book{a, author={Adams}, year=2000}")
    study(subtitle="Of {{ size }} " + guarded, date=guarded, **keys).build()
    for name in ("report.html", "report.tex"):
        text = (tmp_path / "reports/s" / name).read_text("utf-8")
        assert "Of 100" in text and "Adams" in text and "Quill" not in text
    assert not any(b"Quill" in path.read_bytes() for path in (tmp_path / "reports/s/figures").iterdir())
    with pytest.raises(UserError, match="`title` takes no"):
        check_report(study(title="Loans " + guarded).spec)
