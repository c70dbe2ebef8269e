"""What diagrams are made of: words in boxes, arrows, and a plot without axes."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from binreg.arrays import Floats
from binreg.render.figures.axes import Axis
from binreg.render.figures.canvas import Box, Canvas
from binreg.render.figures.chart import Plot
from binreg.render.figures.look import Pen
from binreg.render.figures.marks import Mark

PADDING = 5.0  # between a box and its words
_HEAD = 5.5


def bare_plot(mark: Mark) -> Plot:
    """Notes are placed in it from 0 to 1, starting at the bottom left."""
    axis = Axis(limits=(0, 1), ticks=())
    return Plot(axis, axis, [mark])


def draw_box(canvas: Canvas, box: Box, fill: str, pen: Pen, radius: float = 0.0, width: float = 0.7) -> None:
    """Filled and outlined, its corners rounded by `radius`."""
    inner = box.grown(-radius)
    corners = [(inner.right, inner.bottom), (inner.left, inner.bottom), (inner.left, inner.top)]
    corners.append((inner.right, inner.top))
    angles = np.linspace(0, np.pi / 2, 8 if radius else 1) + np.pi / 2 * np.arange(4)[:, None]
    outline = np.array(corners)[:, None] + radius * np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    seam = [((box.left + box.right) / 2, box.top)]  # on a straight side, where it does not show
    points = np.vstack([seam, *outline[[3, 0, 1, 2]], seam])
    canvas.fill([points], fill)
    canvas.line(points[:, 0], points[:, 1], pen, width)


def draw_arrow(canvas: Canvas, path: ArrayLike, pen: Pen, width: float = 0.8, ends: Sequence[int] = (-1,)) -> None:
    """Along these points, with a head at each of `ends`: 0 for the first point and -1 for the last."""
    points = resampled(path)
    shaft = np.ones(len(points), bool)
    for tip in points[list(ends)]:
        distances = np.linalg.norm(points - tip, axis=1)
        base = points[np.argmin(np.abs(distances - _HEAD))]
        wing = 0.38 * (tip - base)[::-1] * [1, -1]
        canvas.fill([[tip, base + wing, base - wing]], pen.colour)
        shaft &= distances > 0.6 * _HEAD
    canvas.line(points[shaft, 0], points[shaft, 1], pen, width)


def resampled(path: ArrayLike) -> Floats:
    """The same line as many points, evenly spaced."""
    points = np.asarray(path, dtype=float)
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    places = np.linspace(0, along[-1], 600)
    return np.column_stack([np.interp(places, along, values) for values in points.T])
