"""Handing a value from one job to the next in memory, when both run in this process."""

from __future__ import annotations

import gc
from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """The few values used last."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._values: dict[Hashable, T] = {}
        self._lock = Lock()

    def get(self, key: Hashable, make: Callable[[], T], *, alone: bool = False) -> T:
        """A value too big to have company is made `alone`: the others go first."""
        if (value := self._values.get(key)) is None:
            if alone:
                self.clear()
            value = make()
        with self._lock:
            self._values.pop(key, None)
            self._values[key] = value
            if len(self._values) > self._most:
                del self._values[next(iter(self._values))]
        return value

    def clear(self) -> None:
        """Drop every value, and free its memory now."""
        with self._lock:
            held, self._values = bool(self._values), {}
        if held:
            gc.collect()  # a cycle would keep their arrays
