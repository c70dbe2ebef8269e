"""Holds the spec's `labels` to the data. They change no number, so preparing a table never sees them."""

from __future__ import annotations

from collections.abc import Collection
from difflib import get_close_matches

from binreg.data.frame import Coding, Frame
from binreg.errors import Problems, UserError, listed, shorten
from binreg.language.nodes import as_number, number_text
from binreg.spec.data import Preparation

_COMPARED_LEVELS = 1_000


def check_level_labels(data: Preparation, frame: Frame) -> None:
    """Refuse a label that would go unused by mistake. One for a level that these rows happen to lack may stay."""
    problems = Problems()
    for name, variable in data.variables.items():
        if name not in frame.columns:
            continue
        for key in variable.labels:
            with problems.under("data", "variables", name, "labels", key):
                if coding := frame[name].coding:
                    _check_level(name, key, coding, variable.labels)
                elif not frame[name].is_date:
                    _check_number(name, key, variable.labels)
    problems.raise_any()


def _check_level(name: str, key: str, coding: Coding, keys: Collection[str]) -> None:
    if key in coding.positions:
        return
    unlabelled = {level.casefold(): level for level in coding.levels[:_COMPARED_LEVELS] if level not in keys}
    near = [unlabelled[match] for match in get_close_matches(key.casefold(), unlabelled, n=1, cutoff=0.85)]
    if (position := coding.find(key)) is not None and coding.levels[position] not in keys:
        near = [coding.levels[position]]
    cause = f"`{name}` has no level `{shorten(key)}`, so this label would not be shown."
    if near:
        raise UserError(cause, f"Write `{near[0]}`, as the level is named. If you mean another, label `{near[0]}` too.")
    if not any(other in coding.positions for other in keys):
        raise UserError(cause, f"The levels are {listed(coding.levels, 20)}.")


def _check_number(name: str, key: str, keys: Collection[str]) -> None:
    number = as_number(key)
    if number is None or number_text(number) not in keys:
        fix = "Label its numbers, as in `1: Smoker`." if number is None else f"Write `{number_text(number)}`."
        raise UserError(f"`{name}` holds numbers, so the label for `{shorten(key)}` would not be shown.", fix)
