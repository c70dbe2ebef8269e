"""Which counts of events a table withholds: those of a single row, and in a table added unasked any small group."""

from __future__ import annotations

from collections.abc import Sequence

from binreg.messages import Message, message
from binreg.results import SMALL_GROUP, Dropped, LevelCount, ModelResult
from binreg.spec.result_blocks import ResultBlock


def withheld_note(is_unasked: bool) -> Message:
    """Why a count is withheld."""
    if is_unasked:
        return message("table_notes.withheld_small_group", count=SMALL_GROUP)
    return message("table_notes.withheld_single_row")


def left_out(result: ModelResult) -> list[Dropped]:
    """The rows of its sample that a fit dropped."""
    return [gone for gone in result.dropped if gone.cause in ("singleton", "constant", "separated")]


def leaves_out_few(result: ModelResult) -> bool:
    """Whether its events, taken from those of the whole sample, would give the outcomes of a small group."""
    return 0 < sum(gone.rows for gone in left_out(result)) < SMALL_GROUP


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
    if "events" not in measures:
        return False
    if result.event is None:  # the total of a count, which the rows do not bound
        return is_unasked and (0 < measures["events"] < SMALL_GROUP or leaves_out_few(result))
    return _reveals(measures["n"], measures["events"], is_unasked) or (is_unasked and leaves_out_few(result))
