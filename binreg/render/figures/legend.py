"""The legend: its entries flow along lines above the plots, so that it never hides a mark."""

from __future__ import annotations

from collections.abc import Sequence

from binreg.render.figures import lettering
from binreg.render.figures.canvas import Box, Canvas
from binreg.render.figures.chart import LegendEntry
from binreg.render.figures.look import GROUP, NAME, TextStyle

_SAMPLE_WIDTHS = {"line": 20.0, "line and hollow": 20.0, "point": 6.0, "hollow": 6.0, "box": 8.0}
_SPACE = 11.0


def _style(entry: LegendEntry) -> TextStyle:
    return NAME if entry.pen else GROUP


def _lead(entry: LegendEntry) -> float:
    """From an entry's start to its text."""
    return _SAMPLE_WIDTHS[entry.shape] + 4 if entry.pen else 0.0


class Legend:
    """Its entries' places, and the height that they need."""

    def __init__(self, entries: Sequence[LegendEntry], start: float, width: float) -> None:
        """It starts at `start`, above the plots' left edge, or further left if that saves a line."""
        needed = sum(_lead(entry) + lettering.width(entry.text, _style(entry)) + _SPACE for entry in entries) - _SPACE
        start = max(0.0, min(start, width - needed - 0.1)) if needed <= width or start > 60 else start
        self.placed: list[tuple[LegendEntry, float, float, list[str]]] = []
        x, y, bottom = start, 0.0, 0.0
        for entry in entries:
            lines = lettering.wrap(entry.text, _style(entry), width - start - _lead(entry))
            length = _lead(entry) + lettering.widest(lines, _style(entry))
            if x > start and x + length > width:
                x, y = start, bottom
            self.placed.append((entry, x, y, lines))
            x, bottom = x + length + _SPACE, max(bottom, y + len(lines) * NAME.leading + 2)
        self.height = bottom + 3 if entries else 0.0

    def draw(self, canvas: Canvas, left: float, top: float) -> None:
        """With the chart's top left corner at this point of the canvas."""
        for entry, x, y, lines in self.placed:
            canvas.write(left + x + _lead(entry), top + y + len(lines) * NAME.leading / 2, lines, _style(entry))
            _draw_sample(canvas, entry, left + x, top + y + NAME.leading / 2)


def _draw_sample(canvas: Canvas, entry: LegendEntry, left: float, y: float) -> None:
    if not entry.pen:
        return
    right = left + _SAMPLE_WIDTHS[entry.shape]
    if entry.shape == "box":
        canvas.boxes([Box(left, y - 4, right, y + 4)], entry.pen.colour)
    if entry.shape.startswith("line"):
        canvas.line([left, right], [y, y], entry.pen, 1.5)
    if entry.shape in ("point", "hollow", "line and hollow"):
        canvas.markers([(left + right) / 2], [y], entry.pen, 4.8, hollow=entry.shape != "point")
