"""report.docx, and the house style that a template lends it."""

import io
import re
import subprocess
import zipfile
from itertools import pairwise, takewhile

import docx
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE as RELATION
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from docx.shared import Inches, Pt
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from openxml_audit import OpenXmlValidator
from PIL import Image

import binreg
from binreg import bundled, limits
from binreg.errors import UserError
from binreg.render.report import check_report
from binreg.render.table import Cell, Row, Table, number_cell
from binreg.render.writers import exhibit_file
from binreg.render.writers.word.markup import NAMESPACES, root, runs
from binreg.render.writers.word.maths import equation
from binreg.spec.load import load_spec

SMALL = f"""
data: {bundled.SPECS / "data" / "hmda.csv"}
formats: [docx]
models:
  m: {{formula: deny ~ pirat + afam, each: {{family: [logit, probit, lpm, cloglog]}}}}
"""
WHOLE = r"""
title: Loans <w:b/> & race
authors: [Ann, Bo]
paper: letter
abstract: In *short*.
tables:
  t: {models: m.logit}
  wide: {beside: true, statistic: [se, p]}
figures:
  f: {type: roc, models: m.logit, alt: A "curve" <rises>}
report: |
  # Start
  See {{ ref("wide") }} and {{ ref("f") }},[^a] `a<b` and [a page](https://example.org/?a=1&b=2).[^a]
  So $$\hat\beta = \sum_i \frac{x_i}{\sqrt{n}}$$ holds, as [above](#start).

  3. third
     - inside
  4. fourth

  > [!NOTE]
  > Mind.

  ```
  x <- 1
  ```

  | a | b |
  |---|--:|
  | 1 | 2 |

  {{ equation("m.logit") }}

  {{ table("t") }}

  # Sideways

  {{ table("wide") }}

  {{ figure("f") }}

  [^a]: A [note](https://example.org/note).
"""


def built(folder, text):
    (folder / "spec.yaml").write_text(text, encoding="utf-8")
    return binreg.Study(folder / "spec.yaml", project=folder).build() / "report.docx"


def find(file, path, part="word/document.xml"):
    with zipfile.ZipFile(file) as archive:
        return etree.fromstring(archive.read(part)).xpath(path, namespaces=NAMESPACES)


def words(element):
    return "".join(element.xpath(".//w:t/text()", namespaces=NAMESPACES)).replace("\xa0", " ")


def faults(file):
    return [error.description for error in OpenXmlValidator().validate(file).errors]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return built(tmp_path_factory.mktemp("word"), SMALL + WHOLE)


def test_the_files_follow_the_schema(whole):
    assert faults(whole) == faults(whole.parent / "tables" / "wide.docx") == []


def test_every_paragraph_has_a_named_style(whole):
    document = docx.Document(whole)
    styles = {paragraph.text: paragraph.style.name for paragraph in document.paragraphs}
    expected = {"Loans <w:b/> & race": "Title", "Ann, Bo": "Author", "In short.": "Abstract", "Start": "Heading 1"}
    expected |= {"third": "List Number", "inside": "List Bullet", "Mind.": "Callout", "x <- 1": "Source Code"}
    assert expected.items() <= styles.items()
    assert not find(whole, "//w:p[not(w:pPr/w:pStyle)]")
    used = find(whole, "(//w:pStyle | //w:rStyle | //w:tblStyle)/@w:val")
    assert set(used) <= set(find(whole, "//@w:styleId", "word/styles.xml"))
    facts = document.core_properties
    assert (facts.title, facts.author, facts.language) == ("Loans <w:b/> & race", "Ann; Bo", "en")
    assert find(whole, "//w:instrText/text()", "word/footer.xml") == [" PAGE "]


def test_references_are_fields_that_show_their_captions_numbers(whole):
    def shown(code):
        return words(code.getparent().getnext().getnext())

    assert [(code.text.split()[1], shown(code)) for code in find(whole, "//w:instrText[contains(., 'SEQ')]")] == [
        ("Table", "1"),
        ("Table", "2"),
        ("Figure", "1"),
    ]
    references = find(whole, "//w:instrText[starts-with(., ' REF')]")
    captions = [words(find(whole, f"//w:p[w:bookmarkStart/@w:name='{own.text.split()[1]}']")[0]) for own in references]
    assert [caption.split(".")[0] for caption in captions] == ["Table 2", "Figure 1"]
    assert list(map(shown, references)) == ["2", "1"]


def test_a_footnote_is_written_once_however_often_it_is_cited(whole):
    assert find(whole, "//w:footnoteReference/@w:id") == ["1"]
    assert len(find(whole, "//w:instrText[contains(., 'NOTEREF')]")) == 1
    assert words(find(whole, "w:footnote[@w:id=1]", "word/footnotes.xml")[0]) == " A note."


def test_links_and_lists_are_words_own(whole):
    addresses = [link.address for paragraph in docx.Document(whole).paragraphs for link in paragraph.hyperlinks]
    assert addresses == ["https://example.org/?a=1&b=2", ""]
    assert find(whole, "//w:hyperlink/@w:anchor") == find(whole, "//w:p[.//w:t='Start']/w:bookmarkStart/@w:name")
    third, inside, fourth = find(whole, "//w:numId/@w:val")
    assert third == fourth != inside
    assert find(whole, f"w:abstractNum[@w:abstractNumId={third}]//w:start/@w:val", "word/numbering.xml") == ["3"]


def test_a_wide_table_turns_its_page_with_its_heading_and_fits(whole):
    document = docx.Document(whole)
    assert [(own.page_width.inches, own.page_height.inches) for own in document.sections] == [
        (8.5, 11),
        (11, 8.5),
        (8.5, 11),
    ]
    heading, _, wide, _ = document.sections[1].iter_inner_content()
    assert heading.text == "Sideways"
    assert sum(column.width for column in wide.columns) <= Inches(9)
    assert all(table.xpath("w:tr[1]//w:tblHeader", namespaces=NAMESPACES) for table in find(whole, "//w:tbl"))


def test_a_figure_has_alt_text_and_300_dots_to_the_inch(whole):
    assert find(whole, "//wp:docPr/@descr") == ['A "curve" <rises>']
    (shape,) = docx.Document(whole).inline_shapes
    with zipfile.ZipFile(whole) as archive:
        assert Image.open(archive.open("word/media/figure1.png")).width / shape.width.inches > 299


def test_equal_inputs_give_equal_bytes(whole, tmp_path):
    assert built(tmp_path, SMALL + WHOLE).read_bytes() == whole.read_bytes()


MANUSCRIPT = """
authors: [{name: Ann Smith, affiliations: [Leeds]}]
keywords: [credit, race]
number_sections: true
figures: {}
tables: {t: {models: m.logit}, more: {beside: true, statistic: [se, p]}}
report: |
  # Data {#data}
  By {{ ref("eq") }} in {{ ref("data") }}, see {{ ref("more") }}.

  $$y = 1$$ {#eq}

  {{ table("t") }}

  # More {.appendix}

  {{ table("more") }}
"""


def test_sections_equations_and_an_appendix_are_referred_to_by_fields(tmp_path):
    file = built(tmp_path, SMALL + MANUSCRIPT)
    document = docx.Document(file)
    styles = {" ".join(own.text.split()): own.style.name for own in document.paragraphs}
    assert (styles["1 Data"], styles["Keywords: credit; race"]) == ("Heading 1", "Keywords")
    assert [style for text, style in styles.items() if "Leeds" in text] == ["Affiliation"]
    assert document.core_properties.keywords == "credit, race"
    sequences = [code.split()[1] for code in find(file, "//w:instrText[contains(., 'SEQ')]/text()")]
    assert sequences == ["Equation", "Table", "Table_A"]
    marked = []
    for code in find(file, "//w:instrText[starts-with(., ' REF')]/text()"):
        (start,) = find(file, f"//w:bookmarkStart[@w:name='{code.split()[1]}']")
        marked.append("".join(map(words, takewhile(lambda own: "bookmarkEnd" not in own.tag, start.itersiblings()))))
    assert marked == ["1", "1", "A1"]
    assert faults(file) == []


def test_a_submission_overrides_the_template_and_names_nobody(tmp_path):
    house_template(tmp_path / "house.docx")
    file = built(tmp_path, SMALL + MANUSCRIPT + "submission: true\nword_template: house.docx")
    document = docx.Document(file)
    spacing = {name: document.styles[name].paragraph_format.line_spacing for name in ("Body Text", "Table Note")}
    assert spacing == {"Body Text": 2, "Table Note": 1}
    assert len(find(file, "//w:lnNumType")) == len(document.sections)
    assert any(words(own).startswith("Table 1.") for own in find(file, "//w:p[w:pPr/w:pageBreakBefore]"))
    with zipfile.ZipFile(file) as archive:
        assert not [name for name in archive.namelist() if re.search(b"Smith|Leeds|The Journal", archive.read(name))]
    assert faults(file) == []


def test_a_section_is_not_numbered_twice(tmp_path):
    house = docx.Document()
    house.styles["Heading 1"].element.pPr.get_or_add_numPr().get_or_add_numId().val = 1
    house.save(tmp_path / "house.docx")
    file = built(tmp_path, SMALL + MANUSCRIPT + "word_template: house.docx")
    assert find(file, "//w:pPr[w:pStyle/@w:val='Heading1']//w:numId/@w:val") == ["0", "0"]


def test_the_language_is_stated_and_a_cell_may_span_columns(tmp_path):
    model = "  levels: {formula: mhist ~ pirat, family: multinomial}\n"
    file = built(tmp_path, SMALL + model + "language: de\nfigures: {}\ntables: {t: {models: levels}}")
    assert find(file, "//w:docDefaults//w:lang/@w:val", "word/styles.xml") == ["de"]
    assert find(file, "//w:tc[translate(., '.,', '')='2380']/w:tcPr/w:gridSpan/@w:val") == ["3"]
    assert faults(file) == []


def test_on_the_page_numbers_line_up_and_do_not_touch(program, tmp_path):
    numbers = ["−0.000047", "12.5", "(0.31)", "1,204.25"]
    rows = [
        Row(f"row{index}", (number_cell(text), Cell("[0.9994,1.0000]", "pair")) * 3)
        for index, text in enumerate(numbers)
    ]
    table = Table("Tight", tuple((f"({index})",) for index in range(6)), (tuple(rows),))
    (file := tmp_path / "t.docx").write_bytes(exhibit_file(table, "docx"))
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run([program("soffice"), profile, "--headless", "--convert-to", "pdf", file], cwd=tmp_path, check=True)
    page = subprocess.check_output([program("pdftotext"), "-bbox", tmp_path / "t.pdf", "-"], encoding="utf-8")
    found = re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)".*?>(.*?\d\.\d.*?)<', page)
    boxes = sorted((round(float(top)), float(left), float(right), text) for left, top, right, text in found)
    assert len(boxes) == 24
    assert min(two[1] - one[2] for one, two in pairwise(boxes) if one[0] == two[0]) > 6
    # Times has digits half an em wide and brackets a third.
    size = (boxes[6][2] - boxes[6][1]) / 1.75
    points = [box[2] - size * after for box, after in zip(boxes[::6], (3, 0.5, 1.333, 1), strict=True)]
    assert max(points) - min(points) < 0.3


def test_a_citation_leads_to_its_entry(tmp_path):
    (tmp_path / "works.bib").write_text("@book{ladd, author = {Ladd, Helen}, title = {Lending}, year = 1998}")
    keys = "figures: {}\nbibliography: works.bib\ncitation_style: vancouver\nreport: It is known [@ladd]."
    file = built(tmp_path, SMALL + keys)
    (entry,) = [own for own in docx.Document(file).paragraphs if own.style.name == "Bibliography"]
    assert entry.text.startswith("1.\tLadd H. Lending")
    assert find(file, "//w:hyperlink/@w:anchor") == entry._p.xpath("w:bookmarkStart/@w:name")


def outline(element):
    """An equation's structures and letters, without their properties."""
    name = etree.QName(element).localname
    inside = "".join(outline(part) for part in element if not part.tag.endswith("Pr"))
    return (element.text or "").strip("\u200b") if name == "t" else inside if name == "r" else f"{name}[{inside}]"


@pytest.mark.parametrize(
    ("tex", "expected"),
    [
        (r"\hat\beta_1", "sSub[e[acc[e[β]]]sub[1]]"),
        (r"\frac{a}{\sqrt{b}}", "f[num[a]den[rad[deg[]e[b]]]]"),
        (r"\sum_i (a+b) x + c", "nary[sub[i]sup[]e[d[e[a+b]]x]]+c"),
        (r"(1-p)^2 [a", "sSup[e[d[e[1−p]]]sup[2]][a"),
        (r"\left[a\right)", "d[e[a]]"),
        (r"\binom{n}{k}", "d[e[f[num[n]den[k]]]]"),
        (r"\begin{cases}1&a\\0\end{cases}", "d[e[m[mr[e[1]e[a]]mr[e[0]e[]]]]]"),
        (r"\begin{pmatrix}a&b\end{pmatrix}", "d[e[m[mr[e[a]e[b]]]]]"),
        (r"\overline{x}\text{<b>}", "bar[e[x]]<b>"),
    ],
)
def test_maths_becomes_words_structures(tex, expected):
    assert outline(etree.fromstring(root("p", equation(tex)))[0]) == f"oMath[{expected}]"


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn", "Zl", "Zp"]) | st.sampled_from("<>&\"'")))
def test_text_stays_text(text):
    assert "".join(etree.fromstring(root("p", runs(text))).itertext()) == text


def house_template(path):
    """As German Word would save a manuscript that has been through review."""
    house = docx.Document()
    house.core_properties.author = "SECRET"
    house.add_comment(house.add_paragraph("SECRET").runs, "SECRET")
    house.styles["Normal"].font.name = "Georgia"
    house.styles["Heading 1"].style_id = "berschrift1"
    for relation in house.styles.element.xpath(".//*[@w:val='Heading1']"):
        relation.set(qn("w:val"), "berschrift1")
    house.styles.add_style("Table Text", WD_STYLE_TYPE.PARAGRAPH).font.size = Pt(8)
    section = house.sections[0]
    section.page_width, section.left_margin, section.right_margin = Inches(7), Inches(1.5), Inches(0.5)
    logo = io.BytesIO()
    Image.new("RGB", (8, 8)).save(logo, "png")
    head = section.header.paragraphs[0]
    head.add_run("The Journal").add_picture(logo)
    address = section.header.part.relate_to("https://example.org/SECRET", RELATION.HYPERLINK, is_external=True)
    extras = f"""<w:hyperlink r:id="{address}"><w:r><w:t>, online</w:t></w:r></w:hyperlink>
        <w:del w:id="1" w:author="SECRET"><w:r><w:delText>SECRET</w:delText></w:r></w:del>
        <w:r><w:rPr><w:vanish/></w:rPr><w:t>SECRET</w:t></w:r>
        <w:r><w:fldChar w:fldCharType="begin"/><w:instrText>INCLUDE</w:instrText></w:r>
        <w:r><w:instrText>TEXT SECRET</w:instrText><w:fldChar w:fldCharType="end"/></w:r>
        <w:fldSimple w:instr="HYPERLINK SECRET"/><w:fldSimple w:instr=" PAGE "/>"""
    head._p.extend(parse_xml(root("p", extras)))
    macros = Part(PackURI("/word/vbaProject.bin"), "application/vnd.ms-office.vbaProject", b"SECRET")
    house.part.relate_to(macros, "http://schemas.microsoft.com/office/2006/relationships/vbaProject")
    house.save(path)
    return house


def test_a_template_lends_its_look_and_nothing_else(tmp_path):
    house_template(tmp_path / "house.docx")
    file = built(tmp_path, SMALL + WHOLE + "word_template: house.docx")
    document = docx.Document(file)
    assert document.styles["Normal"].font.name == "Georgia"
    assert [own.style.style_id for own in document.paragraphs if own.text == "Start"] == ["berschrift1"]
    section = document.sections[0]
    assert (section.page_width.inches, section.left_margin.inches) == (7, 1.5)
    assert section.header.paragraphs[0].text == "The Journal, online"
    assert find(file, "//w:fldSimple/@w:instr", "word/header-default.xml") == [" PAGE "]
    assert [own.reltype for own in section.header.part.rels.values()] == [RELATION.IMAGE]
    assert document.inline_shapes[0].width <= Inches(5)
    assert docx.Document(file.parent / "tables" / "t.docx").styles["Table Text"].font.size == Pt(8)
    with zipfile.ZipFile(file) as archive:
        assert [name for name in archive.namelist() if b"SECRET" in archive.read(name)] == []
    assert faults(file) == []


def test_a_changed_template_is_taken_up_even_from_the_config(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config" / "config.yaml").write_text("word_template: house.docx")
    house = house_template(tmp_path / "config" / "house.docx")
    built(tmp_path, SMALL + "figures: {}")
    house.styles["Normal"].font.name = "Arial"
    house.save(tmp_path / "config" / "house.docx")
    file = built(tmp_path, SMALL + "figures: {}")
    assert docx.Document(file).styles["Normal"].font.name == "Arial"
    assert "house.docx" in (file.parent / "provenance.json").read_text()


def test_a_report_serves_as_the_next_ones_template(whole, tmp_path):
    (tmp_path / "house.docx").write_bytes(whole.read_bytes())
    file = built(tmp_path, SMALL + "figures: {}\nreport: '- New'\nword_template: house.docx")
    assert faults(file) == []
    assert docx.Document(file).sections[0].page_width.inches == 8.5


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("gone.docx", "There is no file"),
        ("../outside.docx", "not a file inside"),
        ("text.docx", "cannot be read as a Word document"),
        ("big.docx", "unpacks to more than"),
    ],
)
def test_a_bad_template_is_refused_at_its_line(tmp_path, monkeypatch, name, cause):
    (folder := tmp_path / "specs").mkdir()
    (folder / "text.docx").write_text("not a zip")
    for path in (tmp_path / "outside.docx", folder / "big.docx"):
        docx.Document().save(path)
    monkeypatch.setattr(limits, "WORD_TEMPLATE_BYTES", 1000)
    (folder / "spec.yaml").write_text(f"word_template: {name}{SMALL}")
    with pytest.raises(UserError, match=re.escape(cause)) as raised:
        check_report(load_spec(folder / "spec.yaml"))
    assert raised.value.problems[0].line == 1
