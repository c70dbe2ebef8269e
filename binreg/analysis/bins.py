"""The limits of bins that were cut at quantiles, which their names (Q1, Q2, …) do not tell."""

from __future__ import annotations

from collections.abc import Iterable
from math import floor, log10

import numpy as np

from binreg.data.frame import Frame
from binreg.language.nodes import Call
from binreg.language.parser import parse_expression
from binreg.messages import Formatted, Labelled, Listed, Message, message
from binreg.spec.document import Spec


def quantile_bin_notes(spec: Spec, frame: Frame, names: Iterable[str]) -> tuple[Message, ...]:
    """A sentence for each of these columns that `cut` with `quantiles` derived."""
    notes = []
    for name in dict.fromkeys(names):
        derived = spec.document.data.derive.get(name)
        if derived and derived.quantiles and (definition := frame[name].definition):
            breaks = _inner_breaks(definition)
            limits = _rounded(breaks)
            is_exact = [limit.number for limit in limits] == breaks
            notes.append(
                message(
                    f"descriptive.bins_{derived.closed}",
                    variable=Labelled(name),
                    limits=message(
                        f"descriptive.limits_{'exact' if is_exact else 'rounded'}",
                        limits=Listed(tuple(limits), most=len(limits)),
                    ),
                )
            )
    return tuple(notes)


def _inner_breaks(definition: str) -> list[float]:
    """From the rule `cut(x, c(-Inf, 1.5, 4, Inf), …)`."""
    call = parse_expression(definition)
    assert isinstance(call, Call) and isinstance(call.arguments[1], Call)
    return [float(str(node)) for node in call.arguments[1].arguments[1:-1]]


def _rounded(breaks: list[float]) -> list[Formatted]:
    """To two figures of the narrowest bin's width, since a quantile in full is often one row's value."""
    size = float(np.diff(breaks).min()) if len(breaks) > 1 else abs(breaks[0]) / 10
    decimals = 1 - floor(log10(size)) if size else 0
    may_be_years = breaks[0] >= 1000 and breaks[-1] < 2200
    if may_be_years:
        decimals = max(decimals, 0)
    return [Formatted(round(limit, decimals) + 0.0, ".12g" if may_be_years else ",.12g") for limit in breaks]
