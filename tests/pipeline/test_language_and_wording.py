"""`language` and `wording` reach all that people read, and nothing that programs do."""

import re
import shutil
import subprocess
import sys
import zipfile

import openpyxl
import pandas as pd
import pytest
import yaml
from matplotlib.text import Text

import binreg
from binreg.catalogue import all_entries
from binreg.cli import main
from binreg.pipeline.files import files_in

FIGURE = "figures: {curve: {type: curve, models: small, x: x}}"


def read(project, name):
    return (project.report / name).read_text(encoding="utf-8")


def configure(project, text):
    (project.root / "config").mkdir(exist_ok=True)
    (project.root / "config" / "config.yaml").write_text(text, encoding="utf-8")


def test_a_new_language_refits_nothing_and_changes_no_file_for_programs(project):
    def for_programs():
        files = {name: path for name, path in files_in(project.report).items() if name.endswith(".csv")}
        return {name: path.read_bytes() for name, path in (files | files_in(project.history)).items()}

    project.edit("figures: {}", f"{FIGURE}\nfitted: small")
    project.edit("{type: regression}", "{type: regression}\n  clinical: {style: clinical, models: small}")
    project.build()
    before, drawing = for_programs(), read(project, "figures/curve.svg")
    project.add("language: de\nwording: {measures.of_n: Fallzahl}\n")
    assert {rule for rule, _ in project.build().steps} == {"draw", "render", "publish"}
    assert for_programs() == before
    assert len(before) == 5
    assert read(project, "figures/curve.svg") != drawing
    assert ">Fallzahl<" in read(project, "tables/main.html")
    assert "Was sich geändert hat" in read(project, "changes.html")
    for page in ("report.html", "tables/main.html", "changes.html", "../index.html"):
        assert '<html lang="de">' in read(project, page)


def test_every_format_is_in_the_language_and_the_author_s_text_is_untouched(project):
    prose = 'Typed 1,234.5 and "quoted". $b = {{ coef("(Intercept)", "small") }}$ {{ sentence("ame", "large", "x") }}'
    project.edit("The first sentence.", prose + ' {{ "%s: %.2f%% of 1.5" | format("v1.2", 0.5) }}')
    project.edit("  derive:", "  variables: {g: {labels: {b: 'Dose 2.5, or 1,000'}}}\n  derive:")
    project.add("language: fr\ndate: 2027-03-04\nformats: [docx, xlsx, md]\n")
    project.build()
    rows = pd.read_csv(project.report / "results.csv").set_index(["model", "block", "term"]).sort_index()
    slope, constant = (rows.loc[("small", "coef", term)].estimate.item() for term in ("x", "(Intercept)"))
    printed = f"{slope:.3f}".replace(".", ",")
    page, word = read(project, "report.html"), zipfile.ZipFile(project.report / "report.docx")
    for text in (page, word.read("word/document.xml").decode(), read(project, "tables/main.md")):
        assert printed in text
        assert "Dose 2.5, or 1,000" in text
        assert "Erreurs types robustes" in text
    assert "4 mars 2027" in page
    assert "v1.2: 0,50% of 1.5" in page
    assert "Typed 1,234.5 and «\u00a0quoted\u00a0»." in page
    assert re.search(r"est supérieure de \d+,\d points de pourcentage", page)
    assert f"<mtext>{-constant:.3f}</mtext>".replace(".", ",") in page
    assert 'w:val="fr' in word.read("word/styles.xml").decode()
    assert r"\renewcommand{\tablename}{Tableau}" in read(project, "report.tex")
    cells = [cell for row in openpyxl.load_workbook(project.report / "tables" / "main.xlsx").active for cell in row]
    assert "#,##0.000" in next(cell.number_format for cell in cells if cell.value == pytest.approx(slope))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
@pytest.mark.parametrize("language", ["es", "fr"])
def test_the_latex_compiles(project, language):
    project.edit("The first sentence.", '$b = {{ coef("x", "small") }} {{ 0.5 | percent }}$ "Quoted".')
    project.add(f"language: {language}\nformats: pdf\npdf_engine: latex\n")
    project.build()
    assert (project.report / "report.pdf").read_bytes().startswith(b"%PDF")


def test_a_study_and_a_fit_show_what_a_build_writes(project, tmp_path):
    project.edit("figures: {}", FIGURE)
    project.add("language: pt\n")
    project.build()
    study = binreg.Study(project.spec, project=project.root)
    for extension in ("html", "tex", "csv"):
        saved = study.table("main").save(tmp_path / f"main.{extension}")
        assert saved.read_bytes() == (project.report / "tables" / saved.name).read_bytes()
    assert "Figura" in study.figure("curve")._repr_html_()
    assert "0,4" in {text.get_text() for text in study.figure("curve").matplotlib().findobj(Text)}
    fit = binreg.fit(pd.read_csv(project.data), "y ~ x")
    assert "Observaciones" in repr(fit.table(language="es"))
    assert "Observations" in repr(fit.table())


def test_a_spec_s_wording_goes_over_the_config_s_and_stays_text(project):
    configure(project, "wording:\n  measures.of_n: Rows\n  labels.constant: Base\n  de.labels.constant: Basis\n")
    project.add("wording: {measures.of_n: '<b>N</b> & \\input $x$ <i>rows</i>', exhibits.table: 'Tab. {number}'}\n")
    project.build()
    assert "&lt;b&gt;N&lt;/b&gt; &amp; \\input $x$ <i>rows</i>" in read(project, "report.html")
    assert r"\& \textbackslash{}input \$x\$ \textit{rows}" in read(project, "tables/main.tex")
    assert r"\renewcommand{\tablename}{Tab.}" in read(project, "report.tex")
    assert ">Base<" in read(project, "report.html")
    configure(project, "language: de\nwording: {de.labels.constant: Basis, labels.constant: B, report.reports: Alle}")
    project.build()
    assert ">Basis<" in read(project, "report.html")
    assert "<h1>Alle</h1>" in read(project, "../index.html")


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("exhibits.note: x", "Did you mean `exhibits.notes`?"),
        ("es.exhibit.notes: x", "Did you mean `exhibits.notes`?"),
        ("errors.clustered: By {cluster}", "Did you mean `clusters`?"),
        ("errors.clustered: By {clusters.__class__}", "has no placeholder `{clusters.__class__}`"),
        ("errors.clustered: '{{ 7 * 7 }}'", "has no placeholder"),
        ("errors.clustered: [a, b]", "takes one text"),
        ("errors.clusters: {one: a}", "`one` and `other`"),
        ("errors.clusters: {one: a, other: '{n}'}", "The placeholders are `count` and `variable`."),
    ],
)
def test_a_mistake_in_a_wording_is_named_with_its_line(project, line, said):
    configure(project, f"wording:\n  labels.constant: Base\n  {line}\n")
    outcome = project.run("build")
    assert outcome.status == 2
    assert "config.yaml:3:" in outcome.err
    assert said in outcome.err


def test_the_listed_messages_can_be_pasted_as_they_are(project, capsys):
    assert main(["messages", "--language", "fr"]) == 0
    listing = capsys.readouterr().out
    assert yaml.safe_load(listing)["wording"].keys() == all_entries().keys()
    project.add(listing)
    project.build()
    assert "Erreurs types" in read(project, "report.html")
    assert main(["messages", "Classical", "standard"]) == 0
    assert '  errors.classical: "Classical standard errors."' in capsys.readouterr().out.splitlines()
    assert main(["messages", "no such words"]) == 2


def test_english_does_not_load_babel(project):
    code = (
        "import sys, binreg; print(binreg.Study('specs/study.yaml').table('main')); assert 'babel' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], cwd=project.root, check=True, capture_output=True)
