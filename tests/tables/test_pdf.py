"""report.pdf as Typst sets it, read back with poppler."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import matplotlib
import pytest
import typst

from binreg import bundled, limits
from binreg.catalogue import Catalogue
from binreg.errors import UserError
from binreg.render import document as tree
from binreg.render import maths
from binreg.render.pdf import refuse_own_tex_template, uses_latex
from binreg.render.table import Cell, Row, Table, number_cell
from binreg.render.writers import writer_for
from binreg.render.writers.typst import typesetter
from binreg.spec.report import Presentation

FILLER = tree.Paragraph(("Prose that fills the page, line after line. " * 12,))
FRAME = (bundled.TEMPLATES / "report.typ").read_text(encoding="utf-8")


def report_of(*body, **front):
    exhibits = tuple(element for element in body if isinstance(element, Table | tree.DrawnFigure))
    empty = {"subtitle": "", "authors": (), "date": "", "abstract": (), "footnotes": (), "provenance": ()}
    return tree.Report(name="Name", title="Title", body=body, exhibits=exhibits, named_numbers={}, **empty | front)


def table_of(rows, number=1, columns=2):
    lines = []
    for row in range(rows):
        lines.append(Row(f"t{number}row{row}", (number_cell("−12.345"),) * columns))
        lines.append(Row("", (number_cell(f"(0.{row:03})"),) * columns, kind="under"))
    headings = tuple(("Spanner", f"Head{column}") for column in range(columns))
    return Table(f"Caption{number}", headings, (tuple(lines),), ("Last words.",), name=f"t{number}", number=number)


def naming(*numbers):
    return tree.Paragraph(tuple(tree.CrossReference("table", f"t{number}", str(number)) for number in numbers))


def heading(text):
    return tree.Heading((text,), 1, text)


def pdf_of(report, templates=None, engine=None):
    return writer_for("pdf", Presentation(pdf_engine=engine), templates).report(report)


@pytest.fixture
def read(program, tmp_path):
    def read(content, *options, tool="pdftotext"):
        (tmp_path / "read.pdf").write_bytes(content)
        command = [program(tool), *options, tmp_path / "read.pdf", *["-"] * (tool == "pdftotext")]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout

    return read


@pytest.fixture
def pages(read):
    return lambda *body, engine=None: read(pdf_of(report_of(*body), engine=engine), "-layout").split("\f")[:-1]


def page_of(pages, text):
    return next(number for number, page in enumerate(pages) if text in page)


def test_it_needs_no_program_and_is_the_same_each_time(monkeypatch):
    monkeypatch.setenv("PATH", "")
    first = pdf_of(report_of(FILLER, table_of(3)))
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert first.startswith(b"%PDF") and first == pdf_of(report_of(FILLER, table_of(3)))
    assert b"CreationDate" not in first


def test_it_is_tagged_and_its_figures_are_described(read):
    drawing = typst.compile(b"#set page(width: 4in, height: 2in); Axis words")
    figure = tree.DrawnFigure("f", "A figure", "A line that rises", (), 4, 2, lambda _: drawing)
    content = pdf_of(report_of(heading("Results"), table_of(2), figure, authors=("Ana Müller",)))
    facts, tags = read(content, tool="pdfinfo"), read(content, "-struct", tool="pdfinfo").split()
    assert re.search("Title: +Name\nAuthor: +Ana Müller", facts) and re.search("Tagged: +yes", facts)
    assert {"H1", "Table", "TH", "TD", "Caption", "Figure"} <= {tag.rstrip(":") for tag in tags}
    assert re.search(rb"/Lang ?\(en\)", content) and b"A line that rises" in content
    assert "Axis words" in read(content)


def test_text_is_never_code(read):
    draw = random.Random(15)
    pieces = [*"\"\\#$[]{}()*_`<>@=/;~'", "\\u{41}", "#panic()", '")', "//", "/*", "--", "a"]
    texts = ["Q" + "".join(draw.choices(pieces, k=4)) + "Q" for _ in range(40)]
    table = Table(texts[0], ((texts[1],),), ((Row(texts[2], (Cell(texts[3]),)),),), (texts[4],), name='")#')
    inlines = (tree.Code(texts[5]), " ", tree.Link((texts[6],), 'https://example.org/")'), tree.FootnoteMark(1))
    body = [tree.Heading((texts[7],), 1, '")'), table, tree.Paragraph(inlines), tree.CodeListing(texts[8])]
    body += [tree.Callout((), "note", texts[9]), *(tree.Paragraph((text,)) for text in texts[12:])]
    report = report_of(*body, authors=(texts[10],), footnotes=((tree.Paragraph((texts[11],)),),))
    printed = "".join(read(pdf_of(report), "-raw").split())
    assert [text for text in texts if text not in printed] == []


def test_all_the_maths_that_is_allowed_is_set(read):
    formulas = [f"a \\{name} b" for name in maths._PLAIN_COMMANDS]
    formulas += [f"\\{name}{'{x}' * count}_1^2" for name, count in maths._ARGUMENTS.items()]
    formulas += [f"\\left{sign} x \\right{sign} \\Bigl{sign}" for sign in maths._DELIMITERS]
    formulas += [f"\\begin{{{name}}} a & b \\\\ & d \\\\ \\end{{{name}}}" for name in maths._ENVIRONMENTS]
    formulas += ["", "^2", "f''^2_i", r"\sqrt[n]{[x]}", r'"#$\text{"\#}', r"x^12", r"\beta\le\log 1{,}5"]
    printed = read(pdf_of(report_of(*(tree.Paragraph((tree.Maths(formula),)) for formula in formulas))), "-raw")
    assert "𝛽≤log1,5" in "".join(printed.split())
    assert not re.search("frac|math|begin|left|quad|dots|angle|ert|style", printed)


def test_decimal_points_line_up(read):
    rows = tuple(Row("Row", (number_cell(text),)) for text in ("1,234.5", "0.125", "−12.75"))
    words = read(pdf_of(report_of(Table("T", (("H",),), (rows,)))), "-bbox")
    ends = {text: float(end) for end, text in re.findall(r'xMax="([\d.]+)"[^>]*>([^<]+)<', words)}
    digit = ends["−12.75"] - ends["1,234.5"]
    assert 4 < digit < 5.5 and ends["0.125"] - ends["−12.75"] == pytest.approx(digit, abs=0.05)


def test_cells_span_columns_in_a_table_without_headings(read):
    rows = (Row("Both", (Cell("left"), Cell("right"))), Row("Count", (Cell("1,234", span=2), Cell("1,234"))))
    words = read(pdf_of(report_of(Table("T", ((), ()), (rows,)))), "-bbox")
    starts = {text: float(start) for start, text in re.findall(r'xMin="([\d.]+)"[^>]*>([^<]+)<', words)}
    assert words.count(">1,234<") == 1 and starts["left"] + 10 < starts["1,234"] < starts["right"] - 10


@pytest.mark.parametrize("font", ["Libertinus Serif", "DejaVu Sans Mono"])
def test_crowded_numbers_stay_whole(tmp_path, read, font):
    (tmp_path / "report.typ").write_text(f'#set text(font: "{font}")\n#body')
    cells = (number_cell("−0.000047***"), Cell("[0.9994, 1.0000]", "pair")) * 3
    table = Table("T", tuple((f"H{column}",) for column in range(6)), ((Row("Row", cells),),))
    printed = read(pdf_of(report_of(table), tmp_path), "-raw")
    assert len(re.findall(r"−0\.000047\*\*\*\s\[0\.9994,\s1\.0000\]", printed)) == 3


def test_a_long_table_repeats_its_header_and_keeps_errors_with_their_estimates(pages):
    found = pages(table_of(70))
    assert len(found) == 3 and all("Spanner" in page and "Head1" in page for page in found)
    assert ["(continued)" in page for page in found] == [False, True, True]
    assert ["next page" in page for page in found] == [True, True, False]
    assert all(page_of(found, f"t1row{row} ") == page_of(found, f"(0.{row:03})") for row in range(70))


@pytest.mark.parametrize("columns", [13, 30])
def test_a_wide_table_stays_on_the_paper(read, columns):
    words = read(pdf_of(report_of(table_of(3, columns=columns))), "-bbox")
    assert len(re.findall(r">Head\d+<", words)) == columns
    assert all(68 < float(x) < 528 for x in re.findall(r'xM(?:in|ax)="([-\d.]+)"', words))


@pytest.mark.parametrize("engine", ["typst", "latex"])
def test_prose_fills_the_page_and_no_table_drifts_into_the_references(pages, program, engine):
    if engine == "latex":
        program("pdflatex")
    tables = [table_of(16, number) for number in (1, 2, 3, 4)]
    more = tree.Paragraph(("Afterwards.",))
    body = [*[FILLER] * 5, naming(1, 2, 3, 4), *tables, more, heading("References"), FILLER]
    found = pages(*body, engine=engine)
    assert page_of(found, "Afterwards") == 0
    assert [page_of(found, f"Caption{number}") for number in (1, 2, 3, 4)] == [1, 2, 3, 4]
    assert "".join(found).index("Caption4") < "".join(found).index("References")


@pytest.mark.parametrize("engine", ["typst", "latex"])
def test_a_table_that_is_never_named_stays_in_its_section(pages, program, engine):
    if engine == "latex":
        program("pdflatex")
    text = "".join(pages(*[FILLER] * 5, table_of(16), heading("Effects"), FILLER, engine=engine))
    assert text.index("Last words") < text.index("Effects")


def test_a_table_breaks_rather_than_leave_half_a_page_blank(pages):
    found = pages(*[FILLER] * 3, heading("Models"), table_of(22))
    assert page_of(found, "Caption1") == 0 and page_of(found, "Last words") == 1


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_tables_is_printed_whole_in_order_and_inside_the_margins(read, seed):
    draw = random.Random(seed)
    tables = [table_of(draw.randint(1, 34), number, draw.choice([1, 4, 13])) for number in range(1, 7)]
    body = [naming(1, 2, 3, 4)]
    for table in tables:
        body += [*draw.choice([[], [FILLER], [FILLER] * 3, [heading(f"Part {table.number}")]]), table]
    words = re.findall(r'yMax="([\d.]+)">(t\drow\d+|words\.)<', read(pdf_of(report_of(*body)), "-bbox"))
    labels = [row.label for table in tables for row in table.rows if row.label]
    assert {word for _, word in words} == {*labels, "words."} and max(float(y) for y, _ in words) < 772
    assert list(dict.fromkeys(word[1] for _, word in words if word != "words.")) == list("123456")


def test_an_equation_stays_on_the_page_of_its_lead_in(read):
    pairs = [(tree.Paragraph((f"Lead{number} is",)), tree.Equation(f"x = {number}")) for number in range(60)]
    pages = read(pdf_of(report_of(FILLER, *(element for pair in pairs for element in pair)))).split("\f")
    assert len(pages) > 3 and all(page.count("Lead") == page.count("=") for page in pages)


def test_its_language_is_the_reports(read):
    with Catalogue("fr").in_use():
        content = pdf_of(report_of(FILLER, provenance=(("Données", "a.csv"),)))
    assert re.search(rb"/Lang ?\(fr\)", content) and re.search(r"Données\s: a", read(content))


def test_a_long_word_breaks_only_with_a_hyphen(read):
    with Catalogue("de").in_use():
        content = pdf_of(report_of(tree.Paragraph(("a_b 95\u00a0%-Eintrittswahrscheinlichkeiten " * 30,))))
    lines = read(content, "-raw").strip().splitlines()[1:-1]
    assert len(lines) > 5 and all(line.endswith(("a_b", "keiten", "-", "\u00ad")) for line in lines)


MANUSCRIPT = """
data: HMDA
authors: [{name: Ana Müller, affiliations: Bern}]
keywords: [lending]
number_sections: true
formats: pdf
models: {m: {formula: deny ~ pirat}}
tables: {main: {title: Estimates}, more: {title: Checks}}
report: |
  ## Model {#model}

  $$p = F(x)$$ {#link}

  See {{ ref("link") }} in {{ ref("model") }}, {{ ref("main") }}, {{ ref("more") }} and [nowhere](#none).

  {{ table("main") }}

  ## Robustness {.appendix}

  {{ table("more") }}
"""


def test_a_manuscript_has_its_numbers_and_front_matter(build, read):
    content = (build(MANUSCRIPT).write().folder / "report.pdf").read_bytes()
    printed = " ".join(read(content, "-layout").split())
    expected = ["Ana Müller", "Bern", "Keywords: lending", "1 Model", "(1) See Equation (1) in Section 1"]
    expected += ["Appendix A. Robustness", "Table A1. Checks"]
    assert [words for words in expected if words not in printed] == []
    assert content.count(b"/Subtype/Link") + content.count(b"/Subtype /Link") == 4


def test_a_submission_is_blind_spaced_and_numbered_with_its_tables_at_the_end(build, read):
    content = (build(MANUSCRIPT + "submission: true").write().folder / "report.pdf").read_bytes()
    found = read(content, "-layout").split("\f")[:-1]
    assert not re.search("Müller|Bern", "".join(found) + read(content, "-meta", tool="pdfinfo"))
    assert re.search(r"^ *3 +See Equation", found[0], re.MULTILINE) and "about here" in found[0]
    assert found[1].strip().startswith("Table 1. Estimates") and len(found) == 3


def test_cited_works_hang_and_are_linked(read):
    work = tree.CitedWork(FILLER.content, anchor="work", label="1.")
    content = pdf_of(report_of(tree.Paragraph((tree.Link(("[1]",), "#work"),)), heading("References"), work))
    assert re.search(r"\n1\. +Prose.*\n +\w", read(content, "-layout")) and b"/Link" in content


def test_a_character_that_no_font_has_is_an_error():
    with pytest.raises(UserError, match="No font on this machine has `\U00011ee0`,"):
        pdf_of(report_of(tree.Paragraph(("Ελληνικά, русский and \U00011ee0",))))


def test_a_projects_fonts_supply_other_scripts(tmp_path, read):
    (tmp_path / "fonts").mkdir()
    shutil.copy(Path(matplotlib.get_data_path(), "fonts/ttf/DejaVuSans.ttf"), tmp_path / "fonts")
    assert typesetter.lacking("éⴰ", typst.Fonts(include_system_fonts=False)) == "ⴰ"
    content = pdf_of(report_of(tree.Paragraph(("ⴰ",))), tmp_path)
    assert "ⴰ" in read(content) and "DejaVuSans" in read(content, tool="pdffonts")


def test_a_project_can_have_its_own_frame_and_logo(tmp_path, read):
    (tmp_path / "logo.pdf").write_bytes(typst.compile(b"#set page(width: auto, height: auto); Institute"))
    (tmp_path / "report.typ").write_text('#set page("a5")\n#image("logo.pdf")\nWorking paper: #title\n#body')
    printed = read(pdf_of(report_of(table_of(2, columns=6)), tmp_path))
    assert all(words in printed for words in ("Institute", "Working paper: Title", "Head5"))


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ('#import "other.typ"', "the word `import`"),
        ('#eval("1")', "the word `eval`"),
        ("#dictionary(std)", "the word `std`"),
        ('#read("../secret.txt")', "root"),
        ('#read("secret.txt")', "not found"),
        ("#titel", "unknown variable: titel"),
        ('#set text(font: "No Such Font"); a', "unknown font family"),
    ],
)
def test_a_mistake_in_a_frame_is_refused_at_its_line(tmp_path, code, said):
    (tmp_path / "secret.txt").write_text("secret")
    (tmp_path / "report.typ").write_text(f"#body\n{code}")
    with pytest.raises(UserError, match=said) as caught:
        pdf_of(report_of(), tmp_path)
    problem = caught.value.problems[0]
    assert (problem.file, problem.line) == (str(tmp_path / "report.typ"), 2)


def test_a_frame_that_takes_too_long_is_stopped(tmp_path, monkeypatch):
    (tmp_path / "report.typ").write_text("#for a in range(99999) { for b in range(99999) {} }")
    monkeypatch.setattr(limits, "TYPST_SECONDS", 0.5)
    with pytest.raises(UserError, match=r"more than 0\.5 seconds"):
        pdf_of(report_of(), tmp_path)


def test_a_projects_own_latex_frame_is_never_ignored_unasked(tmp_path):
    shutil.copytree(bundled.TEMPLATES, tmp_path, dirs_exist_ok=True)
    assert not uses_latex(Presentation(), tmp_path)
    (tmp_path / "report.tex").write_text("Our own")
    assert uses_latex(Presentation(), tmp_path)
    with pytest.raises(UserError, match="program for TeX"):
        refuse_own_tex_template(Presentation(), tmp_path)
    refuse_own_tex_template(Presentation(pdf_engine="typst"), tmp_path)
    (tmp_path / "report.typ").write_text(FRAME + "Our own")
    assert not uses_latex(Presentation(), tmp_path) and uses_latex(Presentation(pdf_engine="latex"), tmp_path)
