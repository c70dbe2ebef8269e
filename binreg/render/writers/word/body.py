"""The nodes of the document tree as Word's paragraphs, runs and tables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import NamedTuple, assert_never
from urllib.parse import quote, unquote

from docx.opc.packuri import PackURI
from docx.opc.part import Part

from binreg.render import document as tree
from binreg.render.table import Table
from binreg.render.text import italic, plain
from binreg.render.wording import say
from binreg.render.writers.html_text import anchor
from binreg.render.writers.layout import paginate
from binreg.render.writers.widths import longest_word, width
from binreg.render.writers.word import markup, maths, tables
from binreg.render.writers.word.house_style import HouseStyle
from binreg.render.writers.word.lists import STEP, Lists
from binreg.render.writers.word.markup import PLAIN, TWIPS, Look, paragraph, run, runs, tag
from binreg.render.writers.word.references import Bookmarks, with_number

_INDENTS = {"Abstract": 567, "Quote": 567, "Callout": 227}  # as in styles.xml
_TIGHT = tag("spacing", after=30)
_NUMBER_WIDTH = 750  # of the room for an equation's number, in twips
_FIRST_PICTURE = 10_000  # above those in a template's header
_LABEL, _NOTE_MARK = Look("CaptionLabel"), Look("FootnoteReference")


class Block(NamedTuple):
    """Markup that ends in a paragraph, and the way its page is turned."""

    xml: str
    sideways: bool = False


@dataclass(frozen=True)
class Place:
    """What a paragraph stands in."""

    style: str = "BodyText"
    indent: int = 0  # in twips
    depth: int = 0  # of lists
    # The style, list property and runs that mark an item or a footnote. Its first paragraph takes them.
    opening: list[tuple[str, str, str]] = field(default_factory=list)

    def within(self, style: str) -> Place:
        """The same place, inside a quotation or the like."""
        return replace(self, style=style, indent=self.indent + _INDENTS.get(style, 0))


class Body:
    """Writes one file's content, and gathers what it refers to."""

    def __init__(self, house: HouseStyle, report: tree.Report | None = None) -> None:
        """Without a `report`, a table stands alone, and keeps its number as text."""
        self.house, self._report = house, report
        self.lists = Lists(house.template.numbering)
        self.footnotes: dict[int, str] = {}
        self.links: dict[str, str] = {}  # each address's identifier
        self.pictures: dict[str, Part] = {}
        self._bookmarks = Bookmarks()
        body = report.body if report else ()
        self._anchors = {own.anchor for own in body if isinstance(own, tree.Heading | tree.Equation | tree.CitedWork)}
        self._numbers_sections = any(isinstance(own, tree.Heading) and own.number.isdigit() for own in body)
        for exhibit in report.exhibits if report else ():
            self._anchors.add(anchor("table" if isinstance(exhibit, Table) else "figure", exhibit.name))

    def blocks(self, elements: tree.Elements) -> list[Block]:
        """The top level, where a wide table turns its page and takes the headings above it along."""
        blocks: list[Block] = []
        headings, starts_page = "", False
        for element in elements:
            if isinstance(element, tree.PageBreak):
                blocks.append(Block(headings))
                headings, starts_page = "", True
                continue
            own = list(self._table(element)) if isinstance(element, Table) else [Block(self._element(element, Place()))]
            if starts_page:
                own[0], starts_page = own[0]._replace(xml=markup.on_new_page(own[0].xml)), False
            if isinstance(element, tree.Heading):
                headings += own[0].xml
            else:
                blocks += [Block(headings, own[0].sideways), *own]
                headings = ""
        return [*blocks, Block(headings)]

    def elements(self, elements: tree.Elements, place: Place) -> str:
        """Those inside something else."""
        opens_with_text = bool(elements) and isinstance(elements[0], tree.Paragraph)
        mark_alone = self._paragraph("", place) if place.opening and not opens_with_text else ""
        return mark_alone + "".join(self._element(element, place) for element in elements)

    def _element(self, element: tree.Element, place: Place) -> str:
        match element:
            case tree.Placeholder(content):
                return paragraph("Placeholder", self._inlines(content))
            case tree.CitedWork(content, _, identity, label):
                entry = (label and runs(label) + run("<w:tab/>")) + self._inlines(content)
                return paragraph("Bibliography", self._bookmarks.around(identity, entry))
            case tree.Paragraph():
                return "".join(self._around_displays(element, place))
            case tree.Heading():
                return self._heading(element)
            case tree.ItemList():
                return self._list(element, place)
            case tree.Quotation(elements):
                return self.elements(elements, place.within("Quote"))
            case tree.Callout(elements, _, title):
                inside = place.within("Callout")
                return self._paragraph(runs(title), inside, "CalloutTitle") + self.elements(elements, inside)
            case tree.CodeListing(text):
                lines = text.rstrip("\n").expandtabs(4).split("\n")
                return self._paragraph(run("<w:br/>").join(map(runs, lines)), place, "SourceCode")
            case tree.Divider():
                return paragraph("Divider")
            case tree.PageBreak():
                return markup.on_new_page(paragraph("Spacer"))
            case tree.TypedTable():
                return self._typed_table(element)
            case tree.Equation():
                return self._equation(element)
            case tree.FittedEquation():
                return paragraph("FittedEquation", runs(" ").join(maths.fitted(element)))
            case Table():
                return "".join(block.xml for block in self._table(element))
            case tree.DrawnFigure():
                return self._figure(element)
        assert_never(element)

    def _heading(self, heading: tree.Heading) -> str:
        """Its number is that of the other formats, so a template's own numbering is switched off."""
        if heading.number:
            number = self._bookmarks.around(heading.anchor, runs(heading.number))
            label = with_number(tree.text_of(heading.in_full[:1]), heading.number, number)
            content = label + self._inlines(heading.content)
        else:
            content = self._bookmarks.around(heading.anchor, self._inlines(heading.content))
        style = f"Heading{heading.level}"
        is_overruled = (heading.number or self._numbers_sections) and self.house.inherited(style, "w:pPr/w:numPr")
        return paragraph(style, content, tag("numPr", tag("numId", val=0)) if is_overruled else "")

    def _equation(self, equation: tree.Equation) -> str:
        """A number gets a cell of its own: beside any text, Word would shrink the formula's fractions and sums."""
        formula = maths.equation(equation.tex, display=True)
        if not equation.number:
            return paragraph("Equation", formula)
        number = runs("(") + self._bookmarks.counted(equation.anchor, "Equation", equation.number) + runs(")")
        widths = [_NUMBER_WIDTH, int(TWIPS * self.house.room()[0]) - 2 * _NUMBER_WIDTH, _NUMBER_WIDTH]
        texts = [
            paragraph("Equation", content, tag("spacing", after=0) + tag("jc", val=side))
            for content, side in (("", "left"), (formula, "center"), (number, "right"))
        ]
        cells = [tables.table_cell(text, [own], edge="center") for text, own in zip(texts, widths, strict=True)]
        return tables.table(widths, tables.table_row(cells), style="TableNormal") + paragraph("Spacer")

    def _paragraph(self, content: str, place: Place, style: str = "", is_tight: bool = False) -> str:
        first_style, item, mark = place.opening.pop() if place.opening else ("", "", "")
        layout = item + _TIGHT * is_tight
        if place.indent != _INDENTS.get(style.removesuffix("Title") or place.style, 0):
            layout += tag("ind", left=place.indent, hanging=STEP if item else 0)
        return paragraph(style or first_style or place.style, mark + content, layout)

    def _around_displays(self, element: tree.Paragraph, place: Place) -> Iterator[str]:
        """A displayed formula has a paragraph to itself."""
        if place.opening and _is_displayed(element.content[0] if element.content else ""):
            yield self._paragraph("", place)
        for is_displayed, group in groupby(element.content, _is_displayed):
            inlines = list(group)
            if is_displayed:
                yield from (self._equation(tree.Equation(tree.text_of([own]))) for own in inlines)
                continue
            while inlines and isinstance(inlines[0], str | tree.LineBreak) and not tree.text_of(inlines[:1]).strip():
                del inlines[0]
            if inlines:
                inlines[0] = inlines[0].lstrip(" ") if isinstance(inlines[0], str) else inlines[0]
                yield self._paragraph(self._inlines(inlines), place, is_tight=element.is_tight)

    def _list(self, element: tree.ItemList, place: Place) -> str:
        item = self.lists.new(element.start, place.depth)
        first = rest = place.style
        if place.style in ("BodyText", "ListContinue"):
            first, rest = "ListBullet" if element.start is None else "ListNumber", "ListContinue"
        places = (Place(rest, place.indent + STEP, place.depth + 1, [(first, item, "")]) for _ in element.items)
        items = "".join(map(self.elements, element.items, places))
        return items if place.depth else "".join(items.rsplit(_TIGHT, 1))  # the usual space follows a list

    def _typed_table(self, table: tree.TypedTable) -> str:
        """Each column has room for its longest word, and the rest of the line goes to those that would wrap."""
        em = TWIPS * self.house.table_size * self.house.widening
        columns = [list(map(tree.text_of, column)) for column in zip(table.head, *table.rows, strict=True)]
        least = [em * (1.5 + max(map(longest_word, column))) for column in columns]
        more = [max(0, em * (2 + max(map(width, column))) - low) for column, low in zip(columns, least, strict=True)]
        line = TWIPS * self.house.room()[0]
        share = min(1, max(0, line - sum(least)) / max(sum(more), 1))
        widths = [int(min(1, line / sum(least)) * low + share * extra) for low, extra in zip(least, more, strict=True)]
        rows = []
        for index, row in enumerate((table.head, *table.rows)):
            cells = []
            for content, alignment, own in zip(row, table.alignments, widths, strict=True):
                style = "TableText" if index else "TableHeading"
                text = paragraph(style, self._inlines(content), tag("jc", val=alignment or "left"))
                cells.append(tables.table_cell(text, [own], is_ruled=not index, edge="top" if index else "bottom"))
            rows.append(tables.table_row(cells, is_header=not index))
        return tables.table(widths, "".join(rows)) + paragraph("Spacer")

    def _table(self, table: Table) -> Iterator[Block]:
        for index, page in enumerate(paginate(table)):
            caption = self._caption("table", table, is_continued=index > 0)
            grid = tables.Grid(page, self.house).xml()
            yield Block(caption + grid + _note("TableNote", page.table.note), page.sideways)

    def _figure(self, figure: tree.DrawnFigure) -> str:
        across, down = self.house.room()
        words = 90 + 11 * 9 * width(figure.note) / across  # the height of the caption and notes
        scale = min(72, across / figure.width, max(down - words, down / 2) / figure.height)
        number = len(self.pictures) + 1
        name = f"figure{number}"
        self.pictures[name] = Part(PackURI(f"/word/media/{name}.png"), "image/png", figure.picture("png"))
        size = scale * figure.width, scale * figure.height
        picture = markup.picture(name, _FIRST_PICTURE + number, figure.name, plain(figure.alt), *size)
        drawing = paragraph("Figure", picture, keep=bool(figure.note))
        return self._caption("figure", figure) + drawing + _note("FigureNote", figure.note)

    def _caption(self, kind: tree.ExhibitKind, exhibit: Table | tree.DrawnFigure, is_continued: bool = False) -> str:
        target, number = anchor(kind, exhibit.name), exhibit.number
        if not self._report:
            shown = runs(str(number), _LABEL)
        elif is_continued:
            shown = self._bookmarks.reference(target, number, _LABEL)
        else:
            shown = self._bookmarks.counted(target, kind.title(), number, _LABEL)
        label = with_number(tree.caption_label(kind, number), number, shown, _LABEL)
        title = say("exhibits.continued") if is_continued else exhibit.title
        return paragraph("TableCaption" if kind == "table" else "ImageCaption", label + runs(" " + title))

    def _inlines(self, inlines: Sequence[tree.Inline], look: Look = PLAIN) -> str:
        return "".join(self._inline(inline, look) for inline in inlines)

    def _inline(self, inline: tree.Inline, look: Look) -> str:
        match inline:
            case str():
                return runs(inline, look)
            case tree.Emphasis(content, is_strong):
                return self._inlines(content, look._replace(marks=(*look.marks, "bold" if is_strong else "italic")))
            case tree.Code(text):
                return runs(text, look._replace(style="VerbatimChar"))
            case tree.Maths(tex):
                return maths.equation(tex)
            case tree.Link():
                return self._link(inline, look)
            case tree.LineBreak(is_hard):
                return run("<w:br/>") if is_hard else runs(" ", look)
            case tree.FootnoteMark(number):
                return self._footnote(number)
            case tree.CrossReference(kind, name, shown):
                return with_number(inline.text, shown, self._bookmarks.reference(anchor(kind, name), shown, look), look)
        assert_never(inline)

    def _link(self, link: tree.Link, look: Look) -> str:
        """Only a link that leaves the report is coloured."""
        place = unquote(link.url[1:])
        if link.number:
            shown = self._bookmarks.reference(place, link.number, look)
            return with_number(tree.text_of(link.content), link.number, shown, look)
        if not link.url.startswith("#"):
            identifier = self.links.setdefault(quote(link.url, safe="%/:?#&=@+,;~()!$'*"), f"link{len(self.links)}")
            target, look = f'r:id="{identifier}"', look._replace(style="Hyperlink")
        elif place in self._anchors:
            target = f'w:anchor="{self._bookmarks.name(place)}"'
        else:
            return self._inlines(link.content, look)
        tip = f' w:tooltip="{markup.escaped(link.title[:250])}"' if link.title else ""
        return f"<w:hyperlink {target}{tip}>{self._inlines(link.content, look)}</w:hyperlink>"

    def _footnote(self, number: int) -> str:
        """A second mark for one footnote is a reference to the first."""
        key = f"footnote {number}"
        if number in self.footnotes:
            shown = list(self.footnotes).index(number) + 1
            return markup.field(f"NOTEREF {self._bookmarks.name(key)} \\f \\h", str(shown), _NOTE_MARK)
        assert self._report
        place = Place("FootnoteText", opening=[("", "", run("<w:footnoteRef/>", _NOTE_MARK) + runs(" "))])
        self.footnotes[number] = self.elements(self._report.footnotes[number - 1], place)
        return self._bookmarks.around(key, run(tag("footnoteReference", id=number), _NOTE_MARK))


def _is_displayed(inline: tree.Inline) -> bool:
    return isinstance(inline, tree.Maths) and inline.is_displayed


def _note(style: str, note: str) -> str:
    return paragraph(style, runs(f"{italic(say('exhibits.notes'))} {note}")) if note else paragraph("Spacer")
