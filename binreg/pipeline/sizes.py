"""How much of a machine a step needs."""

from __future__ import annotations

from contextlib import suppress

from binreg.pipeline.plan import Plan, Step
from binreg.pipeline.records import Prepared, read

_BIG_BYTES = 32 << 20
_BASE_MB = 600  # the interpreter and its libraries
_BLOCKS_MB = 1500  # beyond this, blocks of rows are read from disk instead of kept
_BYTES_PER_ROW = 40  # the few whole columns that a fit holds


def is_big(plan: Plan, step: Step) -> bool:
    """A big step gets every core, so that no other job holds memory beside it."""
    return _size(plan, step)[0] > _BIG_BYTES


def memory_mb(plan: Plan, step: Step) -> int:
    size, rows = _size(plan, step)
    return _BASE_MB + min(4 * size >> 20, _BLOCKS_MB) + (rows * _BYTES_PER_ROW >> 20)


def _size(plan: Plan, step: Step) -> tuple[int, int]:
    """Bytes and rows of the prepared table. Until it exists, the bytes of files that may well be compressed."""
    with suppress(OSError, ValueError):
        if step.rule != "prepare":
            prepared = read(plan, Prepared, "prepare")
            return 8 * prepared.rows * prepared.columns, prepared.rows
    return 4 * sum(
        path.stat().st_size for path, content in plan.steps["prepare", ""].files.items() if content and path.exists()
    ), 0
