"""Changes in words and rounded numbers, for `binreg diff` and changes.html alike."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass, replace
from typing import TypeVar

from binreg.errors import counted, listed
from binreg.pipeline.history.changes import Changes, Move, SampleChange
from binreg.pipeline.history.versions import RowKey, Version

T = TypeVar("T")
_INPUTS = {"data": "the data", "spec": "the spec", "seed": "the seed", "versions": "the software"}


@dataclass(frozen=True)
class Listing:
    """One kind of change, as a small table of text."""

    heading: str
    columns: tuple[str, ...]
    numeric: range  # the columns that hold numbers
    rows: list[tuple[str, ...]]
    left_out: int


def headline(changes: Changes) -> str:
    """The changes in one line: `2 samples changed; 1 sign flipped`."""
    largest = max((abs(move.size) for move in changes.moves if move.size is not None), default=None)
    by = f", by up to {max(largest, 0.01):,.2f} standard errors" if largest is not None else ""
    events = sum(change.what == "event" for change in changes.comparisons)
    counts = [
        (events, "event", "changed"),
        (len(changes.comparisons) - events, "reference", "changed"),
        (len({sample.model for sample in changes.samples}), "sample", "changed"),
        (len(changes.moves), "estimate", f"moved{by}"),
        (sum(move.sign_flipped for move in changes.moves), "sign", "flipped"),
        (sum(bool(move.significance) for move in changes.moves), "p-value", "crossed the threshold"),
        (len(changes.added), "result", "added"),
        (len(changes.removed), "result", "removed"),
    ]
    parts = [f"{counted(count, noun)} {what}" for count, noun, what in counts if count]
    return "; ".join(parts or ["only measures of fit changed" if changes else "nothing moved"])


def changed_inputs(before: Version, after: Version) -> list[str]:
    """Which of the data, the spec, the seed and the software differ."""
    return [words for key, words in _INPUTS.items() if before.provenance.get(key) != after.provenance.get(key)]


def without_withdrawn(changes: Changes) -> Changes:
    """The changes with no name or number that the present results have withdrawn, such as an erased level's."""
    return replace(
        changes,
        moves=tuple(move for move in changes.moves if not move.lost_its_number),
        removed=(),
        comparisons=tuple(replace(change, before="another") for change in changes.comparisons),
    )


def listings(changes: Changes, most: int | None, minus: str = "-") -> list[Listing]:
    """A table for each kind of change that occurs, of at `most` so many rows."""

    def listing(
        heading: str, columns: str, numeric: range, items: Sequence[T], row: Callable[[T], tuple[str, ...]]
    ) -> Listing:
        rows = [
            tuple(cell.replace("-", minus) if at in numeric else cell for at, cell in enumerate(row(item)))
            for item in items[:most]
        ]
        return Listing(heading, tuple(columns.split("|")), numeric, rows, len(items) - len(rows))

    estimates = "Model|Block|Term|Before|After|Move in SEs|p before|p after|Remarks"
    every = [
        listing("Events and references", "Model|What|Before|After", range(0), changes.comparisons, astuple),
        listing("Samples", "Model|Count of|Before|After|Change", range(2, 5), changes.samples, _sample_row),
        listing("Estimates", estimates, range(3, 8), changes.moves, _estimate_row),
        listing("Fit", "Model|Block|Term|Before|After", range(3, 5), changes.measures, _measure_row),
        listing("Added", "Model|Block|Terms", range(0), _by_block(changes.added), tuple),
        listing("Removed", "Model|Block|Terms", range(0), _by_block(changes.removed), tuple),
    ]
    return [one for one in every if one.rows]


def term_text(key: RowKey) -> str:
    """A term, with the values that it is computed at."""
    return f"{key.term} at {key.at}" if key.at else key.term


def number_text(number: float | None) -> str:
    """Four significant digits, or a whole number from 10,000 on."""
    if number is None:
        return ""
    return f"{number:,.0f}" if math.isfinite(number) and abs(number) >= 10_000 else f"{number:#.4g}".rstrip(".")


def count_text(count: float) -> str:
    """A count, which weights can make fractional."""
    return f"{count:,.0f}" if count.is_integer() else f"{count:,.1f}"


def _sample_row(change: SampleChange) -> tuple[str, ...]:
    share = f"{change.share:+.1%}" if math.isfinite(change.share) else ""
    return change.model, change.what, count_text(change.before), count_text(change.after), share


def _measure_row(move: Move) -> tuple[str, ...]:
    numbers = number_text(move.before.estimate), number_text(move.after.estimate)
    return move.key.model, move.key.block, term_text(move.key), *numbers


def _estimate_row(move: Move) -> tuple[str, ...]:
    size = "" if move.size is None else f"{move.size:+.2f}"
    return *_measure_row(move), size, _p_text(move.before.p_value), _p_text(move.after.p_value), ", ".join(move.remarks)


def _p_text(p_value: float | None) -> str:
    if p_value is None:
        return ""
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def _by_block(keys: Sequence[RowKey]) -> list[tuple[str, ...]]:
    terms: dict[tuple[str, str], list[str]] = {}
    for key in keys:
        terms.setdefault((key.model, key.block), []).append(term_text(key))
    return [(*block, listed(names, 4).replace("`", "")) for block, names in terms.items()]
