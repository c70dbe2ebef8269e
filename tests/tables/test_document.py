"""The document tree, the registry of its writers, and the templates that they fill."""

import io
import re
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import openpyxl
import pytest

from binreg import bundled
from binreg.catalogue import Catalogue
from binreg.errors import UserError
from binreg.formats import FORMATS, FileFormat
from binreg.render import document as tree
from binreg.render.report import build_report, check_report, index_page
from binreg.render.writers import exhibit_file, writer_for
from binreg.render.writers.base import Writer
from binreg.spec.report import Author, Format, Presentation

RELEASED_TEMPLATES = Path(__file__).parent / "templates_0_1"
SPEC = """
    data: HMDA
    models: {m: deny ~ pirat}
    tables: {t: {models: m}}
    formats: [md, txt, docx, xlsx]
    report: One line.
"""
FIGURE = tree.DrawnFigure("f", "A & B", "A curve", ("50% more.",), 2, 1, lambda extension: extension.encode())


@pytest.fixture(scope="module")
def analysed(build):
    return build(SPEC)


@pytest.fixture
def changed(analysed, tmp_path):
    def run(**keys):
        document = analysed.spec.document.model_copy(update=keys)
        return replace(analysed, spec=replace(analysed.spec, document=document), folder=tmp_path / "out")

    return run


def tree_of(built):
    return build_report(built.spec, results=built.results, tables={}, figures={}, file_labels={})


def test_prose_becomes_nodes_that_hold_no_markup(changed):
    prose = (
        '## A *b*\n{{ "<i>\\\\" }}[^n] {{ ref("t") }} $x^{{ 2 }}$\n\n- `c`\n\n> [!TIP]\n\n{{ table("t") }}\n\n[^n]: D'
    )
    report = tree_of(changed(report=prose, abstract="E^[F]"))
    reference = tree.CrossReference("table", "t", "1")
    assert report.body == (
        tree.Heading(("A ", tree.Emphasis(("b",))), 1, "a-b"),
        tree.Paragraph(("<i>\\", tree.FootnoteMark(2), " ", reference, " ", tree.Maths("x^2"))),
        tree.ItemList(((tree.Paragraph((tree.Code("c"),), is_tight=True),),)),
        tree.Callout((), "tip", "Tip"),
        changed().table(),
    )
    assert report.footnotes == ((tree.Paragraph(("F",)),), (tree.Paragraph(("D",)),))


def test_emphasis_may_run_from_a_callouts_title_into_its_text(changed):
    callout = tree_of(changed(report="> [!NOTE] A *b\n> c* d")).body[0]
    assert callout == tree.Callout((tree.Paragraph((tree.Emphasis(("c",)), " d")),), "note", "A b")


def test_a_heading_in_a_footnote_and_a_value_in_a_links_title_are_set(changed):
    built = changed(report='## A\n[b](https://example.org "n = {{ 5 }}")[^n]\n\n[^n]: # C').write()
    assert 'title="n = 5"' in built.text("report.html")
    assert r"\section{A}" in built.text("report.tex")


@pytest.mark.parametrize("prose", ["*" * 3000 + "a" + "*" * 3000, "> " * 3000 + "a"], ids=["emphasis", "quotations"])
def test_prose_that_is_nested_too_deeply_is_refused(changed, prose):
    with pytest.raises(UserError, match="nested more than"):
        check_report(changed(report=prose).spec)


def test_a_report_can_go_without_a_title(changed):
    built = changed(title="").write()
    assert "<h1" not in built.text("report.html")
    assert "<title>An analysis of “deny”</title>" in built.text("report.html")
    assert r"\LARGE" not in built.text("report.tex")


def test_each_format_of_a_spec_has_a_writer():
    assert list(get_args(Format)) == list(FORMATS)
    assert all(isinstance(writer_for(extension, Presentation()), Writer) for extension in FORMATS)


def test_no_writer_reads_markdown_or_results():
    for path in (bundled.PACKAGE / "render" / "writers").glob("*.py"):
        assert not re.search(r"markdown_it|render\.prose|binreg\.results", path.read_text(encoding="utf-8")), path.name


def test_a_new_format_is_a_module_and_an_entry(changed, monkeypatch):
    class OutlineWriter(Writer):
        def report(self, report):
            return "/".join(tree.text_of(e.content) for e in report.body if isinstance(e, tree.Heading)).encode()

    monkeypatch.setitem(sys.modules, "binreg.render.writers.outline", SimpleNamespace(OutlineWriter=OutlineWriter))
    monkeypatch.setitem(FORMATS, "toc", FileFormat("Outline", "outline:OutlineWriter"))
    built = changed(report="# A\n# *B*", formats=("toc",)).write()
    assert built.text("report.toc") == "A/B/Tables"
    assert not (built.folder / "tables" / "t.toc").exists()
    assert '<a href="out/report.toc">Outline</a>' in index_page(built.folder.parent, [("out", "A")])


def test_one_table_needs_no_folder(changed):
    built = changed().write()
    for extension in ("html", "tex", "csv", "md", "txt", "docx", "xlsx"):
        assert exhibit_file(built.table(), extension) == (built.folder / "tables" / f"t.{extension}").read_bytes()
    with pytest.raises(UserError, match="table cannot be written as `png`"):
        exhibit_file(built.table(), "png")
    with pytest.raises(UserError, match="Did you mean `docx`"):
        exhibit_file(built.table(), "doc")


def test_one_figure_needs_no_folder():
    assert [exhibit_file(FIGURE, extension) for extension in ("svg", "pdf", "png")] == [b"svg", b"pdf", b"png"]
    page, paper = (exhibit_file(FIGURE, extension).decode() for extension in ("html", "tex"))
    assert "<b>Figure 1.</b> A &amp; B" in page
    assert "base64,c3Zn" in page
    assert r"\caption{A \& B}\label{fig:f}" in paper
    assert r"\textit{Notes:} 50\% more." in paper


def test_a_rewording_reaches_every_format_as_text(changed):
    own = {"exhibits.table": "{number}/<tab> 100%", "exhibits.notes": "R&D:", "report.provenance": '"<b>" \\input'}
    with Catalogue(reworded=own).in_use():
        built = changed(report='{{ ref("t") }}').write()
    page, paper = built.text("report.html"), built.text("report.tex")
    assert all(part in page for part in ("<b>1/&lt;tab&gt; 100%.</b>", "<i>R&amp;D:</i>", "&#34;&lt;b&gt;&#34;"))
    assert r"\ref{tab:spec:t}/\textless{}tab\textgreater{}~100\%" in paper
    assert r"\textit{R\&D:}" in paper
    assert r"\input" not in paper
    assert "R&D: " in built.text("tables/t.txt")
    assert openpyxl.load_workbook(io.BytesIO((built.folder / "tables" / "t.xlsx").read_bytes())).sheetnames == [
        "1<tab> 100%"
    ]


def test_the_first_releases_templates_are_given_all_that_they_show(changed):
    front = {
        "title": "Tt Жи 漢",
        "subtitle": "Sub",
        "authors": (Author(name="Au"), Author(name="Th")),
        "date": "Dd",
        "paper": "letter",
    }
    built = changed(**front, abstract="Abs", report="# One\nText[^n]\n# Two\n\n[^n]: Foot").write(RELEASED_TEMPLATES)
    page, paper = built.text("report.html"), built.text("report.tex")
    in_page = [
        *("<title>Tt Жи 漢</title>", "<h1>Tt Жи 漢</h1>", ">Sub</p>", "<span>Au</span> <span>Th</span>", ">Dd</span>"),
        *("<p>Abs</p>", '<li class="level-2"><a href="#two">Two</a>', '<li id="footnote-1"><p>Foot</p>'),
        *('<h2 id="one">One</h2>', "<dt>Seed</dt><dd>1</dd>", "@font-face"),
    ]
    in_paper = [
        *("letterpaper", r"\LARGE Tt \otherscript{Жи}", r"\large Sub", r"Au\qquad{}Th", r"\smallskip Dd"),
        *(r"\noindent Abs", r"Text\footnote[1]{Foot}", r"\textit{Seed:} 1", r"{0416}{\spelt", "Noto Serif CJK"),
    ]
    assert [part for part in in_page if part not in page] + [part for part in in_paper if part not in paper] == []
    assert '<main>\n<figure class="table' in built.text("tables/t.html")
    assert 'href="out/report.tex">LaTeX' in index_page(built.folder.parent, [("out", "A")], RELEASED_TEMPLATES)
