"""The graphs of given functions, such as two links."""

from __future__ import annotations

from binreg.render import numbers
from binreg.render.figures.axes import Axis
from binreg.render.figures.chart import Chart, LegendEntry, Plot
from binreg.render.figures.look import PENS
from binreg.render.figures.scene import Scene
from binreg.render.figures.traces import describe_lines, lines_and_bands
from binreg.render.text import authored, literal
from binreg.render.wording import say, series
from binreg.spec.diagrams import FunctionFigure


def function(figure: FunctionFigure, scene: Scene) -> Chart:
    """A line for each, broken where it has no value."""
    names, curves = list(map(authored, figure.functions)), scene.data.series
    _, lines = lines_and_bands(list(zip(curves, PENS, strict=False)))
    is_share = not any(abs(value) > 1 for curve in curves for value in curve.y)
    y = Axis("percent" if figure.percent and is_share else "plain", grid=True)
    plot = Plot(Axis(limits=(figure.start, figure.to)), y, lines)
    title = say("diagrams.function", functions=series(names))
    alt = say("figures.alt_lines", title=title) + describe_lines(curves, names, numbers.number)
    xlabel = literal("".join(figure.arguments)) or "x"
    if len(names) == 1:
        return Chart([plot], title, alt, xlabel, names[0])
    legend = [LegendEntry(name, pen) for name, pen in zip(names, PENS, strict=False)]
    return Chart([plot], title, alt, xlabel, say("diagrams.value"), legend)
