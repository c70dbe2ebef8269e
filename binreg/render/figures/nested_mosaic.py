"""Hartigan and Kleiner's mosaic: columns by one variable, rows within them by a second, and tiles by a third."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from binreg.arrays import Floats
from binreg.render import numbers
from binreg.render.figures import lettering
from binreg.render.figures.axes import Axis
from binreg.render.figures.chart import Plot
from binreg.render.figures.look import NAME, PAPER, RULE, Pen
from binreg.render.figures.marks import Mark, PlotArea, Tile, Tiles
from binreg.render.figures.remarks import EndLabels, spread

_GAPS = 0.07  # the most of each side that goes to the gaps between groups


def nested_plot(table: Floats, columns: Sequence[str], rows: Sequence[str], title: str, colours: Sequence[str]) -> Plot:
    """`table` holds counts by column, row and tile, and `title` heads the rows. Without rows, tiles are stacked."""
    tiles, column_names, row_names = [], [], {}
    for column, (left, right), cells in zip(columns, _parts(table.sum(axis=(1, 2))), table, strict=True):
        if not cells.any():
            continue
        column_names.append(((left + right) / 2, column))
        for index, ((top, bottom), counts) in enumerate(zip(_parts(cells.sum(axis=1)), cells, strict=True)):
            if counts.any() or index not in row_names:
                row_names[index] = 1 - (top + bottom) / 2
            for level in np.flatnonzero(counts).tolist():
                start, end = counts[:level].sum() / counts.sum(), counts[: level + 1].sum() / counts.sum()
                share = numbers.percent(end - start, 0)
                texts = [f"{numbers.count(round(counts[level]))} ({share})", share]
                if rows:
                    first, last = left + start * (right - left), left + end * (right - left)
                    tiles.append(Tile(first, last, 1 - bottom, 1 - top, colours[level], texts))
                else:
                    tiles.append(Tile(left, right, start, end, colours[level], texts))
    marks: list[Mark] = [Tiles(tiles), _ColumnNames(column_names)]
    if rows:
        ends = [(y, rows[index], Pen(RULE)) for index, y in row_names.items()]
        marks.append(EndLabels(1, [*ends, (1, title, Pen(PAPER))]))
    axis = Axis(limits=(0, 1), ticks=())
    return Plot(axis, axis, marks, height=230)


def _parts(sizes: Floats) -> list[tuple[float, float]]:
    """From 0 to 1, in proportion. An empty part keeps its gap, so that all columns have the same scale."""
    gap = min(0.015, _GAPS / len(sizes))
    lengths = sizes / sizes.sum() * (1 - gap * (len(sizes) - 1))
    ends = np.cumsum(lengths + gap) - gap
    return list(zip(ends - lengths, ends, strict=True))


@dataclass(frozen=True)
class _ColumnNames(Mark):
    """Under the columns, moved apart where those are narrow, with a line to each."""

    clipped = False

    names: Sequence[tuple[float, str]]

    def strips(self) -> tuple[float, float]:
        longest = lettering.widest([name for _, name in self.names], NAME)
        return 0, NAME.height(min(4, int(longest * len(self.names) // 150) + 1), gap=9)

    def draw(self, area: PlotArea) -> None:
        box, most = area.box, int(self.strips()[1] // NAME.leading)
        room = (box.right - box.left) / len(self.names) - 4
        texts = [lettering.wrap(name, NAME, room) for _, name in self.names]
        texts = [lines if len(lines) <= most else [*lines[: most - 1], lines[most - 1][:-2] + "…"] for lines in texts]
        middles = area.x([middle for middle, _ in self.names])
        places = spread(middles, np.array([lettering.widest(lines, NAME) + 4 for lines in texts]), box.left, box.right)
        area.canvas.segments((middles, box.bottom + 1), (places, box.bottom + 6), Pen(RULE), 0.4)
        for x, lines in zip(places, texts, strict=True):
            area.canvas.write(x, box.bottom + 7 + NAME.height(len(lines)) / 2, lines, NAME, "centre")
