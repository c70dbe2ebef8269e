"""The legend: its entries flow along lines above the plots, so that it never hides a mark."""

from __future__ import annotations

from collections.abc import Sequence

from binreg.render.figures import lettering
from binreg.render.figures.canvas import Box, Canvas
from binreg.render.figures.chart import Key
from binreg.render.figures.look import GROUP, NAME, TextStyle

_SAMPLE_WIDTHS = {"line": 20.0, "line and hollow": 20.0, "point": 6.0, "hollow": 6.0, "box": 8.0}
_SPACE = 11.0


def _style(key: Key) -> TextStyle:
    return NAME if key.pen else GROUP


def _lead(key: Key) -> float:
    """From an entry's start to its text."""
    return _SAMPLE_WIDTHS[key.shape] + 4 if key.pen else 0.0


class Legend:
    """Its entries' places, and the height that they need."""

    def __init__(self, keys: Sequence[Key], start: float, width: float) -> None:
        """It starts at `start`, above the plots' left edge, or further left if that saves a line."""
        needed = sum(_lead(key) + lettering.width(key.text, _style(key)) + _SPACE for key in keys) - _SPACE
        start = max(0.0, min(start, width - needed - 0.1)) if needed <= width or start > 60 else start
        self.entries: list[tuple[Key, float, float, list[str]]] = []
        x, y, bottom = start, 0.0, 0.0
        for key in keys:
            lines = lettering.wrap(key.text, _style(key), width - start - _lead(key))
            length = _lead(key) + lettering.widest(lines, _style(key))
            if x > start and x + length > width:
                x, y = start, bottom
            self.entries.append((key, x, y, lines))
            x, bottom = x + length + _SPACE, max(bottom, y + len(lines) * NAME.leading + 2)
        self.height = bottom + 3 if keys else 0.0

    def draw(self, canvas: Canvas, left: float, top: float) -> None:
        """With the chart's top left corner at this point of the canvas."""
        for key, x, y, lines in self.entries:
            canvas.write(left + x + _lead(key), top + y + len(lines) * NAME.leading / 2, lines, _style(key))
            _draw_sample(canvas, key, left + x, top + y + NAME.leading / 2)


def _draw_sample(canvas: Canvas, key: Key, left: float, y: float) -> None:
    if not key.pen:
        return
    right = left + _SAMPLE_WIDTHS[key.shape]
    if key.shape == "box":
        canvas.boxes([Box(left, y - 4, right, y + 4)], key.pen.colour)
    if key.shape.startswith("line"):
        canvas.line([left, right], [y, y], key.pen, 1.5)
    if key.shape in ("point", "hollow", "line and hollow"):
        canvas.markers([(left + right) / 2], [y], key.pen, 4.8, hollow=key.shape != "point")
