"""Each row's part in a model's estimating equations, and the two sums of them that every covariance is made from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from binreg.arrays import Floats
from binreg.stats.blocks import Block, Blocks
from binreg.stats.gram import gram
from binreg.stats.groups import Groups, group_sums

_SUMS_CELLS = 2**25


@dataclass(frozen=True)
class Scores:
    """Row i's score is its weight × `residuals[i]` × its column of `columns`.

    With one index the columns are the design's own. Any other model puts its whole scores there, with residuals of one.
    """

    columns: Blocks
    residuals: Floats

    def of_block(self, block: Block) -> Floats:
        """The scores themselves, with a row for each parameter."""
        return block.x * block.weighted(self.residuals[block.span])

    def outer(self) -> Floats:
        """The sum of the scores' outer products. A row that counts several observations adds as many."""

        def of_block(block: Block) -> tuple[Floats]:
            weight = block.weighted(self.residuals[block.span] ** 2)
            return (gram(block.x, weight if self.columns.frequency_weighted else block.weighted(weight)),)

        return self.columns.sum(of_block)[0]

    def sums(self, groups: Groups, only: range | None = None) -> Floats:
        """The total score of each group, or of `only` some, with a row for each parameter."""
        return group_sums(self.columns, [groups], lambda block: block.weighted(self.residuals[block.span]), only)

    def sums_in_parts(self, groups: Groups) -> Iterator[tuple[range, Floats]]:
        """More passes rather than more memory, where there are millions of groups."""
        size = max(1, _SUMS_CELLS // self.columns.width)
        for first in range(0, groups.count, size):
            part = range(first, min(first + size, groups.count))
            yield part, self.sums(groups, part)
