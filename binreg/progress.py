"""Long loops say how far they are; whoever shows progress listens."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

listener: ContextVar[Callable[[str, int, int], None] | None] = ContextVar("listener", default=None)


def report(label: str, done: int, total: int) -> None:
    """Tell whoever listens in this thread how far a long step is."""
    if listen := listener.get():
        listen(label, done, total)


def tracked(label: str, items: Iterable[T], total: int) -> Iterator[T]:
    """The items, reporting progress as they are taken."""
    for done, item in enumerate(items, 1):
        yield item
        report(label, done, total)
