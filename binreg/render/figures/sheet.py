"""Charts on one canvas, side by side and row under row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from binreg.render.figures import lettering
from binreg.render.figures.canvas import Canvas
from binreg.render.figures.chart import Chart
from binreg.render.figures.layout import Layout
from binreg.render.figures.look import INCH, PAGE_HEIGHT, TEXT_WIDTH, WIDEST, TextStyle

_EDGE = 3.0
_GAP = 16.0
_PANEL = TextStyle(9.5, bold=True)


@dataclass(frozen=True)
class _Row:
    """Its charts' first plots start at one height, whatever their headings and legends need."""

    layouts: list[Layout]
    headings: list[list[str]]

    @property
    def heading_height(self) -> float:
        return _PANEL.height(max(map(len, self.headings)), gap=3)

    @property
    def head(self) -> float:
        return self.heading_height + max(layout.head for layout in self.layouts)

    @property
    def height(self) -> float:
        return self.head + max(layout.height - layout.head for layout in self.layouts)


def draw_sheet(
    charts: Sequence[Chart], headings: Sequence[str], across: int, width: float, inches_high: float | None
) -> Canvas:
    """The charts in rows of `across`, each under its heading, on a canvas `width` points wide."""
    across = min(across, len(charts))

    def lay_out(width: float, stretch: float = 0.0) -> tuple[list[_Row], float]:
        cell = (width - 2 * _EDGE - _GAP * (across - 1)) / across
        widths = [cell if len(charts) == 1 else min(cell, chart.width) for chart in charts]
        layouts = [Layout(chart, own, stretch) for chart, own in zip(charts, widths, strict=True)]
        lines = [lettering.wrap(heading, _PANEL, cell) for heading in headings]
        rows = [_Row(layouts[i : i + across], lines[i : i + across]) for i in range(0, len(charts), across)]
        return rows, sum(row.height for row in rows) + _GAP * (len(rows) - 1) + 2 * _EDGE

    rows, height = lay_out(width)
    if inches_high:
        rows, height = lay_out(width, (inches_high * INCH - height) / sum(len(row.layouts[0].rows) for row in rows))
    elif height > PAGE_HEIGHT and width == TEXT_WIDTH and not any(p.aspect for chart in charts for p in chart.plots):
        width = min(width * height / PAGE_HEIGHT, WIDEST)  # a page will shrink it, and it should still fill the line
        rows, height = lay_out(width)
    cell = max((width - 2 * _EDGE + _GAP) / across, *(layout.width + _GAP for row in rows for layout in row.layouts))
    canvas, top = Canvas(cell * across - _GAP + 2 * _EDGE, height), _EDGE
    for row in rows:
        for column, (layout, heading) in enumerate(zip(row.layouts, row.headings, strict=True)):
            canvas.write(_EDGE + column * cell, top + len(heading) * _PANEL.leading / 2, heading, _PANEL)
            layout.draw(canvas, _EDGE + column * cell + (cell - _GAP - layout.width) / 2, top + row.head - layout.head)
        top += row.height + _GAP
    return canvas
