"""A second, narrow drawing of a figure, since the first would shrink on a phone until nobody could read it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

from binreg.figure_results import OnPhone
from binreg.render.figures.canvas import Canvas
from binreg.render.figures.chart import Chart
from binreg.render.figures.look import INCH, PHONE_WIDTH
from binreg.render.figures.marks import Picture
from binreg.render.figures.sheet import draw_sheet

_PLOT_HEIGHT = 110.0  # where several stand one under another; no page limits their sum


def on_phone(wide: Canvas, charts: Sequence[Chart], headings: Sequence[str]) -> OnPhone | None:
    """The charts in one column. Where that would cost any text, the wide drawing stays, and scrolls."""
    if all(isinstance(plot.marks[0], Picture) for chart in charts for plot in chart.plots if plot.marks):
        return None
    if wide.box.right > 1.08 * PHONE_WIDTH:
        narrow = draw_sheet([_in_one_column(chart) for chart in charts], headings, 1, PHONE_WIDTH, None)
        if not (faults := _faults(narrow)) or faults <= _faults(wide):
            return OnPhone(svg=narrow.figure.svg(), width=narrow.box.right / INCH, height=narrow.box.bottom / INCH)
    return OnPhone(width=wide.box.right / INCH, height=wide.box.bottom / INCH)


def _in_one_column(chart: Chart) -> Chart:
    if len(chart.plots) == 1:
        return chart
    return replace(chart, across=1, plots=[replace(plot, height=plot.height or _PLOT_HEIGHT) for plot in chart.plots])


def _faults(canvas: Canvas) -> int:
    """How many texts are left out or cut short, leave the sheet or run into another."""
    boxes = [box for _, box in canvas.written]
    lost = sum(text == "…" or not canvas.box.grown(0.5).holds(box) for text, box in canvas.written)
    return canvas.left_out + lost + sum(one.overlaps(other) for one, other in combinations(boxes, 2))
