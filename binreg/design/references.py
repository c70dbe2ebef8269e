"""Moves a factor's reference off a level that nothing can be compared with."""

from __future__ import annotations

import numpy as np

from binreg.arrays import Bools
from binreg.data.expressions import Scope, evaluate
from binreg.design.design import Design, Factor
from binreg.design.sample import Sample


def with_usable_references(design: Design, sample: Sample, unusable: Bools) -> Design:
    """Where all rows of a reference are `unusable`, the first level with other rows takes its place.

    A reference that the spec names stays.
    """
    if not unusable.any():
        return design
    scope = Scope.of(sample.frame, sample.in_frame(np.flatnonzero(~unusable)), design.constants)

    def reference(factor: Factor) -> int:
        if not factor.coding or factor.coding.reference is not None or unusable.all():
            return factor.reference
        usable = np.bincount(factor.positions(evaluate(factor.node, scope)), minlength=len(factor.coding.levels)) > 0
        return factor.reference if usable[factor.reference] else int(usable.argmax())

    return design.with_references([reference(factor) for factor in design.factors])
