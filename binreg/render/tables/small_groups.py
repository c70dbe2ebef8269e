"""Which counts of events a table withholds: those of a single row, and in a table added unasked any small group."""

from __future__ import annotations

from collections.abc import Sequence

from binreg.results import SMALL_GROUP, LevelCount, ModelResult
from binreg.spec.result_blocks import ResultBlock

_SINGLE = "Counts are withheld where they would reveal a single row’s outcome."
_SMALL = f"Counts are withheld where they would reveal a group of fewer than {SMALL_GROUP} rows."


def withheld_note(is_unasked: bool) -> str:
    return _SMALL if is_unasked else _SINGLE


def _reveals(n: float, events: float, is_unasked: bool) -> bool:
    return any(0 < size < SMALL_GROUP for size in (events, n - events)) if is_unasked else n == 1


def withheld_levels(counts: Sequence[LevelCount], is_unasked: bool) -> list[LevelCount]:
    """The revealing levels, and as many of the next smallest as keep the table's totals from giving those away."""
    withheld = [count for count in counts if _reveals(count.n, count.events or 0, is_unasked)]
    others = sorted((count for count in counts if count.n and count not in withheld), key=lambda count: -count.n)
    while others and _reveals(sum(c.n for c in withheld), sum(c.events or 0 for c in withheld), is_unasked):
        withheld.append(others.pop())
    return withheld


def withholds_events(result: ModelResult, is_unasked: bool) -> bool:
    """Whether the model's total of events is itself revealing."""
    measures = {row.term: row.estimate or 0 for row in result.block(ResultBlock.FIT)}
    return "events" in measures and _reveals(measures["n"], measures["events"], is_unasked)
