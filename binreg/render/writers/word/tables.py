"""Native tables, with headers that repeat and decimal points that line up."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from binreg.render.table import Cell, Row, with_depths
from binreg.render.text import NO_BREAK, plain
from binreg.render.writers.layout import INDENT, TablePage
from binreg.render.writers.plain import cell_text
from binreg.render.writers.widths import aligned_widths, width
from binreg.render.writers.word.house_style import HouseStyle
from binreg.render.writers.word.markup import TWIPS, Look, paragraph, runs, tag

_MARGIN = 50  # on each side of a cell, in twips
_RULE = tag("bottom", val="single", sz=4, space=1, color="auto")
_CENTRED = tag("jc", val="center")
_TIMES = {
    **dict.fromkeys(" .,/\u00a0\u202f", 0.25),
    **dict.fromkeys("()[]", 0.333),
    "%": 0.833,
    **dict.fromkeys("−+<>", 0.564),
}
_GAP = 0.9  # the least space between columns, in ems
_USUAL_SIZE = 10  # that `paginate` gives a table with room to spare
_MOST_UNBROKEN = 24  # rows. Word's tables do not float, so a longer one kept whole would leave a page half blank


def table(widths: Sequence[int], rows: str, title: str = "", style: str = "ReportTable") -> str:
    """Rows in columns of these widths, in twips. `title` is for screen readers."""
    margins = "".join(tag(side, w=_MARGIN, type="dxa") for side in ("left", "right"))
    properties = [
        tag("tblStyle", val=style),
        tag("tblW", w=sum(widths), type="dxa"),
        tag("tblLayout", type="fixed"),
        tag("tblCellMar", margins),
        tag("tblLook", val="0620"),  # has a header row, and no bands
        tag("tblCaption", val=title[:250]) if title else "",
    ]
    grid = "".join(tag("gridCol", w=own) for own in widths)
    return tag("tbl", tag("tblPr", "".join(properties)) + tag("tblGrid", grid) + rows)


def table_row(cells: Sequence[str], is_header: bool = False) -> str:
    """A row that no page break divides. A header repeats on each page."""
    return tag("tr", tag("trPr", "<w:cantSplit/>" + "<w:tblHeader/>" * is_header) + "".join(cells))


def table_cell(content: str, widths: Sequence[int], is_ruled: bool = False, edge: str = "top", merge: str = "") -> str:
    """A cell across columns of these widths, with its content at an `edge`."""
    span = tag("gridSpan", val=len(widths)) if len(widths) > 1 else ""
    rule = tag("tcBorders", _RULE) if is_ruled else ""
    properties = tag("tcW", w=sum(widths), type="dxa") + span + merge + rule + tag("vAlign", val=edge)
    return tag("tc", tag("tcPr", properties) + content)


class Grid:
    """A table, or some of its columns, fitted to the width of the page."""

    def __init__(self, page: TablePage, house: HouseStyle) -> None:
        self.page, self.table = page, page.table
        line, usual = house.room(page.sideways)[0], house.table_size
        ems = [own + _GAP for own in (page.stub, *page.widths)]
        needed = sum(ems) * house.widening
        size = min(usual if page.size == _USUAL_SIZE else page.size, usual, max(int(2 * line / needed) / 2, 5))
        self.look = Look(size=size if size < usual else 0)
        self.em = TWIPS * size * house.widening
        whole = line if needed * size > 0.45 * line else max(0.5 * line, 1.4 * needed * size)
        self.widths = [int(TWIPS * whole * own / sum(ems)) for own in ems]
        self.aligned = [aligned_widths(self.table.column(index)) for index in range(len(page.widths))]

    def xml(self) -> str:
        """The table alone, without its caption and notes."""
        return table(self.widths, "".join([*self._head(), *self._body()]), plain(self.table.title))

    def _head(self) -> Iterator[str]:
        header = self.table.header()
        for headings in header:
            is_last = headings is header[-1]
            content = self._paragraph("TableHeading", self.table.stub if is_last else "", tag("jc", val="left"))
            cells = [table_cell(content, self.widths[:1], is_last, "bottom")]
            for heading in headings:
                # A paragraph's own rule stops short of its neighbours', as in booktabs.
                rule = tag("pBdr", _RULE) if heading.ruled and not is_last else ""
                content = self._paragraph("TableHeading", heading.text, rule)
                cells.append(table_cell(content, self.widths[heading.start + 1 :][: heading.span], is_last, "bottom"))
            yield table_row(cells, is_header=True)

    def _body(self) -> Iterator[str]:
        is_short = sum(map(len, self.table.sections)) <= _MOST_UNBROKEN
        for section in self.table.sections:
            is_last = section is self.table.sections[-1]
            is_tall = False  # whether the label wraps, and so shares a cell with the rows under it
            for (row, depth), following in zip(with_depths(section), [*section[1:], None], strict=True):
                if row.kind != "under":
                    is_tall = bool(depth) and width(row.label) > 0.8 * self.page.label_width(row)
                is_near_end = is_last and any(row is other for other in section[-4:])
                keep = is_short or is_near_end or not row.cells or bool(depth)
                yield table_row(list(self._cells(row, is_tall, keep, is_ruled=not following and not is_last)))

    def _cells(self, row: Row, is_tall: bool, keep: bool, is_ruled: bool) -> Iterator[str]:
        style = "TableTextBeneath" if row.kind == "under" else "TableText"
        indent = tag("ind", left=round(self.em * INDENT)) if row.indented else ""
        label = self._paragraph(style, row.printed_label, indent, keep)
        merge = tag("vMerge", val="continue" if row.kind == "under" else "restart") if is_tall else ""
        yield table_cell(label, self.widths[:1] if row.cells else self.widths, is_ruled, merge=merge)
        for index, cell in row.spanning():
            if cell.bars:
                content = paragraph(style, runs(cell_text(cell), Look(size=5)), _CENTRED, keep)
            elif cell.is_aligned:
                content = self._paragraph(style, cell.text.replace(" ", NO_BREAK), self._lined_up(cell, index), keep)
            else:
                content = self._paragraph(style, cell.text, _CENTRED, keep)
            yield table_cell(content, self.widths[index + 1 :][: cell.span], is_ruled)

    def _paragraph(self, style: str, text: str, layout: str, keep: bool = False) -> str:
        """Its mark shrinks with its text, or an empty cell would heighten its row."""
        mark = tag("rPr", tag("sz", val=round(2 * self.look.size))) if self.look.size else ""
        return paragraph(style, runs(text, self.look), layout + mark, keep)

    def _lined_up(self, cell: Cell, index: int) -> str:
        """By an indent, since a decimal tab follows the reader's own decimal mark."""
        left, right = self.aligned[index][cell.align]
        spare = self.widths[index + 1] - 2 * _MARGIN - self.em * (left + right)
        before = sum(_TIMES.get(character, 0.5) for character in plain(cell.halves()[0]))
        # In a font wider than expected, a number runs into the margin rather than breaking.
        return tag("ind", left=max(0, round(spare / 2 + self.em * (left - before))), right=-round(self.em))
