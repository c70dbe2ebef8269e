"""How wide text is on paper, in ems of Latin Modern, which is wider than the fonts that most journals use."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from binreg.render.table import Cell
from binreg.render.text import Span, flat_spans, plain

BREAK = "\u200b"
_WORDS = re.compile("(?:[a-zß-ÿ.,;:()’'%\u00a0\u202f-]|(?<![a-zß-ÿ])[A-ZÀ-Þ0-9])+")  # capitals and digits only lead
_WIDTHS = {
    character: width
    for characters, width in {
        "il.,:;'![]|\u202f": 0.28, "fj \u00a0-": 0.34, "rst()I⁰¹²³⁴⁵⁶⁷⁸⁹*": 0.4, "cez": 0.45, "0123456789ago/${}": 0.5,
        "bdhknpquvxyJS": 0.56, "BEFLPTZw": 0.72, "mM%#": 0.9, "W@—": 1.03,
    }.items()
    for character in characters
}  # fmt: skip


@lru_cache(maxsize=8192)
def width(text: str) -> float:
    """Of styled text on one line."""
    return sum(sum(map(_character_width, span.text)) * _widening(span) for span in flat_spans(text))


def _widening(span: Span) -> float:
    if "bold" in span.styles:
        return 1.2
    return 1.03 if span.styles else 1


def _character_width(character: str) -> float:
    if character in _WIDTHS:
        return _WIDTHS[character]
    base = unicodedata.normalize("NFD", character)[0]
    return _WIDTHS.get(base, 1.05 if unicodedata.east_asian_width(character) in "WF" else 0.78)


def _is_word(text: str) -> bool:
    """A language's compounds, such as `95 %-Konfidenzintervall`, may be longer than a name from a data file."""
    return len(text) < 25 or (len(text) < 40 and bool(_WORDS.fullmatch(text)))


def with_breaks(text: str) -> str:
    """Marks where a name or address too long to be a word may break: after its punctuation, or else anywhere."""

    def broken(word: re.Match[str]) -> str:
        parts = re.findall(r"[^_/:=&]+[_/:=&]*|[_/:=&]{1,8}", word[0])
        return BREAK.join(
            piece for part in parts for piece in ([part] if _is_word(part) else re.findall(".{1,8}", part))
        )

    return re.sub(r"[^ ]{21,}", broken, text)


@lru_cache(maxsize=8192)
def longest_word(text: str) -> float:
    """The width of the widest part that cannot be broken."""
    maths = [width(found) for found in re.findall("\ufdd4.*?\ufdd5", text)]
    words = map(width, re.split(f"[ {BREAK}]", with_breaks(plain(text))))
    return 1.04 * max([*maths, *words])


def aligned_widths(cells: Sequence[Cell]) -> dict[str, tuple[float, float]]:
    """For each way of lining up, the room that a column needs to the left and to the right of the line."""
    widths: dict[str, tuple[float, float]] = {}
    for cell in cells:
        if cell.is_aligned:
            (left, right), (most_left, most_right) = cell.halves(), widths.get(cell.align, (0.0, 0.0))
            widths[cell.align] = max(most_left, width(left)), max(most_right, width(right))
    return widths
