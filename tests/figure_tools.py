"""A Study whose figures can be looked at in each stage."""

from itertools import combinations

import binreg
from binreg.render.figures import draw_figure, drawing, write_figure


class Study(binreg.Study):
    def __init__(self, path):
        super().__init__(path, project=path.parent)
        self.spec, self.frame = self._spec, self._stages.frame
        self.fit, self.result, self.inputs = self._stages.fit, self._stages.result, self._exhibits.figure_inputs

    def describe(self, name):
        return self._stages.figure_data(name)

    def draw(self, name):
        inputs = self.inputs(name)
        with self.spec.source.locating(), drawing(self.spec.document.theme):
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
