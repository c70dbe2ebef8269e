"""What a causal diagram implies for adjustment: d-separation and Pearl's back-door criterion."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from binreg.language.arrows import Arrow


class Link(NamedTuple):
    """An arrow as a path follows it: to the node `to`, with or against its direction."""

    arrow: Arrow
    to: str

    @property
    def points_ahead(self) -> bool:
        return self.arrow.is_two_headed or self.arrow.end == self.to

    @property
    def points_back(self) -> bool:
        return self.arrow.is_two_headed or self.arrow.start == self.to


Route = tuple[Link, ...]


def colliders(path: Route) -> list[str]:
    """The nodes of a path at which two arrowheads meet."""
    return [link.to for link, following in pairwise(path) if link.points_ahead and following.points_back]


@dataclass(frozen=True)
class CausalGraph:
    """A directed acyclic graph, which may also have two-headed arrows."""

    arrows: tuple[Arrow, ...]

    @property
    def nodes(self) -> list[str]:
        """In the order in which they were first named."""
        return list(dict.fromkeys(name for arrow in self.arrows for name in (arrow.start, arrow.end)))

    def descendants(self, node: str) -> dict[str, list[str]]:
        """The node and all that it leads to, each with the shortest chain of causes to it."""
        chains, waiting = {node: [node]}, deque([node])
        while waiting:
            cause = waiting.popleft()
            for arrow in self.arrows:
                if arrow.start == cause and not arrow.is_two_headed and arrow.end not in chains:
                    chains[arrow.end] = [*chains[cause], arrow.end]
                    waiting.append(arrow.end)
        return chains

    def ancestors(self, nodes: Iterable[str]) -> set[str]:
        """These nodes and all that lead to one of them."""
        wanted = set(nodes)
        return {node for node in self.nodes if not wanted.isdisjoint(self.descendants(node))}

    def open_back_door(
        self, exposure: str, outcome: str, controls: Collection[str], avoiding: Arrow | None = None
    ) -> Route | None:
        """The shortest path that starts with an arrow into the exposure and that the controls leave d-connected."""
        opened = self.ancestors(controls)  # a collider among these lets association through
        waiting = deque[Route]((link,) for link in self._links(exposure, avoiding) if link.points_back)
        seen = set()
        while waiting:
            path = waiting.popleft()
            node, is_entered = path[-1].to, path[-1].points_ahead
            if node == outcome:
                return path
            if node != exposure and (node, is_entered) not in seen:
                seen.add((node, is_entered))
                for link in self._links(node, avoiding):
                    is_collider = is_entered and link.points_back
                    if node in opened if is_collider else node not in controls:
                        waiting.append((*path, link))
        return None

    def open_back_doors(self, exposure: str, outcome: str, controls: Collection[str]) -> list[Route]:
        """Not all, which can be very many: the shortest, and the shortest that does without each of its arrows."""
        if not (first := self.open_back_door(exposure, outcome, controls)):
            return []
        others = (self.open_back_door(exposure, outcome, controls, link.arrow) for link in first)
        return list(dict.fromkeys([first, *filter(None, others)]))

    def adjustment_set(
        self, exposure: str, outcome: str, unobserved: Collection[str], preferred: Collection[str] = ()
    ) -> list[str] | None:
        """A minimal set that meets the back-door criterion, or None if no set of observed nodes does.

        If any set does, so does that of all the permitted ancestors of the exposure and the outcome.
        """
        permitted = self.ancestors([exposure, outcome]) - {outcome, *self.descendants(exposure), *unobserved}
        chosen = [node for node in self.nodes if node in permitted]
        if self.open_back_door(exposure, outcome, chosen):
            return None
        for node in sorted(chosen, key=lambda node: node in preferred):
            if not self.open_back_door(exposure, outcome, set(chosen) - {node}):
                chosen.remove(node)
        return chosen

    def _links(self, node: str, avoiding: Arrow | None) -> Iterator[Link]:
        for arrow in self.arrows:
            if arrow != avoiding and node in (arrow.start, arrow.end):
                yield Link(arrow, arrow.end if arrow.start == node else arrow.start)
