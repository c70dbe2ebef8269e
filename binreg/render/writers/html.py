"""A table as HTML with real headers. templates/report.css gives it its look."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from html import escape

from binreg.render.table import Cell, Heading, Row, Table, with_depths
from binreg.render.text import Span, plain, spans

_TAGS = {"italic": "i", "bold": "b", "sup": "sup", "sub": "sub"}
_MOST_UPRIGHT = 9  # columns; with more, a table is printed sideways
_SHORT_LABEL = 16  # characters; longer labels need room kept for them
_AS_ZEROS = str.maketrans("123456789", "0" * 9)


def markup(text: str) -> str:
    return "".join(map(_span, spans(text)))


def _span(span: Span) -> str:
    if "maths" in span.styles:
        from binreg.render.maths import mathml

        return mathml(span.text)
    result = escape(span.text, quote=False)
    for style in reversed(span.styles):
        result = f"<{_TAGS[style]}>{result}</{_TAGS[style]}>"
    return result


def anchor(kind: str, name: str) -> str:
    return f"{kind}-" + re.sub(r"[^\w.+-]", lambda found: f"~{ord(found[0]):x}", name)


def fragment(table: Table) -> str:
    identity = anchor("table", table.name)
    columns = [_Padding(table.column(index)) for index in range(len(table.columns))]
    is_wordy = any(len(row.label) > _SHORT_LABEL for row in table.rows if row.cells and row.kind != "under")
    lines = [
        f'<figure class="table{" wide" * (len(columns) > _MOST_UPRIGHT)}{" wordy" * is_wordy}" id="{identity}">',
        f'<figcaption id="{identity}-title"><b>Table {table.number}.</b> {markup(table.title)}</figcaption>',
        f'<div class="scroll" tabindex="0" role="group" aria-label="{escape(plain(table.title))}">',
        f'<table aria-labelledby="{identity}-title">',
        "<thead>",
        *_head(table),
        "</thead>",
    ]
    for section in table.sections:
        lines += ["<tbody>", *(_row(row, depth, columns) for row, depth in with_depths(section)), "</tbody>"]
    notes = [f'<p class="notes"><i>Notes:</i> {markup(table.note)}</p>'] * bool(table.notes)
    return "\n".join([*lines, "</table>", "</div>", *notes, "</figure>"])


def _head(table: Table) -> Iterator[str]:
    header = table.header()
    for headings in header:
        has_stub = table.stub and headings is header[-1]
        stub = f'<th scope="col" class="stub">{markup(table.stub)}</th>' if has_stub else '<td class="stub"></td>'
        yield f"<tr>{stub}{''.join(map(_heading, headings))}</tr>"


def _heading(heading: Heading) -> str:
    span = f' colspan="{heading.span}"' * (heading.span > 1)
    if not heading.text:
        return f"<td{span}></td>"
    ruled = ' class="ruled"' * heading.ruled
    return f'<th scope="col{"group" * (heading.span > 1)}"{span}{ruled}>{markup(heading.text)}</th>'


def _row(row: Row, depth: int, columns: Sequence[_Padding]) -> str:
    classes = " ".join([row.kind] * (row.kind != "plain") + ["indented"] * row.indented)
    opening = f'<tr class="{classes}">' if classes else "<tr>"
    if not row.cells:
        return f'{opening}<th scope="rowgroup" colspan="{len(columns) + 1}"><span>{markup(row.label)}</span></th></tr>'
    cells = "".join(_cell(cell, padding) for cell, padding in zip(row.cells, columns, strict=True))
    span = f' rowspan="{depth + 1}"' * bool(depth)
    label = f'<th scope="row" class="stub"{span}>{markup(row.label)}</th>' * (row.kind != "under")
    return f"{opening}{label}{cells}</tr>"


def _cell(cell: Cell, padding: _Padding) -> str:
    if cell.bars:
        bars = "".join(f"M{3 * i} 12v-{12 * bar:.1f}h2.6V12z" for i, bar in enumerate(cell.bars) if bar)
        box = f'viewBox="0 0 {3 * len(cell.bars)} 12" preserveAspectRatio="none"'
        return f'<td><svg class="bars" role="img" aria-label="Histogram" {box}><path d="{bars}"/></svg></td>'
    if cell.is_aligned:
        return f"<td{padding.attributes(cell)}>{markup(cell.text)}</td>"
    kind = "left" if cell.align == "left" else "words" if len(cell.text) > 24 else ""
    return f'<td class="{kind}">{markup(cell.text)}</td>' if kind else f"<td>{markup(cell.text)}</td>"


class _Padding:
    """Lines numbers up in any font: the style sheet pads each with the characters that its neighbours have."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        self.most: dict[tuple[str, int], str] = {}
        for align, halves in dict.fromkeys((cell.align, _shape(cell)) for cell in cells if cell.is_aligned):
            for side, half in enumerate(halves):
                known = self.most.get((align, side), "")
                self.most[align, side] = known + _lacking(half, known)

    def attributes(self, cell: Cell) -> str:
        pads = (_lacking(self.most[cell.align, side], half) for side, half in enumerate(_shape(cell)))
        return "".join(f' data-{side}="{escape(pad)}"' for side, pad in zip("lr", pads, strict=True) if pad)


def _shape(cell: Cell) -> tuple[str, ...]:
    return tuple(plain(half).translate(_AS_ZEROS) for half in cell.halves())


@lru_cache(maxsize=1024)
def _lacking(wanted: str, present: str) -> str:
    return "".join((Counter(wanted) - Counter(present)).elements())
