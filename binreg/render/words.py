"""Checking the maths in a spec's titles, labels and notes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from binreg.errors import KeyPath, Problems
from binreg.render.maths import checked
from binreg.render.text import authored, spans
from binreg.spec.base import Section
from binreg.spec.document import Spec

_WORDS = {"title", "subtitle", "authors", "date", "label", "labels", "notes", "groups", "rows"}


def check_words(spec: Spec) -> None:
    problems = Problems()
    for key, text in _words(spec.document, ()):
        with problems.under(*key):
            for span in spans(authored(text)) if "\\(" in text else ():
                if "maths" in span.styles:
                    checked(span.text)
    problems.raise_any()


def _words(value: Any, key: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    """Every title, label and note in a spec."""
    if isinstance(value, str) and _WORDS & set(key):
        yield key, value
    elif isinstance(value, Section | Mapping | tuple):
        items = enumerate(value) if isinstance(value, tuple) else dict(value).items()
        for name, item in items:
            yield from _words(item, (*key, name))
