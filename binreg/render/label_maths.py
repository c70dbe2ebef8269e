"""Checking the maths in a spec's titles, labels and notes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from binreg.errors import KeyPath, Problems
from binreg.render.maths import checked
from binreg.render.text import authored, spans
from binreg.spec.base import Section
from binreg.spec.document import Spec

_LABEL_KEYS = {"title", "subtitle", "authors", "date", "label", "labels", "notes", "groups", "rows"}


def check_label_maths(spec: Spec) -> None:
    """Raise for each formula that is not allowed, at its key."""
    problems = Problems()
    for key, text in _labels(spec.document, ()):
        if "\\(" not in text:
            continue
        with problems.under(*key):
            for span in spans(authored(text)):
                if "maths" in span.styles:
                    checked(span.text)
    problems.raise_any()


def _labels(value: Any, key: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    """Every title, label and note in a spec."""
    if isinstance(value, str) and _LABEL_KEYS & set(key):
        yield key, value
    elif isinstance(value, Section | Mapping | tuple):
        items = enumerate(value) if isinstance(value, tuple) else dict(value).items()
        for name, item in items:
            yield from _labels(item, (*key, name))
