"""Turns an outcome into numbers, and decides which of its values is the event."""

from __future__ import annotations

import numpy as np

from binreg.arrays import Floats
from binreg.data.expressions import Scope, evaluate, numeric, undefined_error
from binreg.data.frame import Coding, Values
from binreg.design.sample import Sample
from binreg.errors import UserError, listed, shorten
from binreg.language.nodes import Call, Name, Node, as_number

_YES, _NO = {"1", "true", "yes", "y"}, {"0", "false", "no", "n"}


def code_outcome(node: Node, sample: Sample, family: str) -> tuple[Floats, str | None]:
    values = _checked(evaluate(node, Scope(sample.values, {}, sample.counts)), node, sample)
    stated = sample.frame[node.name].event if isinstance(node, Name) else ()
    has_numbers = not values.coding or values.coding.numbers is not None
    if family == "ols" and has_numbers and not stated:
        outcome, event = numeric(node, Scope(sample.values, {}, sample.counts)).array, None
    elif not (stated or values.coding) and np.all((values.array == 0) | (values.array == 1)):
        outcome, event = (
            values.array,
            str(node.arguments[0]) if isinstance(node, Call) and node.function == "I" else "1",
        )
    else:
        outcome, event = _from_levels(shorten(str(node)), values.categorical(), stated)
    if outcome.min() == outcome.max():
        raise _constant(node, f"`{values.text(values.array[0])}`")
    return outcome, event


def count_events(node: Node, sample: Sample, trials: Floats) -> Floats:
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
    events = [position for text in stated for position in _meant_by(text, coding, name)] or _usual_events(
        coding, present
    )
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
            "answer under `missing`; or use `family: ols` for a numeric outcome.",
        )
    names = {coding.levels[position].casefold(): coding.levels[position] for position in reversed(events)}
    return np.isin(np.arange(len(coding.levels)), events).astype(float)[values.array], " or ".join(
        reversed(names.values())
    )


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
