"""Citations, numbered parts, front matter and the layout of a submission.

The expected citations are pandoc 3's, but that `van der` stays with its name and that a sentence has `and` for `&`.
"""

import html
import json
import re
import unicodedata

import pytest
import yaml

from binreg import bundled
from binreg.errors import UserError
from binreg.render.mathml import mathml
from binreg.render.report import check_report
from binreg.spec.load import load_spec

BIB = r"""% Written by a@b.org
@String{aer = "American Economic Review"}
@article{munnell, title={Mortgage lending in Boston: Interpreting HMDA data}, journal=AER, volume=86, number={1},
  author={Munnell, Alicia H and Tootell, Geoffrey MB and Browne, Lynn E}, pages={25--53}, year={1996}, month=mar}
@Article{sb, author={Smith, John and M{\"u}ller, J{\"o}rg}, title={Better Things}, journal={J},year=2020,pages={1--15}}
@Article{sa, author={John Smith and Jörg Müller}, title={A Test of CO$_2$ in {Ohio}}, journal={J}, year=2020}
@book{vdv, author={van der Vaart, Aad W.}, title={Asymptotic Statistics}, publisher={CUP}, year={1998}}
@techreport{who, author={{World Health Organization}}, title={Report}, institution={WHO}, year={2019}}
@book{ed, editor={{\AA}berg, Cathy and Ab, C.}, title={Essays}, publisher={A \& B}, year=2001, edition={3}}
@article{uncited, journal=undefined}
"""


def page(build, tmp_path, prose, bib=BIB, file="refs.bib", **keys):
    spec = spec_file(tmp_path, prose, bib, file, **keys)
    built = build("data: HMDA\nmodels: {m: deny ~ pirat}")
    built.spec, built.folder = load_spec(spec), tmp_path / "out"
    return built.write()


def spec_file(folder, prose, bib=BIB, file="refs.bib", **keys):
    (folder / file).write_text(bib, encoding="utf-8-sig", newline="\r\n")
    (folder / "paper.md").write_text(prose, encoding="utf-8")
    usual = {"data": str(bundled.SPECS / "data" / "hmda.csv"), "models": {"m": "deny ~ pirat"}, "bibliography": file}
    keys = usual | {"report": "paper.md", "tables": {}, "figures": {}} | keys
    (folder / "spec.yaml").write_text(yaml.safe_dump(keys, sort_keys=False), encoding="utf-8")
    return folder / "spec.yaml"


def words(built, part="main"):
    content = re.search(f"<{part}.*</{part}>", built.text("report.html"), re.DOTALL)[0]
    return " ".join(html.unescape(re.sub("<[^>]+>", "", content)).split())


def in_order(text, *parts):
    assert re.search(".*".join(map(re.escape, parts)), text, re.DOTALL), text


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        (
            "apa",
            [
                "(Munnell et al., 1996, p. 3) (Smith & Müller, 2020a, 2020b; van der Vaart, 1998)",
                "Smith and Müller (2020a) (see World Health Organization, 2019; Åberg & Ab, 2001) (1998) a@b.org",
                "References Åberg, C., & Ab, C. (Eds.). (2001). Essays (3rd ed.). A & B.",
                "Munnell, A. H., Tootell, G. M. B., & Browne, L. E. (1996). Mortgage lending in Boston: Interpreting "
                "HMDA data. American Economic Review, 86(1), 25–53.",
                "(2020a). A test of CO2 in Ohio. J.",
            ],
        ),
        ("chicago", ["(Munnell et al. 1996, 3)", "Smith, John, and Jörg Müller. 2020b. “Better Things.” J, 1–15."]),
        ("vancouver", ["(1, p. 3) (2–4) Smith and Müller (2)", "Review. 1996 Mar;86(1):25–53. 2. Smith J", "1–15."]),
    ],
)
def test_the_built_in_styles(build, tmp_path, style, expected):
    prose = "[@munnell, p. 3] [@sa; @sb; @vdv] @sa [see @who; @ed] [-@vdv] a@b.org"
    in_order(words(page(build, tmp_path, prose, citation_style=style)), *expected)


def test_works_are_numbered_as_a_reader_meets_them(build, tmp_path):
    prose = "A[^n]\n\n{{ table('t') }}\n\n[@vdv]\n\n[^n]: B [@who]"
    tables = {"t": {"type": "regression", "notes": "After @munnell."}}
    built = page(build, tmp_path, prose, citation_style="vancouver", tables=tables)
    in_order(words(built), "After Munnell et al. (2).", "(3)", "B (1)")


def test_csl_json_in_another_language(build, tmp_path):
    authors = [{"family": "Wu", "given": "A."}, {"literal": "OECD"}]
    works = json.dumps([{"id": "Wu", "type": "book", "title": "<i>E</i> <script>", "author": authors}])
    built = page(build, tmp_path, "@Wu", works, "refs.json", language="de")
    assert words(built).startswith("Wu und OECD (o. J.)")
    assert "<script>" not in built.text("report.html")


def test_without_a_bibliography_an_at_sign_is_text(build, tmp_path):
    assert words(page(build, tmp_path, "@a [@b, p. 3]", bibliography=None)) == "@a [@b, p. 3]"


@pytest.mark.parametrize(
    ("prose", "bib", "expected"),
    [
        ("@munnell\n\n[@munnel]", BIB, r"paper.md:3: .*no work `munnel`.*Did you mean `munnell`"),
        ("@a", "\n@book{a, title={T}\n year=1}", r"refs.bib:2: .*line 3"),
        ("@uncited", BIB, r"refs.bib:10: .*`undefined`"),
        ("@a", "@book{a, title={T}}\n@book{a, title={U}}", r"refs.bib:2: Two different"),
        ("A\n{{ ref('dat') }}\n# B {#data}", BIB, r"paper.md:2: .*Did you mean `data`"),
    ],
)
def test_a_mistake_has_its_file_and_line(tmp_path, prose, bib, expected):
    with pytest.raises(UserError, match="(?s)" + expected):
        check_report(load_spec(spec_file(tmp_path, prose, bib)))


@pytest.mark.parametrize("keys", [{"report": "../notes.md"}, {"bibliography": "spec.yaml"}])
def test_only_the_projects_own_files_can_be_published(tmp_path, keys):
    (tmp_path / "notes.md").write_text("Private")
    (tmp_path / "project").mkdir()
    with pytest.raises(UserError, match="is not a file"):
        load_spec(spec_file(tmp_path / "project", "", **keys))


def test_the_files_are_inputs_of_the_report(tmp_path):
    assert [file.name for file in load_spec(spec_file(tmp_path, "")).report_files()] == ["paper.md", "refs.bib"]


PARTS = """# One
{{ ref("two") }}, {{ ref("eq") }}, {{ ref("more") }}, {{ ref("b") }} [@vdv]
$$x$$ {#eq}
## Two {#two}
{{ table("a") }}
# Thanks {-}
{% if not blinded %}Ann thanks Bo.{% endif %}
# More {#more .appendix}
{{ table("b") }}
"""
MANUSCRIPT = {
    "tables": dict.fromkeys("abc", "regression"),
    "number_sections": True,
    "keywords": ["race", "credit"],
    "authors": [{"name": "Ann", "affiliations": ["Bonn", "IZA"], "email": "a@b.org", "corresponding": True}, "Bo"],
}


def test_numbered_parts_and_front_matter(build, tmp_path):
    built = page(build, tmp_path, PARTS, **MANUSCRIPT)
    opening = "1 One Section 1.1, Equation (1), Appendix A, Table A1"
    in_order(words(built), opening, "(1) 1.1 Two Table 1.", "References", "Table 2.", "Appendix A. More Table A1.")
    in_order(words(built, "header"), "Ann1,2,* Bo", "1Bonn", "Ann (a@b.org)", "Keywords: race; credit")
    in_order(
        built.text("report.tex"), r"\ref{part:spec:two}", r"\label{part:spec:two}", r"\section*{Thanks}", r"\appendix"
    )


def test_a_submission(build, tmp_path):
    built = page(build, tmp_path, PARTS, submission=True, **MANUSCRIPT)
    in_order(words(built), "[Table 1 about here]", "References", "Table 1.", "Table 2.", "Appendix A. More Table A1.")
    in_order(built.text("report.tex"), r"\doublespacing", r"\linenumbers")
    for file in built.folder.rglob("*.*"):
        assert not re.search(r"\bAnn\b(?![+/=])|Bonn\b|a@b\.org", re.sub(r"base64,\S+", "", file.read_text("utf-8")))


@pytest.mark.parametrize(
    ("tex", "expected"),
    [(r"\boldsymbol{\beta\Sigma}", "𝜷𝚺"), (r"\mathcal{AB}", "𝒜ℬ"), (r"\mathbb{R1}", "ℝ𝟙"), (r"\mathbf{Xa}", "𝐗𝐚")],
)
def test_styled_maths_has_its_own_letters(tex, expected):
    assert unicodedata.normalize("NFC", re.sub("<[^>]+>", "", mathml(tex))) == expected


def test_a_style_of_ones_own(build, tmp_path):
    style = (bundled.PACKAGE / "render" / "citations" / "styles" / "vancouver.csl").read_text(encoding="utf-8")
    raised = style.replace('delimiter="," prefix="(" suffix=")"', 'delimiter="," vertical-align="sup"')
    number = '<text variable="citation-number"/>\n    </layout>'
    grouped = '<group><text variable="citation-number"/><text variable="locator"/></group></layout>'
    assert number in raised
    raised = raised.replace(number, grouped)
    (tmp_path / "own.csl").write_text(raised, encoding="utf-8")
    built = page(build, tmp_path, "So [@vdv].", citation_style="own.csl")
    assert 'So<a href="#work.1"><sup>1</sup></a>.' in built.text("report.html")


def test_french_references_need_no_other_font(build, tmp_path):
    latex = page(build, tmp_path, "[@sb; @ed]", citation_style="apa", language="fr").text("report.tex")
    assert r"3\textsuperscript{e}" in latex
    assert r"\otherscript" not in latex


def test_an_authors_own_headings_are_not_repeated(build, tmp_path):
    prose = "[@vdv, Table 2; but see @who]\n\n# Appendix A: More {.appendix}\n$$w$$\n{#d}\n\n# References"
    text = words(page(build, tmp_path, prose, citation_style="vancouver"))
    assert text.startswith("(1, Table 2; but see 2) Appendix A. More w (A1) References 1. van der Vaart")


def test_entries_as_crossref_and_arxiv_give_them(build, tmp_path):
    bib = "@misc{a, title={On <i>E. coli</i> at $p<0.05$}, author={A B}, eprint={1.2}, archivePrefix={arXiv}}"
    in_order(words(page(build, tmp_path, "@a", bib)), "On E. coli at p<0.05", "https://arxiv.org/abs/1.2")


def test_front_matter_in_a_prose_file_is_refused(tmp_path):
    with pytest.raises(UserError, match=r"paper\.md:1: .*front matter"):
        load_spec(spec_file(tmp_path, "---\ntitle: T\n---\nText"))


def test_quotation_marks_do_not_count_in_the_order(build, tmp_path):
    bib = BIB + "@misc{z, title={Zebra}, year=2000}"
    in_order(words(page(build, tmp_path, "[@z; @sa]", bib, language="fr")), "Smith, John", "Zebra")
