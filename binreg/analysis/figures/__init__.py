"""Fits and data to the bounded numbers that figures are drawn from. Each type that needs any is in DESCRIBERS."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from binreg.analysis.bins import quantile_bin_notes
from binreg.analysis.figures import curves, descriptive, diagnostics, overview
from binreg.analysis.fit import Fit
from binreg.analysis.fitting import setup_of
from binreg.data.frame import Frame
from binreg.design.lineage import Lineage
from binreg.errors import KeyPath, blame
from binreg.figure_results import FigureData
from binreg.spec.document import Spec
from binreg.spec.figures import Curve, Marginal, Panels, Single

DESCRIBERS: dict[str, Callable[[Any, Sequence[Fit], Spec], FigureData]] = {
    "overview": overview.overview,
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
    """The numbers that one figure of the spec is drawn from. `fits` gives a model's fit by its name."""
    described = []
    for key, part in _parts(spec, name):
        with blame(*key):
            own = [fits(model) for model in part.models_used(spec)] if part.needs_data else []
            data = DESCRIBERS[part.type](part, own, spec) if own else FigureData()
            shown = [dimension.name for dimension in (data.x, data.y, data.by) if dimension and dimension.name]
            described.append(data.model_copy(update={"limits": quantile_bin_notes(spec, frame, shown)}))
    return FigureData(parts=described) if isinstance(spec.document.figures[name], Panels) else described[0]


def check_figure(spec: Spec, name: str, frame: Frame) -> None:
    """Raises what can be known without fitting."""
    for key, part in _parts(spec, name):
        with blame(*key):
            for column in part.columns():
                with blame(*[field for field, value in part if value == column][:1]):
                    frame[column]
            if isinstance(part, Curve | Marginal):
                setups = (setup_of(spec, model, frame) for model in part.models_used(spec))
                curves.applicable(part, part.x, {setup.name: Lineage(setup.design, setup.sample) for setup in setups})


def _parts(spec: Spec, name: str) -> list[tuple[KeyPath, Single]]:
    figure = spec.document.figures[name]
    if isinstance(figure, Panels):
        return [(("figures", name, "figures", index), part) for index, part in enumerate(figure.figures)]
    return [(("figures", name), figure)]
