"""Fits and data to the bounded numbers that figures are drawn from. Each type that needs any is in DESCRIBERS."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from binreg.analysis.figures import curves, descriptive, diagnostics
from binreg.analysis.fit import Fit
from binreg.data.frame import Frame
from binreg.errors import blame
from binreg.figure_results import FigureData
from binreg.spec.document import Spec
from binreg.spec.figures import Panels, Single

DESCRIBERS: dict[str, Callable[[Any, Sequence[Fit], Spec], FigureData]] = {
    "overview": curves.overview,
    **dict.fromkeys(["curve", "marginal"], curves.curve),
    "roc": diagnostics.roc,
    "ranked": diagnostics.ranked,
    "calibration": diagnostics.calibration,
    "residuals": diagnostics.residuals,
    **dict.fromkeys(["bars", "mosaic"], descriptive.cross_table),
    "jitter": descriptive.jitter,
    "density": descriptive.density,
    "correlation": descriptive.correlation,
}


def describe_figure(spec: Spec, name: str, frame: Frame, fits: Callable[[str], Fit]) -> FigureData:
    def describe(figure: Single, *key: str | int) -> FigureData:
        if not figure.needs_data:
            return FigureData()
        with blame("figures", name, *key):
            return DESCRIBERS[figure.type](figure, [fits(model) for model in figure.models_used(spec)], spec)

    figure = spec.document.figures[name]
    if isinstance(figure, Panels):
        return FigureData(parts=[describe(part, "figures", index) for index, part in enumerate(figure.figures)])
    return describe(figure)
