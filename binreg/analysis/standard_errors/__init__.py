"""One module for each kind of standard error. `spec.standard_errors` lists them with their traits."""

from __future__ import annotations

from binreg.analysis.registry import implementation
from binreg.analysis.standard_errors.base import StandardErrorMethod
from binreg.design.sample import Sample
from binreg.spec.models import Model


def standard_errors_of(model: Model, sample: Sample, seed: int) -> StandardErrorMethod:
    """The model's `se`, read from its sample. Raises what is wrong with the columns that it names."""
    method = implementation(__name__, model.se.traits.implementation, StandardErrorMethod)(model, sample, seed)
    _ = method.dependence
    return method
