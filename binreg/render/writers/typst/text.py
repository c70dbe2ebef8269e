"""Styled text as Typst code."""

from __future__ import annotations

import re
from functools import lru_cache

from binreg.render.text import Span, spans
from binreg.render.writers.typst.code import array, call, joined, string
from binreg.render.writers.typst.maths import formula
from binreg.render.writers.widths import BREAK, with_breaks

_FUNCTIONS = {"italic": "emph", "bold": "strong", "sup": "super", "sub": "sub"}
_LONG_NAME = re.compile(r"([^ ]{45,}|(?<![^ ])[^ _/=&]*[_/=&][^ ]*)")  # or an address: no word of a language


@lru_cache(maxsize=8192)
def content(text: str, is_prose: bool = False) -> str:
    """Every character appears as typed. Prose is hyphenated, so its long words need no other breaks."""
    parts = [_span(span, is_prose) for span in spans(text)]
    return parts[0] if len(parts) == 1 else joined(parts)


def _span(span: Span, is_prose: bool) -> str:
    if "maths" in span.styles:
        return formula(span.text)
    code = _prose(span.text) if is_prose else breakable(span.text)
    if not span.text.strip("*"):  # the font's asterisk is raised already
        return code
    for style in reversed(span.styles):
        code = call(_FUNCTIONS[style], code)
    return code


def _prose(text: str) -> str:
    parts = _LONG_NAME.split(text)
    return joined(breakable(part) if index % 2 else string(part) for index, part in enumerate(parts))


def breakable(text: str, function: str = "") -> str:
    """A line may break inside a very long name: at an empty box, which unlike a character is not copied with it."""
    pieces = [call(function, string(piece)) for piece in with_breaks(text).split(BREAK)]
    return f"{array(pieces)}.join(box())" if len(pieces) > 1 else pieces[0]


def label(kind: str, name: str) -> str:
    """What a link within the document points to."""
    return call("label", string(f"{kind}:{name}"))


def labelled(code: str, kind: str, name: str) -> str:
    """The element, as a place that links can point to."""
    return f"[#{code}#{label(kind, name)}]"
