"""The document tree as LaTeX. templates/report.tex gives it its frame, and the few commands that are binreg's own."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, assert_never
from urllib.parse import quote

from binreg.render import document as tree
from binreg.render.pages import Pages
from binreg.render.table import Table
from binreg.render.text import NO_BREAK
from binreg.render.theming import latex_values
from binreg.render.wording import say
from binreg.render.writers import latex_table
from binreg.render.writers.base import Writer
from binreg.render.writers.floats import barriers
from binreg.render.writers.tex_text import caption, foreign_characters, label, maths, pdftex_glyph, provisions, tex
from binreg.spec.report import Presentation

_SECTIONS = {1: "section", 2: "subsection", 3: "subsubsection"}
_COUNTERS = ("enumi", "enumii", "enumiii", "enumiv")
_BARRIER = "\\settlefloats\n"  # so that tables and figures keep their order, and stay near their text
_SOFT_BARRIER = "\\catchupfloats\n"  # the same, but only where the floats that wait are worth the white space
_FOR_ANY_TEMPLATE = "\\providecommand{\\catchupfloats}{\\settlefloats}\n"
_NUMBERED_SECTIONS = "\\setcounter{secnumdepth}{3}\n"
_CITED_WORK = (
    r"\providecommand{\citedwork}[3]{{\raggedright\noindent\hangindent2em\phantomsection\label{#1}"
    r"\ifx\relax#2\relax\else\makebox[2em][l]{#2}\fi#3\par}}" + "\n"
)
_BY_LETTER = r"\counterwithin*{NAME}{section}\def\theNAME{\thesection\arabic{NAME}}\def\theHNAME{\theNAME}" + "\n"
_APPENDIX = "\\appendix\n" + "".join(_BY_LETTER.replace("NAME", name) for name in ("table", "figure", "equation"))
_SIDEWAYS = "\\begin{landscape}\n"
_BOXED = (tree.Heading, tree.TypedTable, tree.Quotation, tree.Callout)  # a footnote's text would be lost inside them
# Outside a report there is no template to define the command that shrinks a figure to the line.
_FITTED_FIGURE = (
    r"\providecommand{\fittedfigure}[1]"
    r"{\sbox0{#1}\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi}"
)
_LONGEST_UNBROKEN = 45  # characters of a term's label


class LatexWriter(Writer):
    """A report that compiles by itself, and tables and figures that a manuscript can `\\input`."""

    def __init__(self, presentation: Presentation, templates: Path | None = None) -> None:
        super().__init__(presentation, templates)
        self._fragment = cache(fragment)  # a table is set once, for its own file and for the report

    def report(self, report: tree.Report) -> bytes:
        prose = _Prose(report, self._fragment)
        values = {
            "title": _running(report.title),
            "subtitle": _running(report.subtitle),
            "authors": [_running(author) for author in report.byline],
            "author_notes": [_running(line) for line in report.author_notes],
            "subject_lines": [_running(line) for line in report.subject_lines],
            "double_spacing": self.presentation.submission.double_spacing,
            "line_numbers": self.presentation.submission.line_numbers,
            "date": _running(report.date),
            "abstract": prose.elements(report.abstract).strip(),
            "body": _FOR_ANY_TEMPLATE + prose.provisions + prose.elements(report.body).strip(),
            "provenance": [(_running(heading), _running(text)) for heading, text in report.provenance],
            "paper": self.presentation.paper,
            **latex_values(self.presentation.theme, self.presentation.submission.blinded),
        }
        foreign = foreign_characters(" ".join(map(str, values.values())))
        glyphs = [(f"{ord(character):04X}", pdftex_glyph(character)) for character in foreign]
        has_ideographs = any(unicodedata.east_asian_width(character) == "W" for character in foreign)
        pages = Pages(self.templates)
        return pages.latex("report.tex", glyphs=glyphs, has_ideographs=has_ideographs, say=_wording, **values).encode()

    def table(self, table: Table) -> bytes:
        return (latex_table.tabular(table) if table.is_bare else self._fragment(table)).encode()

    def figure(self, figure: tree.DrawnFigure) -> bytes:
        content = fragment(figure)
        return "\n".join([r"% Needs \usepackage{graphicx}", _FITTED_FIGURE, *provisions(content), content, ""]).encode()


def _running(text: str) -> str:
    return tex(text, breakable=True)


def _wording(identifier: str, /, **arguments: Any) -> str:
    return _running(say(identifier, **arguments))


def picture_path(figure: tree.DrawnFigure) -> str:
    """Where the LaTeX looks for a figure's drawing."""
    return f"figures/{figure.name}.pdf"


def fragment(exhibit: Table | tree.DrawnFigure) -> str:
    """A table or figure with its caption and notes."""
    if isinstance(exhibit, Table):
        return latex_table.fragment(exhibit)
    lines = [
        r"\begin{figure}[!htbp]",
        r"\centering",
        caption("figure", exhibit.name, exhibit.report, exhibit.title),
        rf"\fittedfigure{{\includegraphics{{{picture_path(exhibit)}}}}}",
    ]
    if exhibit.note:
        note = rf"\textit{{{tex(say('exhibits.notes'))}}} {_running(exhibit.note)}"
        lines.append(rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize\raggedright{note}}}")
    return "\n".join([*lines, r"\end{figure}"])


class _Prose:
    def __init__(self, report: tree.Report, fragment: Callable[[Table | tree.DrawnFigure], str]) -> None:
        self._footnotes, self._fragment = report.footnotes, fragment
        self._key = report.key
        self._cited: set[int] = set()
        self._waiting_footnotes: list[str] = []  # until the boxes around their marks are closed
        self._open_boxes = self._open_enumerations = 0
        self._barriers = barriers(report.body)
        self._has_floats = False
        self._has_numbers = any(isinstance(own, tree.Heading) and own.number for own in report.body)
        self.provisions = _NUMBERED_SECTIONS if self._has_numbers else ""
        if any(isinstance(own, tree.CitedWork) for own in report.body):
            self.provisions += _CITED_WORK

    def elements(self, elements: tree.Elements) -> str:
        parts: list[str] = []
        for previous, element in zip((None, *elements), elements, strict=False):
            if isinstance(element, _BOXED):
                parts.append(self._boxed(element))
            elif isinstance(element, Table | tree.DrawnFigure) and isinstance(previous, tree.Heading):
                parts[-1] = self._under_heading(parts[-1], element)
            elif isinstance(element, Table | tree.DrawnFigure) and isinstance(previous, tree.PageBreak):
                parts.append(self._fragment(element).replace("[!htbp]", "[H]", 1) + "\n\n")
            else:
                if isinstance(element, tree.Equation) and element.number and isinstance(previous, tree.Paragraph):
                    parts[-1] = parts[-1].rstrip() + "\n"  # or TeX would set an empty line above it
                parts.append(self._element(element))
        return "".join(parts)

    def _label(self, anchor: str) -> str:
        return label("part", anchor, self._key)

    def _boxed(self, element: tree.Element) -> str:
        self._open_boxes += 1
        text = self._element(element)
        self._open_boxes -= 1
        if not self._open_boxes:
            text += "".join(self._waiting_footnotes)
            self._waiting_footnotes.clear()
        return text

    def _element(self, element: tree.Element) -> str:
        match element:
            case tree.Placeholder(content):
                return f"{{\\centering {self._inlines(content)}\\par}}\n\n"
            case tree.CitedWork(content, _, anchor, mark):
                return f"\\citedwork{{{self._label(anchor)}}}{{{tex(mark)}}}{{{self._inlines(content)}}}\n\n"
            case tree.Paragraph(content, is_tight):
                return self._inlines(content) + ("" if is_tight else "\n\n")
            case tree.Heading():
                return self._barrier(element) + self._heading(element) + "\n\n"
            case tree.ItemList():
                return self._list(element)
            case tree.Quotation(elements):
                return _environment("quote", self.elements(elements))
            case tree.Callout(elements, kind, title):
                return _environment("callout", self.elements(elements), f"{{{kind}}}{{{_running(title)}}}")
            case tree.CodeListing(text):
                return _code_listing(text)
            case tree.Divider():
                return "\\begin{center}\\rule{4em}{0.4pt}\\end{center}\n\n"
            case tree.PageBreak():
                return "\\clearpage\n"
            case tree.TypedTable():
                return self._typed_table(element)
            case tree.Equation(source, number, anchor) if number:
                formula = f"\\fitted{{$\\displaystyle {maths(source)}$}}\n"
                return _environment("equation", formula, rf"\label{{{self._label(anchor)}}}")
            case tree.Equation(source):
                return _displayed(source) + "\n"
            case tree.FittedEquation():
                return _fitted_equation(element)
            case Table() | tree.DrawnFigure():
                return self._floating(element)
        assert_never(element)

    def _heading(self, heading: tree.Heading) -> str:
        """LaTeX does the counting, so that it stays right in a manuscript that is edited by hand."""
        command, words = _SECTIONS[heading.level], self._inlines(heading.content)
        if not heading.number:
            return f"\\{command}{'*' if self._has_numbers else ''}{{{words}}}"
        target = rf"\label{{{self._label(heading.anchor)}}}"
        if not heading.opens_appendix:
            return f"\\{command}{{{words}}}{target}"
        opening = _APPENDIX if heading.number == "A" else ""
        name = tex(say("parts.appendix_label", number="0")).replace("0", r"\thesection{}")
        return rf"{opening}\refstepcounter{{section}}{target}\section*{{{name} {words}}}"

    def _barrier(self, heading: tree.Heading) -> str:
        if not self._has_floats:
            return ""
        if heading.anchor in self._barriers or heading.opens_appendix:
            return _BARRIER
        return _SOFT_BARRIER if heading.level == 1 and self._open_boxes == 1 else ""

    def _under_heading(self, heading: str, exhibit: Table | tree.DrawnFigure) -> str:
        """It does not float, which would leave the heading alone. The heading joins it even on a sideways page."""
        text = self._fragment(exhibit)
        heading = heading.removeprefix(_BARRIER)
        opening = _BARRIER + _SIDEWAYS if _SIDEWAYS in text else _BARRIER
        return opening + heading + text.replace("[!htbp]", "[H]", 1).replace(_SIDEWAYS, "", 1) + "\n\n"

    def _floating(self, exhibit: Table | tree.DrawnFigure) -> str:
        """The prose runs on past a float, to fill the page; what does not float waits for those before it."""
        text = self._fragment(exhibit) + "\n\n"
        self._has_floats = True
        return _BARRIER + text if "{longtable}" in text or _SIDEWAYS in text else text

    def _list(self, element: tree.ItemList) -> str:
        if element.start is None:
            return _environment("itemize", self._items(element))
        counter = _COUNTERS[self._open_enumerations % len(_COUNTERS)]
        start = "" if element.start == 1 else f"\\setcounter{{{counter}}}{{{element.start - 1}}}\n"
        self._open_enumerations += 1
        items = self._items(element)
        self._open_enumerations -= 1
        return _environment("enumerate", start + items)

    def _items(self, element: tree.ItemList) -> str:
        return "".join(f"\\item{{}} {self.elements(item)}\n" for item in element.items)

    def _typed_table(self, table: tree.TypedTable) -> str:
        columns = "".join((alignment or "left")[0].upper() for alignment in table.alignments)
        head, *rows = [" & ".join(map(self._inlines, cells)) + " \\\\\n" for cells in (table.head, *table.rows)]
        lines = f"\\toprule\n{head}\\midrule\n{''.join(rows)}\\bottomrule\n"
        tabulary = f"\\begin{{tabulary}}{{\\linewidth}}{{@{{}}{columns}@{{}}}}\n{lines}\\end{{tabulary}}\n"
        return _environment("center", tabulary, r"\small")

    def _inlines(self, inlines: tree.Inlines) -> str:
        return "".join(map(self._inline, inlines))

    def _inline(self, inline: tree.Inline) -> str:
        match inline:
            case str():
                return _running(inline)
            case tree.Emphasis(content, is_strong):
                command = r"\textbf" if is_strong else r"\emph"
                return f"{command}{{{self._inlines(content)}}}"
            case tree.Code(text):
                return rf"\texttt{{{_running(text)}}}"
            case tree.Maths(source, is_displayed):
                return _displayed(source) if is_displayed else f"${maths(source)}$"
            case tree.Link(content, url, _, number) if number:
                before, _, after = tree.text_of(content).rpartition(number)
                return rf"{tex(before)}\ref{{{self._label(url[1:])}}}{tex(after)}"
            case tree.Link(content, url) if url.startswith("#" + tree.WORK_ANCHOR):
                return rf"\hyperref[{self._label(url[1:])}]{{{self._inlines(content)}}}"
            case tree.Link((str(words),), url) if words == url and self.provisions:
                breakable = r"\allowbreak{}".join(map(tex, re.split(r"(?<=[/.?&=_-])(?!/)", words)))
                return f"{_link_command(url)}{{{breakable}}}"
            case tree.Link(content, url):
                return f"{_link_command(url)}{{{self._inlines(content)}}}"
            case tree.LineBreak(is_hard):
                return "\\leavevmode\\newline\n" if is_hard else "\n"
            case tree.FootnoteMark(number):
                return self._footnote(number)
            case tree.CrossReference():
                return _cross_reference(inline, self._key)
        assert_never(inline)

    def _footnote(self, number: int) -> str:
        mark = rf"\protect\footnotemark[{number}]"
        if number in self._cited:
            return mark
        self._cited.add(number)
        text = self.elements(self._footnotes[number - 1]).strip()
        if not self._open_boxes:
            return rf"\footnote[{number}]{{{text}}}"
        self._waiting_footnotes.append(f"\\footnotetext[{number}]{{{text}}}\n")
        return mark


def _environment(name: str, content: str, arguments: str = "") -> str:
    return f"\\begin{{{name}}}{arguments}\n{content}\\end{{{name}}}\n\n"


def _displayed(source: str) -> str:
    return f"\\[\\fitted{{$\\displaystyle {maths(source)}$}}\\]\n"


def _code_listing(text: str) -> str:
    """Not `verbatim`, which the text itself could end."""
    lines = []
    for line in text.rstrip("\n").expandtabs(4).split("\n"):
        code = line.lstrip(" ")
        indent = "~" * (len(line) - len(code))
        lines.append(indent + _running(code) if line else "~")
    return _environment("code", "\\par\n".join(lines) + "\n")


def _link_command(url: str) -> str:
    if url.startswith("#"):
        return ""
    return r"\href{" + re.sub("[#%&]", r"\\\g<0>", quote(url, safe="%/:?#&=@+,;~_")) + "}"


def _cross_reference(reference: tree.CrossReference, report: str) -> str:
    """LaTeX supplies the number, so that it stays right in a manuscript that is edited by hand."""
    before, _, after = replace(reference, number="\0").text.partition("\0")
    return rf"{tex(before)}\ref{{{label(reference.kind, reference.name, report)}}}{tex(after)}"


def _fitted_equation(equation: tree.FittedEquation) -> str:
    lines = [f"{_running(equation.left_side)}~$=$"]
    for term in equation.terms:
        before = tex(term.before).replace("+", "$+$").replace(" ", "~")
        if len(term.after) < _LONGEST_UNBROKEN:
            after = tex(term.after.replace(" ", NO_BREAK))
        else:
            after = _running(term.after.replace(" ", NO_BREAK, 1))
        lines.append(rf"{before}\stacked{{{tex(term.coefficient)}}}{{{tex(term.error)}}}{after}")
    return _environment("fittedequation", "\n".join(lines) + "\n")
