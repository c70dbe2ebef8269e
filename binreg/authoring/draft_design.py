"""Finds how a file's rows were sampled or grouped: weights, counts, a survey's design, and clusters."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from binreg.arrays import Bools
from binreg.authoring.draft_text import Choice, Draft
from binreg.authoring.roles import Tally

DESIGN_ROLES = ("weight", "perhaps weight", "psu", "strata")
_FEWEST_REPLICATES = 8
_FEWEST_CLUSTERS = 20
Attempt = Callable[[str, Choice], str | None]  # gives the model a key, or says why the data do not allow it


def choose_design(draft: Draft, columns: list[Tally], observed: Bools, attempt: Attempt) -> None:
    """`columns` are all but the outcome, and `observed` marks the rows that have an outcome."""
    _set_aside_replicates(draft, columns)
    columns = [column for column in columns if column.name not in draft.verdicts and len(column.distinct) > 1]
    psus, strata = ([column for column in columns if column.is_called(role)] for role in ("psu", "strata"))
    weights = [column for column in columns if column.is_weight]
    if not weights and (psus or strata):
        weights = [column for column in columns if column.may_be_weight]
    for column in columns:
        if column.may_be_weight:
            draft.verdicts[column.name] = (
                "left out, as it may be a sampling weight: if so, give the model "
                f"`weights: {{column: {column.name}, type: probability}}`"
            )
    for column in (*weights, *psus, *strata):
        draft.verdicts[column.name] = "left out, as it looks like a weight or part of a survey's design"

    def adopt(key: str, choice: Choice, parts: dict[str, str]) -> None:
        objection = attempt(key, choice)
        for name, part in parts.items():
            draft.verdicts[name] = (
                f"left out: it looks like {part}, but cannot serve. {objection}" if objection else part
            )

    if weights:
        name = _best_weight(weights, observed).name
        reason = "so that results describe the population"
        reason += "; the file has several, and the codebook says which suits your variables" * (len(weights) > 1)
        adopt("weights", Choice({"column": name, "type": "probability"}, reason), {name: "the sampling weight"})
    elif counts := _frequency_column(columns):
        choice = Choice({"column": counts.name, "type": "frequency"}, "the file looks like a table of counts")
        adopt("weights", choice, {counts.name: "the number of cases in each row"})
    if psus or (weights and strata):
        keys = {key: found[0].name for key, found in (("strata", strata), ("by", psus)) if found}
        parts = {name: "the survey's PSUs" if key == "by" else "the survey's strata" for key, name in keys.items()}
        adopt("se", Choice({"type": "survey", **keys}, "errors that follow the survey's design"), parts)
    elif units := _clusters(columns, observed):
        reason = f"rows of one `{units.name}` are unlikely to be independent"
        adopt("se", Choice({"type": "cluster", "by": units.name}, reason), {units.name: "the clusters"})


def _set_aside_replicates(draft: Draft, columns: list[Tally]) -> None:
    series = defaultdict(list)
    for column in columns:
        if column.is_named("replicate weight") and column.is_number:
            series[column.name.rstrip("0123456789")].append(column.name)
    for names in series.values():
        if len(names) >= _FEWEST_REPLICATES:
            draft.verdicts |= dict.fromkeys(names, "left out, as it looks like a replicate weight")
            draft.advice.append(
                f"The errors do not use the replicate weights `{names[0]}` to `{names[-1]}`, so they may be too small."
            )


def _best_weight(weights: list[Tally], observed: Bools) -> Tally:
    """That of the smallest subsample which holds the outcome, as NHANES advises."""

    def fit(weight: Tally) -> tuple[int, int]:
        is_positive = weight.values.array > 0
        return int(np.sum(is_positive & observed)), -int(is_positive.sum())

    return max(weights, key=fit)


def _frequency_column(columns: list[Tally]) -> Tally | None:
    """A count, beside columns that only classify and in no more rows than they have combinations."""
    for column in columns:
        others = [other for other in columns if other is not column]
        if column.is_named("frequency") and column.is_whole and all(other.has_few_values for other in others):
            cells = 2 * np.prod([len(other.distinct) for other in others], dtype=float)
            if len(column.values.array) <= cells and column.distinct[-1] >= 10:
                return column
    return None


def _clusters(columns: list[Tally], observed: Bools) -> Tally | None:
    """Of the groupings with enough groups, the coarsest of those named as identifiers, or else of all."""
    groups = [
        column
        for column in columns
        if column.is_group and len(column.distinct) >= _FEWEST_CLUSTERS and not column.values.gaps[observed].any()
    ]
    return min(groups, key=lambda column: (not column.is_named("identifier"), len(column.distinct)), default=None)
