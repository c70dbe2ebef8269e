"""A first spec for a user's own file: commented, and tried on the data so that it builds."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from binreg.analysis.fitting import check_model, fit_model
from binreg.data.frame import Column, Frame, unknown_column
from binreg.data.prepare import prepare_lazily
from binreg.errors import UserError, counted, listed, shorten
from binreg.language.nodes import Name
from binreg.spec.data import DataFile
from binreg.spec.document import Spec
from binreg.spec.load import spec_from
from binreg.spec.source import Source

_MOST_REGRESSORS, _MOST_TRIALS, _MOST_LEVELS, _MOST_LISTED = 8, 24, 12, 200
_IDENTIFIER = re.compile(r"(^|[\W_])(id|key|index|uuid)$|^(id|unnamed|rownames?)([\W_]|$)", re.IGNORECASE)
_WEIGHT = re.compile(r"^(wt|wgt|pweight|freq$)|_(wt|wgt)$|psu$|stra(ta|tum)?$", re.IGNORECASE)
_CODES = (-999, -99, -98, -9, 999, 9_999, 99_999, 999_999)
_FAMILY_HINTS = {"logit": "or probit, cloglog, lpm, poisson", "ols": "since the outcome has more than two values"}


@dataclass
class _Draft:
    data: dict[str, str]  # the keys that say where the file is and how to read it
    outcome: str
    event: str | None = None
    family: str = "logit"
    regressors: list[str] = field(default_factory=list)
    trials: int = 0

    def formula(self, *more: str) -> str:
        return f"{Name(self.outcome)} ~ {' + '.join(str(Name(n)) for n in (*self.regressors, *more)) or '1'}"

    def spec(self, formula: str) -> Spec:
        variables = {self.outcome: {"event": self.event}} if self.event else {}
        models = {"main": {"formula": formula, "family": self.family}}
        return spec_from({"data": self.data | {"variables": variables}, "models": models}, Source(), Path("draft.yaml"))

    def frame(self) -> Frame:
        return prepare_lazily(self.spec("y ~ ."))


def draft_spec(file: Path, outcome: str | None, specs_folder: Path, settings: dict[str, str]) -> tuple[str, str]:
    """The spec's name and text."""
    draft = _Draft(settings | {"path": str(file)}, outcome or "")
    try:
        frame = draft.frame()
    except UserError as error:
        cause, fix = error.problems[0].cause, error.problems[0].fix.replace("the spec's folder", "this folder")
        if any(f"`{key}" in fix for key in DataFile.model_fields):
            fix += " With `binreg init`, give such a key as `--set KEY=VALUE`."
        raise UserError(cause, fix) from None
    if not outcome:
        raise UserError("`--data` needs `--outcome`.", f"Name one of {listed(frame.names, 40)}.")
    if outcome not in frame.names:
        raise unknown_column(outcome, frame.names)
    _choose_outcome(draft, frame)
    frame = draft.frame() if draft.event else frame
    remarks = {name: _remark(name, draft, frame) for name in frame.names[:_MOST_LISTED]}
    draft.data["path"] = Path(os.path.relpath(file.resolve(), specs_folder.resolve())).as_posix()
    name = re.sub(r"[^\w-]+", "_", file.name.partition(".")[0]).strip("_") or "study"
    return name, _text(draft, frame, remarks)


def _choose_outcome(draft: _Draft, frame: Frame) -> None:
    values = frame[draft.outcome].take()
    present, counts = np.unique(values.array[~values.gaps], return_counts=True)
    try:
        check_model(draft.spec(draft.formula()), "main", frame)
    except UserError as error:
        if len(present) == 2:
            draft.event = values.text(present[np.argmin(counts)])
        elif len(present) > 2 and not values.coding:
            draft.family = "ols"
        elif len(present) > 2:
            cause = f"`{draft.outcome}` has {len(present):,} values ({listed(map(values.text, present), 6)}), not two."
            raise UserError(cause, "Choose a column of yes and no, or a numeric one.") from None
        else:
            raise UserError(error.problems[0].cause, "Choose another outcome.") from None


def _remark(name: str, draft: _Draft, frame: Frame) -> str:
    """Describes a column, and takes it into the draft's formula if it suits."""
    try:
        column = frame[name]
    except UserError as error:
        return f"cannot be read: {error.problems[0].cause}"
    description, objection = _describe(name, column, frame.n_rows)
    if name == draft.outcome or objection:
        return f"{description}; {'the outcome' if name == draft.outcome else f'left out, {objection}'}"
    if len(draft.regressors) < _MOST_REGRESSORS and draft.trials < _MOST_TRIALS:
        draft.trials += 1
        if not _fits_well(draft, name, frame):
            return f"{description}; left out, as it predicts the outcome perfectly or repeats other columns"
        draft.regressors.append(name)
    return description


def _describe(name: str, column: Column, n_rows: int) -> tuple[str, str | None]:
    values = column.take()
    distinct, gaps = np.unique(values.array[~values.gaps]), int(values.gaps.sum())
    if len(distinct) < 2:
        return "one value" if len(distinct) else "empty", "as it does not vary"
    if values.coding:
        few = len(distinct) <= _MOST_LEVELS
        text = counted(len(distinct), "level") + (f": {shorten(', '.join(map(values.text, distinct)))}" if few else "")
    elif values.is_date:
        text = f"dates from {values.text(distinct[0])} to {values.text(distinct[-1])}"
    else:
        text = f"numbers from {distinct[0]:,.6g} to {distinct[-1]:,.6g}"
    is_serial = len(distinct) == n_rows and np.all(np.diff(distinct) == 1)
    ends = [(distinct[0], distinct[1]), (distinct[-1], distinct[-2])]
    codes = [end for end, near in ends if end in _CODES and abs(end - near) > 5 and not values.coding]
    objections = {
        "as it has many levels": values.coding and len(distinct) > _MOST_LEVELS,
        "as it looks like an identifier": _IDENTIFIER.search(name) or (is_serial and not values.coding),
        "as it looks like a weight or part of a survey's design": _WEIGHT.search(name),
        "as it holds dates": values.is_date,
        "as it is often missing": gaps > 0.2 * n_rows,
        f"as {codes[0] if codes else 0:g} looks like a code for `missing`": codes,
        "as a formula cannot spell its name": "`" in name or name == ".",
    }
    return text + f"; {gaps:,} missing" * bool(gaps), next((why for why, holds in objections.items() if holds), None)


def _fits_well(draft: _Draft, name: str, frame: Frame) -> bool:
    try:
        fit = fit_model(draft.spec(draft.formula(name)), "main", frame)
    except UserError:
        return False
    return fit.left is None and all(estimate.status == "ok" for estimate in fit.findings.estimates)


def _scalar(text: str) -> str:
    is_plain = re.fullmatch(r"[\w./][\w./ ~+-]*(?<! )", text) and text.lower() != "null"
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _text(draft: _Draft, frame: Frame, remarks: dict[str, str]) -> str:
    width = min(30, max(map(len, remarks)))
    unlisted = len(frame.names) - len(remarks)
    first = draft.regressors[0] if draft.regressors else "column"
    lines = [
        f"title: {_scalar(f'What goes with {draft.outcome}?')}",
        "",
        f"# The file has {counted(frame.n_rows, 'row')} and these columns:",
        *(f"#   {name:<{width}}  {remark}" for name, remark in remarks.items()),
        *([f"#   and {unlisted:,} more"] if unlisted else []),
        "data:",
        *(f"  {key}: {_scalar(value)}" for key, value in reversed(draft.data.items())),
        "  # filter: age >= 18",
        "  variables:",
        f"    {_scalar(draft.outcome)}:",
        f"      label: {_scalar(frame[draft.outcome].label or draft.outcome)}",
        *(
            [f"      event: {_scalar(draft.event)}  # the rarer value: is it the one to explain?"]
            if draft.event
            else []
        ),
        f"    # {_scalar(first)}:",
        "    #   label: Its name in tables",
        "    #   type: categorical  # for numbers that stand for groups",
        "    #   missing: [-99]",
        "",
        "# These regressors are merely the first that suit. Choose your own; formulas are R's.",
        "models:",
        "  main:",
        f"    formula: {_scalar(draft.formula())}",
        f"    family: {draft.family}  # {_FAMILY_HINTS[draft.family]}",
        "    # se:  # robust (HC1) by default",
        "    #   type: cluster",
        "    #   by: group_column",
        "",
        "# That is a whole report: the sample, a regression table, marginal effects and a figure.",
        "# Add `effects`, `tests`, `tables`, `figures` and `report` to choose your own.",
    ]
    return "\n".join([*lines, ""])
