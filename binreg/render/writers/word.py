"""A table as a Word document: a native table with repeated headers, whose decimal points line up."""

from __future__ import annotations

import io
import zipfile
from collections.abc import Iterator
from xml.sax.saxutils import escape

import docx
from docx.enum.section import WD_ORIENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Mm, Pt

from binreg.render.document import caption_label
from binreg.render.table import Cell, Row, Table, with_depths
from binreg.render.text import NO_BREAK, flat_spans, italic, plain, styled
from binreg.render.wording import say
from binreg.render.writers.base import Writer
from binreg.render.writers.layout import INDENT, TEXT_HEIGHT, TEXT_WIDTH, TablePage, paginate
from binreg.render.writers.plain import cell_text
from binreg.render.writers.widths import aligned_widths, width

_PAPERS = {"a4": (Mm(210), Mm(297)), "letter": (Mm(215.9), Mm(279.4))}
_RUN_STYLES = {  # in the order that Word's schema wants
    "bold": "<w:b/>",
    "italic": "<w:i/>",
    "sup": '<w:vertAlign w:val="superscript"/>',
    "sub": '<w:vertAlign w:val="subscript"/>',
}
_TIMES = {**dict.fromkeys(" .,/", 0.25), **dict.fromkeys("()[]", 0.333), "%": 0.833, "−": 0.564}
_HEAVY, _LIGHT = 10, 4  # rules, in eighths of a point
_WIDER = 1.07  # than LaTeX's line: a reader who lacks the font gets a wider one
_TWIPS = 20  # in a point


class WordWriter(Writer):
    """Each table as a document of its own."""

    def table(self, table: Table) -> bytes:
        return _table_document(table, self.presentation.paper)


def _table_document(table: Table, paper: str) -> bytes:
    pages = paginate(table)
    word = docx.Document()
    _set_up(word, paper, pages[0])
    word.core_properties.title = plain(table.title)[:250]
    word.core_properties.author = word.core_properties.comments = ""
    for index, page in enumerate(pages):
        title = say("exhibits.continued") if index else table.title
        caption = styled(caption_label("table", table.number), "bold") + " " + title
        layout = '<w:keepNext/><w:spacing w:before="240" w:after="120"/><w:jc w:val="center"/>'
        parts = [_paragraph(caption, layout, page.size + 1), _Grid(page).xml(), _notes(page)]
        for element in list(parse_xml(f"<w:body {nsdecls('w')}>{''.join(parts)}</w:body>")):
            word.element.body.sectPr.addprevious(element)
    file = io.BytesIO()
    word.save(file)
    return _undated(file)


def _set_up(word: docx.document.Document, paper: str, page: TablePage) -> None:
    section, normal = word.sections[0], word.styles["Normal"]
    short, long = _PAPERS[paper]
    section.page_width, section.page_height = (long, short) if page.sideways else (short, long)
    section.orientation = WD_ORIENT.LANDSCAPE if page.sideways else WD_ORIENT.PORTRAIT
    section.left_margin = section.right_margin = Pt((section.page_width.pt - _line_width(page)) / 2)
    section.top_margin = section.bottom_margin = Mm(22)
    normal.font.name, normal.font.size = "Times New Roman", Pt(page.size)
    normal.paragraph_format.space_after, normal.paragraph_format.line_spacing = Pt(0), 1


def _line_width(page: TablePage) -> float:
    return TEXT_HEIGHT if page.sideways else _WIDER * TEXT_WIDTH


def _table_width(page: TablePage) -> float:
    return min(_line_width(page), 1.15 * page.width * page.size)


def _notes(page: TablePage) -> str:
    margin = max(0, round(_TWIPS * (_line_width(page) - _table_width(page)) / 2))
    layout = f'<w:spacing w:before="80"/><w:ind w:left="{margin}" w:right="{margin}"/>'
    note = f"{italic(say('exhibits.notes'))} {page.table.note}" if page.table.notes else ""
    return _paragraph(note, layout, max(page.size - 1, 8))


def _paragraph(text: str, layout: str, size: int | None = None) -> str:
    runs = []
    for span in flat_spans(text):
        marks = [mark for style, mark in _RUN_STYLES.items() if style in span.styles]
        if size:
            marks.insert(sum("vertAlign" not in mark for mark in marks), f'<w:sz w:val="{2 * size}"/>')
        content = escape(span.text)
        runs.append(f'<w:r><w:rPr>{"".join(marks)}</w:rPr><w:t xml:space="preserve">{content}</w:t></w:r>')
    return f"<w:p><w:pPr>{layout}</w:pPr>{''.join(runs)}</w:p>"


class _Grid:
    def __init__(self, page: TablePage) -> None:
        self.page, self.table = page, page.table
        self.em = _TWIPS * page.size
        ems = [page.stub + page.lead, *(own + page.gap for own in page.widths)]
        self.widths = [round(_TWIPS * _table_width(page) * own / sum(ems)) for own in ems]
        self.aligned = [aligned_widths(self.table.column(index)) for index in range(len(page.widths))]

    def xml(self) -> str:
        margins = "".join(f'<w:{side} w:w="0" w:type="dxa"/>' for side in ("left", "right"))
        return (
            f'<w:tbl><w:tblPr><w:tblW w:w="{sum(self.widths)}" w:type="dxa"/><w:jc w:val="center"/>'
            f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{margins}</w:tblCellMar></w:tblPr><w:tblGrid>'
            + "".join(f'<w:gridCol w:w="{own}"/>' for own in self.widths)
            + f"</w:tblGrid>{''.join(self._head())}{''.join(self._body())}</w:tbl>"
        )

    def _head(self) -> Iterator[str]:
        header = self.table.header()
        layout = '<w:keepNext/><w:spacing w:before="30" w:after="30"/>'
        for headings in header:
            top = _HEAVY if headings is header[0] else 0
            bottom = _LIGHT if headings is header[-1] else 0
            stub = self.table.stub if headings is header[-1] else ""
            cells = [self._cell(_paragraph(stub, layout), 0, 1, top, bottom, "bottom")]
            for heading in headings:
                # A paragraph's own rule stops short of its neighbours', as in booktabs.
                rule = f"<w:keepNext/><w:pBdr>{_rule('bottom', _LIGHT)}</w:pBdr>" if heading.ruled else "<w:keepNext/>"
                inset = '<w:ind w:left="50" w:right="50"/>' if heading.ruled else ""
                own = layout.replace("<w:keepNext/>", rule) + inset + '<w:jc w:val="center"/>'
                cells.append(
                    self._cell(_paragraph(heading.text, own), heading.start + 1, heading.span, top, bottom, "bottom")
                )
            yield f"<w:tr><w:trPr><w:cantSplit/><w:tblHeader/></w:trPr>{''.join(cells)}</w:tr>"

    def _body(self) -> Iterator[str]:
        for section in self.table.sections:
            rule = _HEAVY if section is self.table.sections[-1] else _LIGHT
            is_tall = False  # whether the label wraps, and so shares a cell with the rows under it
            for (row, depth), following in zip(with_depths(section), [*section[1:], None], strict=True):
                if row.kind != "under":
                    is_tall = bool(depth) and width(row.label) > 0.8 * self.page.label_width(row)
                stays = not row.cells or (following.kind == "under" if following else rule == _HEAVY)
                spacing = (
                    f'<w:spacing w:before="{0 if row.kind == "under" else 50}" w:after="{0 if following else 50}"/>'
                )
                cells = self._cells(row, is_tall, "<w:keepNext/>" if stays else "", spacing, 0 if following else rule)
                yield f"<w:tr><w:trPr><w:cantSplit/></w:trPr>{''.join(cells)}</w:tr>"

    def _cells(self, row: Row, is_tall: bool, keep: str, spacing: str, rule: int) -> Iterator[str]:
        indent = f'<w:ind w:left="{round(self.em * INDENT)}"/>' if row.indented else ""
        label = _paragraph(row.printed_label, keep + spacing + indent)
        merge = {"under": "<w:vMerge/>", "plain": '<w:vMerge w:val="restart"/>'}.get(row.kind, "")
        stub = self._cell(label, 0, 1 if row.cells else len(self.widths), 0, rule)
        yield stub.replace("<w:tcBorders>", merge + "<w:tcBorders>", 1) if is_tall else stub
        for index, cell in enumerate(row.cells):
            yield self._cell(self._content(cell, index, keep, spacing), index + 1, 1, 0, rule)

    def _content(self, cell: Cell, index: int, keep: str, spacing: str) -> str:
        if not cell.is_aligned:
            layout = f'{keep}{spacing}<w:jc w:val="center"/>'
            return _paragraph(cell_text(cell), layout, max(4, self.page.size // 2) if cell.bars else None)
        left, right = self.aligned[index][cell.align]
        margin = (self.widths[index + 1] - self.em * (left + right)) / 2
        room = max(0, round(0.7 * margin + self.em * (right - _times_width(cell.halves()[1]))))
        return _paragraph(
            cell.text.replace(" ", NO_BREAK),
            f'{keep}{spacing}<w:ind w:left="-{self.em}" w:right="{room}"/><w:jc w:val="right"/>',
        )

    def _cell(self, content: str, start: int, span: int, top: int, bottom: int, edge: str = "top") -> str:
        grid_span = f'<w:gridSpan w:val="{span}"/>' if span > 1 else ""
        return (
            f'<w:tc><w:tcPr><w:tcW w:w="{sum(self.widths[start : start + span])}" w:type="dxa"/>{grid_span}'
            f"<w:tcBorders>{_rule('top', top)}{_rule('bottom', bottom)}</w:tcBorders>"
            f'<w:vAlign w:val="{edge}"/></w:tcPr>{content}</w:tc>'
        )


def _times_width(text: str) -> float:
    """In ems. Indents line the numbers up, since a decimal tab follows the reader's own decimal mark."""
    return sum(
        _TIMES.get(c, 0.5) * (0.62 if "sup" in span.styles else 1) for span in flat_spans(text) for c in span.text
    )


def _rule(side: str, weight: int) -> str:
    return f'<w:{side} w:val="single" w:sz="{weight}" w:space="1" w:color="000000"/>' if weight else ""


def _undated(file: io.BytesIO) -> bytes:
    """The archive without the time of writing, so that the same table gives the same bytes."""
    result = io.BytesIO()
    with zipfile.ZipFile(file) as dated, zipfile.ZipFile(result, "w") as undated:
        for name in dated.namelist():
            undated.writestr(zipfile.ZipInfo(name), dated.read(name), zipfile.ZIP_DEFLATED)
    return result.getvalue()
