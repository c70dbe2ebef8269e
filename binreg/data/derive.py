"""Computes one derived column. Every form but those that look at other rows becomes an expression, its rule."""

from __future__ import annotations

import numpy as np

from binreg.data.expressions import Scope, evaluate, numeric, spans_for
from binreg.data.frame import Column, Constants, Frame, Loadings, Values
from binreg.data.panel import group_mean, shifted
from binreg.data.scores import learn_score
from binreg.errors import UserError, blame
from binreg.language.nodes import Node, String, as_number
from binreg.language.parser import parse_expression
from binreg.spec.data import Derived

_INFINITIES = {"inf": "Inf", ".inf": "Inf", "+inf": "Inf", "-inf": "-Inf", "-.inf": "-Inf"}


def derive(derived: Derived, frame: Frame) -> tuple[Column, Loadings | None]:
    """The column that an entry of `derive` defines, and its loadings if it is a `pca` or `factor` score."""
    if derived.by or derived.time:
        values = group_mean(derived, frame) if derived.mean else shifted(derived, frame)
        return Column(values.array, values.coding, values.is_date, definition=getattr(derived, derived.form)), None
    if measures := derived.pca or derived.factor:
        rule, loadings = learn_score(derived.form, measures, frame)
        return follow_rule(rule, {}, frame), loadings
    if derived.cases:
        rule = _cases_rule(derived)
    elif derived.cut:
        rule = _cut_rule(derived, frame)
    else:
        rule = str(derived.expression)
    return follow_rule(rule, {}, frame), None


def follow_rule(rule: str, constants: Constants, frame: Frame) -> Column:
    """The column that a row-wise expression makes. What it learns from the rows is added to `constants`."""
    values = _evaluate_in_blocks(parse_expression(rule), constants, frame)
    return Column(values.array, values.coding, values.is_date, rule=rule, constants=constants, definition=rule)


def _evaluate_in_blocks(node: Node, constants: Constants, frame: Frame) -> Values:
    first_span, *spans = spans_for(node, frame.n_rows)
    first = evaluate(node, Scope.of(frame, first_span, constants))
    array = np.empty(frame.n_rows, np.int32 if first.coding else float)
    array[first_span] = first.array
    for span in spans:
        block = evaluate(node, Scope.of(frame, span, constants))
        if block.coding != first.coding:  # numbers turned into levels, which differ from block to block
            return evaluate(node, Scope.of(frame, constants=constants))
        array[span] = block.array
    return Values(array, first.coding, first.is_date)


def _cases_rule(derived: Derived) -> str:
    parts = [f"{condition}, {String(level)}" for level, condition in derived.cases.items()]
    otherwise = [] if derived.otherwise in (None, "NA") else [str(String(str(derived.otherwise)))]
    return f"cases({', '.join(parts + otherwise)})"


def _cut_rule(derived: Derived, frame: Frame) -> str:
    labels = derived.labels or tuple(f"Q{number + 1}" for number in range(derived.quantiles or 0))
    with blame("quantiles"):
        breaks = _quantile_breaks(derived, frame) if derived.quantiles else map(_break_text, derived.breaks)
    named = f", c({', '.join(str(String(label)) for label in labels)})" if labels else ""
    return f"cut({derived.cut}, c({', '.join(breaks)}), {'TRUE' if derived.closed == 'right' else 'FALSE'}{named})"


def _break_text(text: str) -> str:
    return _INFINITIES.get(text.lower()) or (str(String(text)) if as_number(text) is None else text)


def _quantile_breaks(derived: Derived, frame: Frame) -> list[str]:
    array = numeric(parse_expression(str(derived.cut)), Scope.of(frame)).array
    array = array[np.isfinite(array)]
    ends = np.quantile(array, np.linspace(0, 1, (derived.quantiles or 1) + 1)) if len(array) else np.zeros(3)
    empty_end = ends[-1] == ends[-2] if derived.closed == "right" else ends[0] == ends[1]
    if empty_end or np.any(np.diff(ends[1:-1]) == 0):
        cause = f"`{derived.cut}` has too many equal values for {derived.quantiles} bins."
        raise UserError(cause, "Ask for fewer, or give `breaks`.")
    return ["-Inf", *map(repr, ends[1:-1].tolist()), "Inf"]
