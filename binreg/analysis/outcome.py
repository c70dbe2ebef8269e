"""Turns an outcome into numbers, and decides which of its values is the event."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from binreg import limits
from binreg.arrays import Floats
from binreg.data.expressions import Scope, evaluate, numeric, undefined_error
from binreg.data.frame import Coding, Values
from binreg.design.sample import Categories, Sample
from binreg.errors import UserError, listed, shorten
from binreg.language.formula import Formula
from binreg.language.nodes import Call, Name, Node, as_number
from binreg.spec.families import OutcomeType

_YES, _NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}


def with_outcome(sample: Sample, formula: Formula, kind: OutcomeType) -> Sample:
    """The sample with its outcome as numbers, and with its event or its categories if it has any."""
    node, scope = formula.outcome, Scope(sample.values, {}, sample.counts)
    values = _checked(evaluate(node, scope), node, sample)
    stated = sample.frame[node.name].event if isinstance(node, Name) else ()
    if values.array.min() == values.array.max():
        raise _constant(node, f"`{values.text(values.array[0])}`")
    if kind.has_categories:
        if kind == OutcomeType.ORDERED and values.coding and values.coding.codes:
            numeric(node, scope)  # refuses codes for no answer, which have no place in the order
        return _with_categories(sample, node, values.categorical(), kind)
    is_zero_or_one = not values.coding and bool(np.all((values.array == 0) | (values.array == 1)))
    is_rate = kind == OutcomeType.COUNT and bool(formula.offsets)
    if not stated and (is_rate if is_zero_or_one and kind != OutcomeType.NUMERIC else _is_amount(values, kind)):
        return replace(sample, outcome=_in_range(numeric(node, scope).array, node, sample, kind))
    if is_zero_or_one and not stated:
        event = str(node.arguments[0]) if isinstance(node, Call) and node.function == "I" else "1"
        return replace(sample, outcome=values.array, event=event)
    outcome, event = _from_levels(shorten(str(node)), values.categorical(), stated)
    if outcome.min() == outcome.max():
        raise _constant(node, f"`{values.text(values.array[0])}`")
    return replace(sample, outcome=outcome, event=event)


def _is_amount(values: Values, kind: OutcomeType) -> bool:
    """Whether a model of this kind takes the values as they are. Two codes, such as 1 and 2, are no counts."""
    if kind == OutcomeType.NUMERIC:
        return not values.coding or values.coding.numbers is not None
    if kind == OutcomeType.BINARY or values.coding:
        return False
    low, high = values.array.min(), values.array.max()
    are_two_codes = low >= 1 and np.all((values.array == low) | (values.array == high))
    return not are_two_codes


def _in_range(amounts: Floats, node: Node, sample: Sample, kind: OutcomeType) -> Floats:
    if kind != OutcomeType.NUMERIC and (negative := amounts < 0).any():
        rows = sample.frame.rows_text(sample.frame_rows(negative))
        fix = "List codes for no answer under `missing`, or use `family: ols`."
        raise UserError(f"The outcome `{shorten(str(node))}` is negative in {rows}, so it is no {kind}.", fix)
    if kind == OutcomeType.SHARE and (large := amounts > 1).any():
        rows = sample.frame.rows_text(sample.frame_rows(large))
        fix = f"If it is a percentage, write `I({shorten(str(node))} / 100) ~ ...`."
        raise UserError(f"The outcome `{shorten(str(node))}` is above 1 in {rows}, so it is no share.", fix)
    return amounts


def _with_categories(sample: Sample, node: Node, values: Values, kind: OutcomeType) -> Sample:
    assert values.coding
    coding, name = values.coding, node.name if isinstance(node, Name) else str(node)
    sizes = np.bincount(values.array, sample.counts, len(coding.levels))
    present = np.flatnonzero(sizes)
    if len(present) > limits.OUTCOME_LEVELS:
        cause = f"The outcome `{shorten(name)}` has {len(present):,} levels; the limit is {limits.OUTCOME_LEVELS}."
        raise UserError(cause, "Merge levels, or model an amount with `family: ols` or `poisson`.")
    if kind == OutcomeType.ORDERED and not coding.is_ordered:
        if coding.numbers is None:
            raise UserError(
                f"The outcome `{shorten(name)}` is text, which has no order but the alphabet's: "
                f"{listed(coding.levels[position] for position in present)}.",
                f"Under `data`, list its levels in order: `variables: {{{name}: {{levels: [LOWEST, ..., HIGHEST]}}}}`.",
            )
        present = present[np.argsort(coding.numbers[present])]
    positions = np.zeros(len(sizes))
    positions[present] = np.arange(len(present))
    kept = coding.subset(present)
    lone = np.flatnonzero(sizes[present] == 1).tolist() if kind == OutcomeType.NOMINAL else []
    usable = (position for position in range(len(present)) if position not in lone)
    reference = next(usable, 0) if kept.reference is None else kept.reference
    empty = tuple(level for level, size in zip(coding.levels, sizes, strict=True) if not size) + coding.absent
    categories = Categories(name, kept.levels, reference, empty, tuple(lone))
    return replace(sample, outcome=positions[values.array], categories=categories)


def count_events(node: Node, sample: Sample, trials: Floats) -> Floats:
    """The outcome of a model with `trials`: whole numbers from zero up to them."""
    events = _checked(numeric(node, Scope(sample.values)), node, sample).array
    if (wrong := (events != np.round(events)) | (events < 0) | (events > trials)).any():
        raise UserError(
            f"With `trials`, `{node}` must count events from 0 up to the trials, but does not in "
            f"{sample.frame.rows_text(sample.frame_rows(wrong))}.",
            "Give the count of events, not their share.",
        )
    if not events.any() or np.array_equal(events, trials):
        raise _constant(node, "equal to the trials" if events.any() else "zero")
    return events


def _checked(values: Values, node: Node, sample: Sample) -> Values:
    if values.array.ndim > 1:
        raise UserError(f"`{node}` makes several columns, so it cannot be the outcome.", "Use one column.")
    if (gaps := values.gaps).any():
        raise undefined_error(node, sample.frame, sample.frame_rows(gaps))
    return values


def _constant(node: Node, value: str) -> UserError:
    cause = f"The outcome `{shorten(str(node))}` is {value} in every row of the model's sample."
    return UserError(cause, "A model needs it to vary: check the filters, the missing values and `event`.")


def _from_levels(name: str, values: Values, stated: tuple[str, ...]) -> tuple[Floats, str]:
    assert values.coding
    coding = values.coding
    present = np.flatnonzero(np.bincount(values.array, minlength=len(coding.levels))).tolist()
    shown = listed((coding.levels[position] for position in present), 6)
    events = [position for text in stated for position in _meant_by(text, coding, name)]
    events = events or _usual_events(coding, present)
    others = {coding.levels[position].casefold() for position in present if position not in events}
    if len(present) > 1 and (not events or (len(others) > 1 and len(stated) < 2 and not others <= _NO)):
        if len({coding.levels[position].casefold() for position in present}) == 2:
            raise UserError(
                f"The outcome `{name}` is {shown.replace(' and ', ' or ')}, and it is not plain which is the event.",
                f"Say so under `data`: `variables: {{{name}: {{event: {coding.levels[present[-1]]}}}}}`.",
            )
        raise UserError(
            f"The outcome `{name}` has {len(present):,} values ({shown}), not two.",
            f"Name the event, as in `I({name} == {_literal(coding.levels[present[-1]])}) ~ ...`; list codes for no "
            "answer under `missing`; or use another `family`: `ordered_logit`, `multinomial`, `poisson` for counts, "
            "`fractional` for shares, or `ols`.",
        )
    if coding.reference in events and not stated:  # in R that would make the other value the event
        fix = "Name the value that counts as yes with `event`."
        raise UserError(f"`reference` does not choose the event of the outcome `{name}`.", fix)
    names = {coding.levels[position].casefold(): coding.levels[position] for position in reversed(events)}
    is_event = np.isin(np.arange(len(coding.levels)), events).astype(float)
    return is_event[values.array], " or ".join(reversed(names.values()))


def _literal(level: str) -> str:
    return level if as_number(level) is not None else f'"{level}"'


def _meant_by(text: str, coding: Coding, name: str) -> list[int]:
    matches = [position for position, level in enumerate(coding.levels) if level.casefold() == text.casefold()]
    return matches or [coding.require(text, name)]


def _usual_events(coding: Coding, present: list[int]) -> list[int]:
    """Words come before the codes behind them, since many surveys code yes as 1 and no as 2."""
    words = {position: coding.levels[position].casefold() for position in present}
    if set(words.values()) <= _YES | _NO:
        return [position for position, word in words.items() if word in _YES]
    if coding.numbers is not None and set(coding.numbers[present]) <= {0, 1}:
        return [position for position in present if coding.numbers[position] == 1]
    return []
