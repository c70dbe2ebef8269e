"""The words for contrasts, which stand for coefficients that cannot be read alone, and for interactions."""

from __future__ import annotations

from collections.abc import Iterable

from binreg.render.labels import Labels
from binreg.results import Condition, Estimate

_MODERATED = "A variable in an interaction is shown at each level, or at a typical value, of the other variable."
_CURVED = (
    "A variable that enters as a curve is compared between two stated values, by default its rounded upper and lower "
    "quartiles."
)
_JOINT = "A joint test is of all the variable’s terms."
_RATIO_OF_RATIOS = (
    "A ratio of ratios is the factor by which one variable’s ratio is multiplied at the other’s level, or with each "
    "step in it."
)


def conditions(estimate: Estimate) -> list[Condition]:
    """The moderators of a contrast, with their values."""
    is_conditional = estimate.replaces and not estimate.is_joint_test
    return [own for own in estimate.conditions if is_conditional and own.baseline is None]


def qualified(labels: Labels, name: str, estimate: Estimate, is_ratio: bool = False) -> str:
    """`name` with all that a reader needs beside it: `Weight, 80 vs. 60, at Smoker = yes`."""
    if estimate.is_joint_test:
        return f"{name}, joint test" if name else "Joint test"
    parts = [name + " (ratio of ratios)" * (is_ratio and estimate.is_interaction)]
    for span in estimate.spans:
        parts.append(f"{labels.expression(span.variable)} " * estimate.is_interaction + labels.condition_value(span))
    if held := [_held(labels, own.variable, own.value) for own in conditions(estimate)]:
        parts.append(f"at {', '.join(held)}")
    return ", ".join(filter(None, parts))


def _held(labels: Labels, moderator: str, value: str) -> str:
    name, shown = labels.expression(moderator), labels.value(moderator, value)
    if labels.is_dummy(moderator) and shown == value:
        shown = "yes" if value == "1" else "no"
    return f"({name}) = {shown}" if moderator.startswith("I(") else f"{name} = {shown}"


def contrast_notes(shown: Iterable[tuple[Estimate, bool]]) -> list[str]:
    """How to read these estimates, each given with whether it is shown as a ratio."""
    notes = dict.fromkeys([_MODERATED, _CURVED, _JOINT, _RATIO_OF_RATIOS], False)
    for estimate, is_ratio in shown:
        notes[_MODERATED] |= bool(conditions(estimate))
        notes[_CURVED] |= bool(estimate.spans)
        notes[_JOINT] |= estimate.is_joint_test
        notes[_RATIO_OF_RATIOS] |= is_ratio and estimate.is_interaction
    return [text for text, applies in notes.items() if applies]
