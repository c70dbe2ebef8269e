"""The sentences that say how a model was fitted and what it left out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from binreg.analysis.fit import Fit
from binreg.analysis.setup import Setup
from binreg.design.lineage import Lineage
from binreg.design.products import Product
from binreg.errors import counted
from binreg.results import Dropped, Estimate, Note, Status
from binreg.stats.absorbed import with_variation
from binreg.stats.solution import Solution

_MOST_NAMES = 8


def naming(names: Sequence[str], first: int = 0) -> tuple[str, tuple[str, ...]]:
    """`{0}, {1} and {2}`, with the names that fill it; a long list is cut short."""
    slots = [f"{{{first + i}}}" for i in range(min(len(names), _MOST_NAMES))]
    slots += [f"{len(names) - _MOST_NAMES:,} more"] if len(names) > _MOST_NAMES else []
    return " and ".join(filter(None, [", ".join(slots[:-1]), *slots[-1:]])), tuple(names[:_MOST_NAMES])


def model_notes(setup: Setup, coefficients: Sequence[Estimate]) -> Iterator[Note]:
    model = setup.model
    if model.weights:
        yield Note(
            kind="weights",
            text=f"{model.weights.type.capitalize()} weights are given by {{0}}.",
            names=(model.weights.column,),
        )
    if model.trials:
        yield Note(kind="weights", text="The outcome counts events out of {0}.", names=(model.trials,))
    yield from setup.estimator_notes()
    if omitted := _terms(coefficients, "omitted"):
        slots, names = naming(omitted)
        reason = "the fixed effects or earlier terms" if model.absorb else "earlier terms"
        yield Note(kind="omitted", text=f"Omitted as constant or collinear with {reason}: {slots}.", names=names)
    if withheld := _terms(coefficients, "not_estimable"):
        slots, names = naming(withheld)
        text = f"No number for {slots}: it would rest on a single observation."
        yield Note(kind="omitted", text=text, names=names)
    for factor in setup.design.factors:
        if factor.has_moved:
            text = "The reference of {0} is its first level with an estimate."
            yield Note(kind="omitted", text=text, names=(factor.expression,))
    for name, found in Lineage(setup.design, setup.sample).products.items():
        yield _product_note(name, found)
    if not model.is_penalised and (bare := [r.term for r in coefficients if r.status == "ok" and r.std_error is None]):
        slots, names = naming(bare)
        text = f"No standard error for {slots}: too few clusters or rows vary in it to measure one."
        yield Note(kind="caution", text=text, names=names)


def _terms(coefficients: Sequence[Estimate], status: Status) -> list[str]:
    """Each once, in however many equations it has that status."""
    return list(dict.fromkeys(row.term for row in coefficients if row.status == status))


def _product_note(name: str, product: Product) -> Note:
    sources = tuple(dict.fromkeys(product.sources))
    power = "square" if len(product.sources) == 2 else "cube"
    what = f"the {power} of {{1}}" if len(sources) == 1 else "the product of {1} and {2}"
    multiple = "" if product.multiple == 1 else f"{product.multiple:g} times "
    text = f"{{0}} is {multiple}{what}, and moves accordingly in effects and curves."
    return Note(kind="estimator", text=text, names=(name, *sources))


def dropped_rows(
    fit: Fit, solution: Solution, coefficients: Sequence[Estimate]
) -> tuple[tuple[Dropped, ...], list[Note]]:
    """The rows that left during the fit, by cause."""
    setup, sample, rest = fit.setup, fit.sample, fit.perfectly_predicted
    causes = {}
    if fit.model.absorb and rest.any():
        varying = np.zeros(len(sample), bool)
        kept = with_variation(setup.blocks(), setup.fixed_effects, setup.family)
        varying[kept.of_sample(np.arange(len(sample)))] = True
        alone = np.any([way.sizes(sample.counts)[way.codes] == 1 for way in setup.fixed_effects.ways], axis=0)
        causes, rest = {"singleton": alone & ~varying, "constant": ~varying & ~alone}, rest & varying
    causes["separated"] = rest
    dropped = [
        Dropped.model_validate({"cause": c, "rows": len(sample.frame_rows(r))}) for c, r in causes.items() if r.any()
    ]
    notes, (slots, names) = [], naming(_terms(coefficients, "separated"))
    for entry in [*sample.dropped, *dropped]:
        rows = counted(entry.rows, "row")
        if entry.cause == "singleton":
            notes.append(Note(kind="sample", text=f"The fit leaves out {rows} alone in an absorbed group."))
        elif entry.cause == "constant":
            notes.append(Note(kind="sample", text=f"The fit leaves out {rows} in groups whose outcome never varies."))
        elif entry.cause == "separated":
            ending = f"; no finite estimate exists for {slots}." if names else "."
            text = f"The fit leaves out {rows} predicted perfectly (separation){ending}"
            notes.append(Note(kind="separated", text=text, names=names))
    if solution.partly_separated is not None and (partly := solution.partly_separated & ~fit.perfectly_predicted).any():
        rows = counted(len(sample.frame_rows(partly)), "row")
        text = f"In {rows} some level of the outcome is ruled out (separation); no finite estimate exists for {slots}."
        notes.append(Note(kind="separated", text=text, names=names))
    return tuple(dropped), notes
