"""The fit stage: a model's coefficients and covariance, with the notes that explain them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from binreg.analysis.first_stage import instrument_findings
from binreg.analysis.fit import Findings, Fit
from binreg.analysis.lone_levels import lone_directions, lone_rows
from binreg.analysis.notes import model_notes, perfectly_predicted
from binreg.analysis.penalty import penalise
from binreg.analysis.rows import finite, measure, numbers_of
from binreg.analysis.sample import common_columns
from binreg.analysis.setup import Setup, set_up
from binreg.analysis.uncertainty import Uncertainty
from binreg.arrays import Bools, Floats
from binreg.data.frame import Frame
from binreg.design.references import with_usable_references
from binreg.errors import UserError, blame
from binreg.results import Estimate, Status
from binreg.spec.document import Spec
from binreg.stats.parallel import single_threaded_blas
from binreg.stats.solution import Solution


def setup_of(spec: Spec, name: str, frame: Frame) -> Setup:
    common = common_columns(spec, frame)
    with blame("models", name):
        return set_up(name, spec.models[name], frame, spec.document.level, spec.document.seed, common)


def check_model(spec: Spec, name: str, frame: Frame) -> Setup:
    """Raises what can be known without fitting."""
    setup = setup_of(spec, name, frame)
    with blame("models", name):
        _ = setup.structure, setup.estimator, setup.blocks()
    return setup


def fit_model(spec: Spec, name: str, frame: Frame) -> Fit:
    setup = setup_of(spec, name, frame)
    with blame("models", name):
        return fit_setup(setup, with_index=True)


@single_threaded_blas()
def fit_setup(setup: Setup, with_index: bool = False) -> Fit:
    """`with_index` is for a caller who will ask for predictions, and spares them making the matrix again."""
    _ = setup.structure  # a mistake in `se` should not wait for the fit
    lone = lone_rows(setup.design, setup.sample)
    setup = _with_usable_references(setup, lone)
    if not (penalty := setup.model.penalty):
        return _fit(setup, Findings(), lone, with_index and not setup.model.iv)
    with blame("penalty"):
        coefficients, findings = penalise(setup, penalty)
    selected = (coefficients != 0) | (np.arange(len(coefficients)) == 0)
    directions = lone_directions(setup, lone, np.zeros(len(lone), bool))
    withheld = np.count_nonzero(directions, axis=0) > 0
    if path := findings.path:
        shown = {term: path.coefficients[term] for term in compress(setup.design.names[1:], ~withheld[1:])}
        findings = findings.model_copy(update={"path": path.model_copy(update={"coefficients": shown})})
    if penalty.refit:
        return _fit(replace(setup, selected=selected), findings, lone)
    statuses: list[Status] = [
        "not_estimable" if is_withheld else "ok" if chosen else "unselected"
        for chosen, is_withheld in zip(selected, withheld, strict=True)
    ]
    rows = [
        Estimate(model=setup.name, block="coef", term=term, pieces=pieces, estimate=finite(value), status=status)
        for term, pieces, value, status in zip(
            setup.design.names, setup.design.pieces, np.where(withheld, np.nan, coefficients), statuses, strict=True
        )
    ]
    update = {"estimates": (*rows, *findings.estimates), "notes": (*findings.notes, *model_notes(setup, rows))}
    findings = findings.model_copy(update=update)
    return Fit(setup, coefficients, None, np.zeros((0, len(rows))), lone=directions, findings=findings)


def _with_usable_references(setup: Setup, unusable: Bools) -> Setup:
    design = with_usable_references(setup.design, setup.sample, unusable)
    return setup if design is setup.design else replace(setup, design=design)


def _fit(setup: Setup, earlier: Findings, lone: Bools, with_index: bool = False) -> Fit:
    data = setup.blocks()
    solution = setup.solve(data)
    at_limit = np.ones(len(data), bool)
    at_limit[slice(None) if solution.data.positions is None else solution.data.positions] = False
    if setup.selected is None and (moved := _with_usable_references(setup, lone | at_limit)) is not setup:
        return _fit(moved, earlier, lone, with_index)
    _refuse_exact_fit(setup, solution)
    uncertainty, absorbed = Uncertainty(setup, solution), solution.absorbed
    covariance = uncertainty.covariance(setup.estimator, data)
    levels, directions = absorbed.levels if absorbed else None, _unknown_directions(setup, solution)
    fit = Fit(setup, solution.original_coefficients, covariance, *directions, solution.data.positions, levels)
    fit = replace(fit, lone=(withheld := lone_directions(setup, lone, at_limit)))
    vars(fit)["solution"] = solution
    rows = _coefficient_rows(fit, _statuses(setup, solution, np.count_nonzero(withheld, axis=0) > 0))
    dropped, dropped_notes = perfectly_predicted(fit, rows)
    measures = [measure(setup.name, term, value) for term, value in uncertainty.measures(covariance).items()]
    stages, stage_notes = instrument_findings(setup, solution, data) if setup.model.iv else ([], [])
    findings = Findings(
        estimates=(*rows, *measures, *earlier.estimates, *stages),
        notes=(*uncertainty.notes(covariance), *earlier.notes, *model_notes(setup, rows), *stage_notes, *dropped_notes),
        dropped=dropped,
        path=earlier.path,
        parameters=solution.parameters,
        rank=solution.collinear.rank,
        log_likelihood=solution.log_likelihood,
        squared_error=solution.squared_error,
        within_squares=absorbed.within_squares if absorbed else None,
    )
    index = data.per_row(lambda block: fit.coefficients @ block.x) if with_index and data.is_in_memory else None
    return replace(fit, findings=findings, index=index)  # without the solution, which holds the blocks


def _refuse_exact_fit(setup: Setup, solution: Solution) -> None:
    """Its residuals are rounding errors, from which every term would get stars."""
    if setup.model.is_linear and np.linalg.norm(solution.residuals) <= 1e-11 * np.linalg.norm(setup.sample.outcome):
        raise UserError(
            f"The regressors give `{setup.design.formula.outcome}` exactly, so there is no uncertainty to estimate.",
            "Leave out what the outcome was computed from.",
            key=("formula",),
        )


def _statuses(setup: Setup, solution: Solution, withheld: Bools) -> list[Status]:
    statuses = np.full(setup.design.width, "ok", object)
    statuses[withheld] = "not_estimable"
    statuses[solution.infinite] = "separated"
    statuses[~solution.collinear.kept] = "omitted"
    if setup.selected is not None:
        statuses[~setup.selected] = "unselected"
    return statuses.tolist()


def _unknown_directions(setup: Setup, solution: Solution) -> tuple[Floats, Floats]:
    """Those of infinite terms and empty cells, then those of terms omitted whole, which are as if never written."""
    kept, terms = solution.collinear.kept, setup.design.terms
    has_cells = [kept[term.span].any() or (len(term.factors) > 1 and not setup.model.absorb) for term in terms]
    is_cell = np.repeat(np.array(has_cells), [len(kept[term.span]) for term in terms])[~kept]
    matters = np.ones(len(is_cell), bool) if setup.selected is None else setup.selected[~kept]
    null = solution.collinear.null
    return np.vstack([solution.escapes, null[is_cell & matters]]), null[~is_cell & matters]


def _coefficient_rows(fit: Fit, statuses: Sequence[Status]) -> list[Estimate]:
    estimated = np.array(statuses) == "ok"
    numbers = numbers_of(fit.infer(fit.coefficients[estimated], np.eye(len(statuses))[estimated], linear=True))
    return [
        Estimate(model=fit.name, block="coef", term=term, pieces=pieces, status=status, **(next(numbers) if ok else {}))
        for term, pieces, status, ok in zip(fit.design.names, fit.design.pieces, statuses, estimated, strict=True)
    ]
