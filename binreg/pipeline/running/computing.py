"""The steps that read rows of data. Each returns its record, and puts anything bigger into `store`."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from binreg.analysis.fit import Fit
from binreg.analysis.fitting import fit_model
from binreg.analysis.store import load_fit, save_fit
from binreg.analysis.summary import check_requests, summarise_model, write_fitted
from binreg.data.frame import Frame
from binreg.data.level_labels import check_level_labels
from binreg.data.prepare import prepare as prepare_frame
from binreg.data.store import load_frame, save_frame
from binreg.errors import UserError
from binreg.pipeline.expectations import check_expectations
from binreg.pipeline.planning.plan import Plan, Step
from binreg.pipeline.running.recent import Recent
from binreg.pipeline.running.sizes import is_big
from binreg.pipeline.state.housekeeping import prune
from binreg.pipeline.state.records import Prepared
from binreg.results import Record

_frames = Recent[Frame](most=4)
_fits = Recent[Fit](most=8)


def prepare(plan: Plan, step: Step, store: Path) -> Record:
    """Read the data files, derive and filter, and store the columns."""
    prune(plan, "prepare")  # each failed build of a changing file would otherwise leave one more copy of it
    if is_big(plan, step):
        _fits.clear()
        _frames.clear()
    frame = prepare_frame(plan.spec, plan.request.scratch)
    save_frame(frame, store)
    labels = {}
    for name in frame.columns:
        with suppress(UserError):  # a column that only `.` swept in troubles the models that use it
            labels[name] = frame[name].label
    return Prepared(
        rows=frame.n_rows, columns=len(frame.columns), labels={name: label for name, label in labels.items() if label}
    )


def check(plan: Plan, step: Step, store: Path) -> None:
    """Hold the data to `expect`, and see that each level's label, effect and test applies to something."""
    check_level_labels(plan.spec.document.data, _frame(plan))
    check_expectations(plan.spec, _frame(plan))
    check_requests(plan.spec, _frame(plan))


def fit(plan: Plan, step: Step, store: Path) -> None:
    """Estimate one model, and store its coefficients and covariance."""
    fitted = _remembered(plan, step, lambda: fit_model(plan.spec, step.name, _frame(plan)))
    save_fit(fitted, store)


def summarise(plan: Plan, step: Step, store: Path) -> Record:
    """Compute one model's measures, effects and tests."""
    return summarise_model(plan.spec, _fit(plan, step.name), partial(_fit, plan))


def export(plan: Plan, step: Step, store: Path) -> None:
    """Write one model's fitted values."""
    (store / "fitted").mkdir(parents=True)
    write_fitted(_fit(plan, step.name), store / "fitted" / f"{step.name}.csv")


def table(plan: Plan, step: Step, store: Path) -> Record:
    """Compute the numbers of one table of the data."""
    from binreg.analysis.tables import describe_table

    return describe_table(plan.spec, step.name, _frame(plan), partial(_fit, plan))


def figure(plan: Plan, step: Step, store: Path) -> Record:
    """Compute the numbers of one figure."""
    from binreg.analysis.figures import describe_figure

    return describe_figure(plan.spec, step.name, _frame(plan), partial(_fit, plan))


def _frame(plan: Plan) -> Frame:
    """Always the stored table, so that a first build and a later one compute from the same thing."""
    return _frames.get(plan, lambda: load_frame(plan.store(plan.steps["prepare", ""])))


def _fit(plan: Plan, name: str) -> Fit:
    step = plan.steps["fit", name]
    return _remembered(plan, step, lambda: load_fit(plan.store(step), plan.spec, name, _frame(plan)))


def _remembered(plan: Plan, step: Step, make: Callable[[], Fit]) -> Fit:
    return _fits.get((plan, step), make, alone=is_big(plan, step))
