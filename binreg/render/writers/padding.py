"""Lining numbers up in any font: each is padded with the characters, unseen, that its neighbours have and it lacks."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from binreg.render.table import Alignment, Cell
from binreg.render.text import plain

_AS_ZEROS = str.maketrans("123456789", "0" * 9)


class Padding:
    """For the cells of one column."""

    def __init__(self, cells: Sequence[Cell]) -> None:
        distinct = dict.fromkeys(_shape(cell) for cell in cells if cell.is_aligned)
        shapes = {shape: [plain(half) for half in Cell(*shape).halves()] for shape in distinct}
        most: dict[tuple[Alignment, int], str] = {}
        for (_, align), halves in shapes.items():
            for side, half in enumerate(halves):
                known = most.get((align, side), "")
                most[align, side] = known + _lacking(half, known)
        self._pads = {
            (text, align): (_lacking(most[align, 0], left), _lacking(most[align, 1], right))
            for (text, align), (left, right) in shapes.items()
        }

    def of(self, cell: Cell) -> tuple[str, str]:
        """What goes to its left, and to its right."""
        return self._pads[_shape(cell)] if cell.is_aligned else ("", "")


def _shape(cell: Cell) -> tuple[str, Alignment]:
    return cell.text.translate(_AS_ZEROS), cell.align


@lru_cache(maxsize=1024)
def _lacking(wanted: str, present: str) -> str:
    return "".join((Counter(wanted) - Counter(present)).elements())
