"""A report as Typst code: the values that templates/report.typ sets in its frame."""

from __future__ import annotations

from collections.abc import Iterator
from typing import assert_never
from urllib.parse import unquote

from binreg.catalogue import catalogue_in_use
from binreg.render import document as tree
from binreg.render.punctuation import punctuation
from binreg.render.table import Table
from binreg.render.text import NO_BREAK, plain, styled
from binreg.render.theming import FAMILY, accent_of, fonts_of, logo_of
from binreg.render.wording import say
from binreg.render.writers.floats import barriers
from binreg.render.writers.layout import TablePage, paginate
from binreg.render.writers.typst.code import array, call, ems, joined, string
from binreg.render.writers.typst.maths import formula
from binreg.render.writers.typst.table import tabular
from binreg.render.writers.typst.text import breakable, content, label, labelled
from binreg.render.writers.widths import with_breaks
from binreg.spec.report import Presentation

_PAPERS = {"a4": "a4", "letter": "us-letter"}
_SIZES = {10: 10, 9: 9.25, 8: 8.5}  # as wide as TeX's small sizes, which the layout counts on
_LONGEST_UNBROKEN = 45  # characters of a term's label
_LINE_CHARACTERS, _CODE_CHARACTERS = 90, 70
_LONGEST_LEAD_IN = 5 * _LINE_CHARACTERS  # a longer paragraph would leave too much white behind it
_LOOK_AHEAD = 12  # elements; prose that is further on fills no page here


class Source:
    """`code` defines the values, `look` the theme's font and colour, and `pictures` and `fonts` hold their files."""

    def __init__(self, report: tree.Report, presentation: Presentation) -> None:
        self.pictures: dict[str, bytes] = {}
        self._footnotes = report.footnotes
        self._cited: set[int] = set()
        self._barriers = barriers(report.body)
        self._spots = 0
        self._last_kind = ""  # of the last exhibit, while nothing has followed it
        submission, colon = presentation.submission, punctuation().colon.rstrip()
        values = {
            "name": string(plain(report.name)),
            "title": _optional(report.title),
            "subtitle": _optional(report.subtitle),
            "authors": array(map(content, report.byline or report.authors)),
            "author-notes": array(map(content, report.author_notes)),
            "keywords": array(string(plain(keyword)) for keyword in report.keywords),
            "subject-lines": array(map(content, report.subject_lines)),
            "submission": call("", double_spacing=submission.double_spacing, line_numbers=submission.line_numbers),
            "author-names": array(string(plain(author)) for author in report.authors),
            "date": _optional(report.date),
            "abstract": self._elements(report.abstract) if report.abstract else "none",
            "body": joined(self._body(report.body), "\n"),
            "provenance": array(
                array([content(heading + colon), content(fact)]) for heading, fact in report.provenance
            ),
            "logo": self._logo(presentation),
            "paper": string(_PAPERS[presentation.paper]),
            "language": string(catalogue_in_use().language),
            "phrases": call("", abstract=content(say("report.abstract")), provenance=content(say("report.provenance"))),
        }
        self.code = "".join(f"#let {name} = {value}\n" for name, value in values.items())
        theme = presentation.theme
        self.fonts = fonts_of(theme, self.code)
        font = string(FAMILY if self.fonts else "Libertinus Serif")
        self.look = f"#let main-font = {font}; #let accent = rgb({string(accent_of(theme) or '14538a')});"

    def _logo(self, presentation: Presentation) -> str:
        if not (logo := logo_of(presentation.theme, presentation.submission.blinded)):
            return "none"
        self.pictures["theme-logo.png"] = logo.png
        return call("image", string("theme-logo.png"), width=f"{logo.width}pt", alt=string(plain(say("theme.logo"))))

    def _body(self, elements: tree.Elements) -> Iterator[str]:
        """A spot is marked before each section and exhibit, for `typesetter` to decide what happens there."""
        headings: list[tree.Heading] = []  # they stay with what follows them
        starts_page = False
        for index, element in enumerate(elements):
            if isinstance(element, tree.Heading):
                headings.append(element)
                continue
            if isinstance(element, Table | tree.DrawnFigure):
                following = () if starts_page else elements[index + 1 : index + _LOOK_AHEAD]
                yield from self._exhibit(element, headings, _lines_of_prose(following, self._barriers))
            else:
                is_barrier = any(heading.anchor in self._barriers for heading in headings)
                if is_barrier or any(heading.level == 1 for heading in headings):
                    yield self._spot("section", is_fixed=is_barrier)
                yield from map(self._element, headings)
                if _leads_to_equation(elements[index : index + 2]):
                    is_indented = index > 0 and isinstance(elements[index - 1], tree.Paragraph)
                    yield call("lead-in", self._element(element), is_indented=is_indented)
                else:
                    yield self._element(element)
            headings, starts_page = [], isinstance(element, tree.PageBreak)
        yield from map(self._element, headings)
        yield "place.flush()"

    def _spot(self, kind: str, **facts: object) -> str:
        self._spots += 1
        is_adjacent, self._last_kind = self._last_kind == kind, kind
        return call("spot", str(self._spots), kind=string(kind), is_adjacent=is_adjacent, **facts)

    def _exhibit(self, exhibit: Table | tree.DrawnFigure, headings: list[tree.Heading], lines: int) -> Iterator[str]:
        if isinstance(exhibit, tree.DrawnFigure):
            yield self._spot("figure", is_fixed=bool(headings), picture=72 * exhibit.height, lines_after=lines)
            yield from map(self._element, headings)
            yield self._figure(exhibit)
            return
        for part, page in enumerate(paginate(exhibit)):
            above = [] if part else headings
            yield self._spot("table", is_fixed=bool(above), is_turned=page.sideways, lines_after=lines)
            yield from map(self._element, above)
            yield self._table(page, is_first=part == 0)

    def _figure(self, figure: tree.DrawnFigure) -> str:
        path = f"figure-{self._spots}.pdf"
        self.pictures[path] = figure.picture("pdf")
        return call(
            "drawn-figure",
            str(self._spots),
            target=label("figure", figure.name),
            caption=_caption("figure", figure),
            notes=_notes(figure.note),
            file=string(path),
            alt=string(plain(figure.alt or figure.title)),
            width=f"{figure.width}in",
        )

    def _table(self, page: TablePage, is_first: bool) -> str:
        table = page.table
        continued = content(f"{styled(tree.exhibit_name('table', table.number), 'bold')} {say('exhibits.continued')}")
        return call(
            "numbered-table",
            str(self._spots),
            target=label("table", table.name) if is_first else None,
            caption=_caption("table", table) if is_first else continued,
            notes=_notes(table.note),
            size=f"{_SIZES[page.size]}pt",
            width=ems(page.width),
            turned=page.sideways,
            rows="() => "
            + call(f"{tabular(page)}.with", continued=continued, overleaf=content(say("exhibits.continued_overleaf"))),
        )

    def _elements(self, elements: tree.Elements) -> str:
        return joined(map(self._element, elements), "\n")

    def _element(self, element: tree.Element) -> str:
        self._last_kind = ""
        match element:
            case tree.Placeholder(inlines):
                return call("placeholder", self._inlines(inlines))
            case tree.CitedWork():
                entry = call("cited-work", _optional(element.label), self._inlines(element.content))
                return labelled(entry, "place", element.anchor)
            case tree.Paragraph(inlines, is_tight):
                return joined([self._inlines(inlines), "[]" if is_tight else "parbreak()"])
            case tree.Heading():
                heading = call("heading", self._inlines(element.in_full), level=element.level)
                return labelled(heading, "place", element.anchor)
            case tree.ItemList(items, start):
                is_tight = all(part.is_tight for item in items for part in item if isinstance(part, tree.Paragraph))
                function = "list" if start is None else f"enum.with(start: {start})"
                return call(function, *map(self._elements, items), tight=is_tight)
            case tree.Quotation(elements):
                return call("quote", self._elements(elements), block=True)
            case tree.Callout(elements, kind, title):
                return call("callout", string(kind), content(title), self._elements(elements))
            case tree.CodeListing(text):
                lines = text.rstrip("\n").expandtabs(4).split("\n")
                wrapped = (with_breaks(line) if len(line) > _CODE_CHARACTERS else line for line in lines)
                return call("raw", string("\n".join(wrapped)), block=True)
            case tree.Divider():
                return "short-rule"
            case tree.PageBreak():
                return "pagebreak(weak: true)"
            case tree.TypedTable(alignments, head, rows):
                cells = (array(map(self._inlines, row)) for row in (head, *rows))
                return call("typed-table", array(alignment or "left" for alignment in alignments), *cells)
            case tree.Equation(source, number, anchor):
                equation = labelled(_displayed(source, number), "place", anchor) if number else _displayed(source)
                return joined([equation, "parbreak()"])
            case tree.FittedEquation(left_side, terms):
                return call("fitted-equation", content(left_side), *map(_term, terms))
            case Table() | tree.DrawnFigure():
                return joined(self._exhibit(element, [], 0))
        assert_never(element)

    def _inlines(self, inlines: tree.Inlines) -> str:
        return joined(map(self._inline, inlines))

    def _inline(self, inline: tree.Inline) -> str:
        match inline:
            case str():
                return content(inline, is_prose=True)
            case tree.Emphasis(inlines, is_strong):
                return call("strong" if is_strong else "emph", self._inlines(inlines))
            case tree.Code(text):
                return breakable(text, "raw")
            case tree.Maths(source, is_displayed):
                return _displayed(source) if is_displayed else formula(source)
            case tree.Link(inlines, url):
                return self._link(url, self._inlines(inlines))
            case tree.LineBreak(is_hard):
                return "linebreak()" if is_hard else "[ ]"
            case tree.FootnoteMark(number):
                return self._footnote(number)
            case tree.CrossReference(kind, name):
                return call("link", label(kind, name), content(inline.text))
        assert_never(inline)

    def _link(self, url: str, words: str) -> str:
        if url and not url.startswith("#"):
            return call("link", string(url), words)
        return call("inner-link", label("place", unquote(url[1:])), words)

    def _footnote(self, number: int) -> str:
        if number in self._cited:
            return call("footnote", label("footnote", str(number)))
        self._cited.add(number)
        return labelled(call("footnote", self._elements(self._footnotes[number - 1])), "footnote", str(number))


def _optional(text: str) -> str:
    return content(text) if text else "none"


def _caption(kind: tree.ExhibitKind, exhibit: Table | tree.DrawnFigure) -> str:
    return content(f"{styled(tree.caption_label(kind, exhibit.number), 'bold')} {exhibit.title}")


def _notes(note: str) -> str:
    return _optional(note and f"{styled(say('exhibits.notes'), 'italic')} {note}")


def _displayed(source: str, number: str = "") -> str:
    return call("fitted", formula(source, is_displayed=True), _optional(number and f"({number})"))


def _term(term: tree.EquationTerm) -> str:
    texts = (term.before.replace(" ", NO_BREAK), term.coefficient, term.error, term.after.replace(" ", NO_BREAK, 1))
    return array([*map(content, texts), "true" if len(term.after) < _LONGEST_UNBROKEN else "false"])


def _leads_to_equation(pair: tree.Elements) -> bool:
    match pair:
        case (tree.Paragraph(inlines), tree.Equation() | tree.FittedEquation()):
            return len(tree.text_of(inlines)) <= _LONGEST_LEAD_IN
    return False


def _lines_of_prose(following: tree.Elements, barriers: set[str]) -> int:
    """About how many lines could move up to fill a page: those before the next heading that a float cannot pass."""
    lines = 0
    for element in following:
        if isinstance(element, tree.PageBreak):
            break
        if isinstance(element, tree.Heading):
            if element.anchor in barriers:
                break
            lines += 3
        elif isinstance(element, tree.Paragraph):
            lines += 1 + len(tree.text_of(element.content)) // _LINE_CHARACTERS
        elif not isinstance(element, Table | tree.DrawnFigure):
            lines += 4
    return lines
