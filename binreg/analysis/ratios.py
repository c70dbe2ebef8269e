"""Effects that are read off the coefficients: odds and risk ratios, rescaled coefficients, and crude versions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from math import exp
from typing import Any

from binreg.analysis.fit import Fit
from binreg.analysis.fitting import fit_setup
from binreg.analysis.profiles import Profiles
from binreg.design.learn import learn_design
from binreg.errors import UserError
from binreg.language.nodes import variables_of
from binreg.results import Estimate, Note
from binreg.spec.effects import Effect


def coefficient_effect(fit: Fit, block: str, effect: Effect) -> tuple[list[Estimate], list[Note]]:
    rows = list(_crude(fit)) if effect.crude else fit.findings.estimates[: fit.design.width]
    if effect.variables:
        reached = fit.lineage.reached(frozenset(effect.variables))
        rows = [row for row in rows if any(not reached.isdisjoint(piece.variables) for piece in row.pieces)]
    rows = [_stepped(fit, row, effect) for row in rows]
    if effect.type != "coefficient":
        rows = [_exponentiated(row) for row in rows]
    crude = Note(
        kind="estimator", text="Crude estimates come from one model for each variable, on the same rows.", block=block
    )
    return [row.model_copy(update={"block": block}) for row in rows], [crude] * effect.crude


def _crude(fit: Fit) -> Iterator[Estimate]:
    """A variable keeps all its terms, such as a square; terms that mix variables have no crude estimate."""
    setup, formula = fit.setup, fit.design.formula
    for name in fit.lineage.own_variables:
        alone = {name} | fit.lineage.reached(frozenset([name])) & fit.lineage.followers
        if terms := tuple(term for term in formula.terms if alone.issuperset(variables_of(*term))):
            design = learn_design(replace(formula, intercept=True, terms=terms), fit.sample, bool(fit.model.absorb))
            try:
                rows = fit_setup(replace(setup, design=design)).findings.estimates[: design.width]
            except UserError:  # such as complete separation by this variable: the others still have estimates
                columns = zip(design.names, design.pieces, strict=True)
                rows = tuple(
                    Estimate(model=fit.name, block="", term=t, pieces=p, status="not_estimable") for t, p in columns
                )
            yield from (row for row in rows if row.pieces)


def _stepped(fit: Fit, row: Estimate, effect: Effect) -> Estimate:
    """A step applies to a numeric variable that enters as itself."""
    piece, profiles = row.pieces[0] if len(row.pieces) == 1 else None, Profiles(fit.lineage)
    if not piece or piece.variables != (piece.expression,) or not (step := effect.step_for(piece.expression)):
        return row
    if fit.lineage.is_categorical(piece.expression) or profiles.two_values(piece.expression) == (0, 1):
        return row
    size, change = profiles.step(piece.expression, step)
    ends = ("conf_low", "conf_high")
    update: dict[str, Any] = {"change": change, "draws": tuple(sorted(draw * size for draw in row.draws))}
    sources = {"estimate": "estimate", **dict(zip(ends, ends if size > 0 else ends[::-1], strict=True))}
    update |= {key: value * size for key, source in sources.items() if (value := getattr(row, source)) is not None}
    update |= {key: None for key, source in sources.items() if getattr(row, source) is None}
    update["std_error"] = row.std_error and row.std_error * abs(size)
    update["statistic"] = row.statistic and row.statistic * (1 if size > 0 else -1)
    return row.model_copy(update=update)


def _exponentiated(row: Estimate) -> Estimate:
    """The interval and the p-value stay those of the log scale."""

    def power(value: float | None) -> float | None:
        return None if value is None or value > 700 else exp(value)

    update: dict[str, Any] = {key: power(getattr(row, key)) for key in ("estimate", "conf_low", "conf_high")}
    update["std_error"] = update["estimate"] and row.std_error and update["estimate"] * row.std_error
    update["draws"] = tuple(exp(min(draw, 700)) for draw in row.draws)
    if row.status == "ok" and update["estimate"] is None:
        update["status"] = "not_estimable"
    return row.model_copy(update=update)
