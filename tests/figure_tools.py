"""Figures made in process, without the pipeline, so that tests can look at each stage."""

from functools import cache
from itertools import combinations

from binreg.analysis.figures import describe_figure
from binreg.analysis.fitting import fit_model
from binreg.analysis.summary import summarise_model
from binreg.data.prepare import prepare
from binreg.figure_results import FigureData
from binreg.render.figures import draw_figure, drawing, write_figure
from binreg.render.labels import Labels
from binreg.spec.load import load_spec


class Study:
    def __init__(self, path):
        self.spec = load_spec(path)
        self.frame = prepare(self.spec)
        self.fit = cache(lambda name: fit_model(self.spec, name, self.frame))
        self.result = cache(lambda name: summarise_model(self.spec, self.fit(name), self.fit))

    def describe(self, name):
        with self.spec.source.locating():
            described = describe_figure(self.spec, name, self.frame, self.fit)
        return FigureData.model_validate_json(described.model_dump_json())

    def inputs(self, name):
        results = {model: self.result(model) for model in self.spec.document.figures[name].models_used(self.spec)}
        return self.spec, name, self.describe(name), results, Labels(self.spec, {}, results.values())

    def draw(self, name):
        inputs = self.inputs(name)
        with self.spec.source.locating(), drawing():
            return draw_figure(*inputs)

    def write(self, name, folder, png=False):
        folder.mkdir(exist_ok=True)
        with self.spec.source.locating():
            return write_figure(*self.inputs(name), folder, png)


def texts(canvas):
    return [text for text, _ in canvas.written]


def faults(canvas):
    """Text that leaves the sheet or runs into other text."""
    clipped = [text for text, box in canvas.written if not canvas.box.grown(0.01).holds(box)]
    return clipped + [(a, b) for (a, one), (b, other) in combinations(canvas.written, 2) if one.overlaps(other)]
