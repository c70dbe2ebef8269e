"""Finds regressors that were saved as the logarithm of another, or as its square about some centre."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from binreg.arrays import Floats
from binreg.language.nodes import Call, Name, Node, Number, number_text

_FEWEST_VALUES = 8  # of the source; a curve can be put through any function of fewer
LARGEST_MISS = 0.02  # in standard deviations of the column


@dataclass(frozen=True)
class Curve:
    """A constant plus multiples of these terms in one source."""

    name: str
    terms: Callable[[Floats], list[Floats]]
    nodes: Callable[[Name], list[Node]]

    def fitted(self, source: Floats, target: Floats) -> tuple[Floats, Floats]:
        """The least-squares coefficients, the constant first, and the residuals."""
        terms = np.array(self.terms(source))
        centred = terms - terms.mean(axis=1, keepdims=True)
        scale = np.linalg.norm(centred, axis=1)
        slopes = np.linalg.lstsq(centred.T / scale, target - target.mean())[0] / scale
        return np.append(target.mean() - terms.mean(axis=1) @ slopes, slopes), target - target.mean() - slopes @ centred

    def rule(self, source: str, coefficients: Floats) -> Node:
        """The curve with these coefficients, as an expression."""
        constant, *slopes = (Number(value, number_text(value)) for value in coefficients.tolist())
        rule: Node = constant
        for slope, node in zip(slopes, self.nodes(Name(source)), strict=True):
            rule = Call("+", (rule, Call("*", (slope, node))))
        return rule


LINE = Curve("line", lambda x: [x], lambda x: [x])
CURVES = (
    Curve("logarithm", lambda x: [np.log(x)], lambda x: [Call("log", (x,))]),
    Curve("logarithm", lambda x: [np.log1p(x)], lambda x: [Call("log1p", (x,))]),
    Curve("parabola", lambda x: [x, x * x], lambda x: [x, Call("*", (x, x))]),
)


@np.errstate(all="ignore")
def likely_curves(columns: Mapping[str, Floats]) -> Iterator[tuple[str, str, Curve]]:
    """Each target, source and curve that nearly fit on these few rows, the closest first."""
    names, x = list(columns), np.array(list(columns.values()))
    has_values = np.count_nonzero(np.diff(np.sort(x, axis=1), axis=1), axis=1) + 1 >= _FEWEST_VALUES
    targets, found = _unit(x - x.mean(axis=1, keepdims=True)), []
    for curve in CURVES:
        unexplained, earlier = np.ones((len(x), len(x))), list[Floats]()
        for term in curve.terms(x):  # Gram-Schmidt, for all sources at once
            term = term - term.mean(axis=1, keepdims=True)
            for other in earlier:
                term = term - np.sum(term * other, axis=1, keepdims=True) * other
            earlier.append(_unit(term))
            unexplained -= (targets @ earlier[-1].T) ** 2
        is_close = (unexplained < LARGEST_MISS**2) & has_values & ~np.eye(len(x), dtype=bool)
        for target, source in np.argwhere(is_close):
            found.append((unexplained[target, source], names[target], names[source], curve))
    return (candidate[1:] for candidate in sorted(found, key=lambda candidate: candidate[0]))


def _unit(rows: Floats) -> Floats:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)
