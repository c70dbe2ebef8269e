"""Chooses the family for an outcome that is not yes/no: a scale, unordered levels, counts, shares or amounts."""

from __future__ import annotations

import numpy as np

from binreg.arrays import Floats
from binreg.authoring.codes import has_thin_tail
from binreg.authoring.draft_text import Choice, Draft
from binreg.authoring.roles import Tally
from binreg.authoring.scales import in_scale_order, looks_graded
from binreg.language.nodes import Name

_LONGEST_SCALE = 11  # from 0 to 10


def choose_for_levels(draft: Draft, outcome: Tally) -> None:
    """An ordered logit where the file or the wording gives an order, and otherwise a multinomial logit."""
    coding = outcome.values.coding
    assert coding
    if coding.is_ordered:
        _order(draft, "the file orders the outcome's levels")
    elif levels := in_scale_order(outcome.texts):
        draft.variables[outcome.name]["levels"] = Choice(levels, "from low to high")
        _order(draft, "the outcome reads like a rating scale")
    elif coding.codes and looks_graded(outcome.texts):
        _order(draft, f"the outcome's codes look like a scale, from `{outcome.texts[0]}` up")
    else:
        _leave_unordered(draft, outcome)


def choose_for_numbers(draft: Draft, outcome: Tally, others: list[Tally]) -> None:
    """`others` are the file's other columns, one of which may be a count's exposure."""
    low, high = outcome.distinct[[0, -1]]
    can_be_count = outcome.is_whole and low >= 0
    exposure = _exposure(outcome, others) if can_be_count else None
    if low >= 0 and high <= 1:
        draft.model["family"] = Choice("fractional", "the outcome looks like a share")
    elif low >= 0 and high <= 100 and outcome.is_called("percentage"):
        draft.left_side = f"I({Name(outcome.name)} / 100)"
        draft.model["family"] = Choice("fractional", "the outcome looks like a percentage, which is made a share")
    elif can_be_count and (exposure or outcome.is_named("count") or outcome.label.lower().startswith("number of")):
        _count(draft, exposure)
    elif outcome.is_whole and outcome.has_few_values and outcome.is_named("choice"):
        _leave_unordered(draft, outcome)
    elif _is_scale(outcome):
        _order(draft, "the outcome looks like the points of a scale")
    elif can_be_count and low == 0 and outcome.skewness > 0.5:
        _count(draft, None)
    else:
        draft.model["family"] = Choice("ols", "the outcome looks like an amount")


def _order(draft: Draft, reason: str) -> None:
    draft.model["family"] = Choice("ordered_logit", f"{reason}; multinomial assumes no order")


def _leave_unordered(draft: Draft, outcome: Tally) -> None:
    draft.model["family"] = Choice("multinomial", "if the outcome's levels run from low to high, use ordered_logit")
    commonest = outcome.texts[np.argmax(outcome.counts)]
    draft.variables[outcome.name]["reference"] = Choice(commonest, "the commonest; the others are compared with it")


def _count(draft: Draft, exposure: Tally | None) -> None:
    draft.model["family"] = Choice("poisson", "the outcome looks like a count")
    if exposure is None:
        draft.advice.append("If rows differ in time at risk or in size, add `offset(log(COLUMN))` to the formula.")
        return
    draft.exposure = exposure.name
    draft.verdicts[exposure.name] = "the exposure, so that the model compares rates"
    if exposure.distinct[0] == 0:
        draft.model["filter"] = Choice(f"{Name(exposure.name)} > 0", "a row without exposure has no rate")


def _is_scale(outcome: Tally) -> bool:
    """A short run of whole numbers from 0 or 1, or around 0, that does not trail off as counts do."""
    values = outcome.distinct
    is_run = outcome.is_whole and np.ptp(values) < min(_LONGEST_SCALE, 1.5 * len(values))
    trails_off = has_thin_tail(values, outcome.counts) and outcome.skewness > 0
    return bool(is_run and (0 <= values[0] <= 2 or values[0] == -values[-1]) and not trails_off)


def _exposure(outcome: Tally, others: list[Tally]) -> Tally | None:
    """A column named as one, or a time or size that the counts rise with. No events happen where it is zero."""
    for role in ("exposure", "perhaps exposure"):
        for column in others:
            if not (column.is_named(role) and column.can_be_weight and "`" not in column.name):
                continue
            known = ~(outcome.values.gaps | column.values.gaps)
            events, size = outcome.values.array[known], column.values.array[known]
            if known.mean() < 0.8 * np.mean(~outcome.values.gaps) or events[size == 0].any():
                continue
            if role == "exposure" or (not column.has_few_values and _rise_together(events, size)):
                return column
    return None


def _rise_together(events: Floats, size: Floats) -> bool:
    return bool(np.ptp(events) and np.ptp(size) and np.corrcoef(events, size)[0, 1] > 0.4)
