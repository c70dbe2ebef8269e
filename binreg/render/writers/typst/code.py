"""Pieces of Typst code. `string` is the only way in for text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_UNSAFE = re.compile(r'["\\\x00-\x1f]')


def string(text: str) -> str:
    """A string literal, in which every character stands for itself."""
    return '"' + _UNSAFE.sub(lambda found: f"\\u{{{ord(found[0]):x}}}", unicodedata.normalize("NFC", text)) + '"'


def call(function: str, *arguments: str, **named: object) -> str:
    """The arguments are code already, or numbers or truth values. An underscore in a name becomes a hyphen."""
    pairs = (f"{name.replace('_', '-')}: {_value(value)}" for name, value in named.items())
    return f"{function}({', '.join([*pairs, *arguments])})"


def _value(value: object) -> str:
    return str(value).lower() if isinstance(value, bool | None) else str(value)


def array(items: Iterable[str]) -> str:
    """With a comma after each, so that one item makes an array too."""
    return f"({''.join(f'{item},' for item in items)})"


def joined(parts: Iterable[str], separator: str = "; ") -> str:
    """One piece of content after another."""
    return "{" + separator.join(["[]", *parts]) + "}"


def ems(length: float) -> str:
    """A length that follows the size of the type."""
    return f"{length:.2f}em"
