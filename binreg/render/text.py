"""Text with a little styling that knows no format.

It is an ordinary `str`, so it joins and formats like one. Styles are marked with Unicode's noncharacters, which are
set aside for a program's internal use. Each writer splits the text into spans and escapes them once.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from binreg.render.mathml import mathml_tree

TextStyle = Literal["italic", "bold", "sup", "sub", "maths"]

_OPEN: dict[TextStyle, str] = {
    "italic": "\ufdd0",
    "bold": "\ufdd1",
    "sup": "\ufdd2",
    "sub": "\ufdd3",
    "maths": "\ufdd4",
}
_STYLES = {mark: style for style, mark in _OPEN.items()}
_CLOSE = "\ufdd5"
_MARK = re.compile("([\ufdd0-\ufdd5])")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufdd0-\ufdef\ufffe\uffff]")
_LABEL_MATHS = re.compile(r"\\\(((?:(?!\\\().)+?)\\\)")
_SCRIPTS: dict[str, tuple[TextStyle, ...]] = {"msub": ("sub",), "msup": ("sup",), "msubsup": ("sub", "sup")}
_ACCENTS = {"^": "\u0302", "¯": "\u0304", "―": "\u0304", "~": "\u0303", "˙": "\u0307", "¨": "\u0308", "→": "\u20d7"}

SUPERSCRIPTS = dict(zip("0123456789−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻", strict=True))
NO_BREAK = "\u00a0"


class Span(NamedTuple):
    """A run of text in one set of styles."""

    text: str  # for maths, its TeX
    styles: tuple[TextStyle, ...] = ()


def styled(text: str, style: TextStyle) -> str:
    """The text, marked as being in a style."""
    return f"{_OPEN[style]}{text}{_CLOSE}" if text else ""


def italic(text: str) -> str:
    """The text, marked as italic."""
    return styled(text, "italic")


def raised(digits: str) -> str:
    """Digits and the minus sign as Unicode's superscripts."""
    return "".join(SUPERSCRIPTS[digit] for digit in digits)


def capitalised(text: str) -> str:
    """With a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def uncapitalised(text: str) -> str:
    """With a small first letter, and the rest as it is."""
    return text[:1].lower() + text[1:]


def literal(text: str) -> str:
    """Text from a data file, which can ask for no style."""
    return _UNPRINTABLE.sub(" ", text)


def authored(text: str) -> str:
    r"""A title, label or note from a spec: as typed, but for maths between `\(` and `\)`."""
    return _LABEL_MATHS.sub(lambda found: styled(found[1], "maths"), literal(text.strip()))


def with_maths(text: str, change: Callable[[str], str]) -> str:
    """The text, with the TeX of each formula changed."""
    return re.sub(f"(?<={_OPEN['maths']}).*?(?={_CLOSE})", lambda found: change(found[0]), text)


def spans(text: str) -> Iterator[Span]:
    """The text, split wherever its style changes."""
    styles: tuple[TextStyle, ...] = ()
    for part in _MARK.split(text):
        if part in _STYLES:
            styles = (*styles, _STYLES[part])
        elif part == _CLOSE:
            styles = styles[:-1]
        elif part:
            yield Span(part, styles)


def flat_spans(text: str) -> Iterator[Span]:
    """For formats that have no maths: it becomes letters, subscripts and superscripts."""
    for span in spans(text):
        if "maths" in span.styles:
            yield from maths_spans(span.text)
        else:
            yield span


def plain(text: str) -> str:
    """An ordinary string: styles are dropped, and subscripts and superscripts are spelt out."""
    return "".join(map(_unstyled, flat_spans(text))) if _MARK.search(text) else text


def _unstyled(span: Span) -> str:
    if "sup" in span.styles and set(span.text) <= SUPERSCRIPTS.keys():
        return raised(span.text)
    if "sub" in span.styles and span.text.isascii() and span.text.isdigit():
        return "".join(chr(ord("₀") + int(digit)) for digit in span.text)
    if "sub" in span.styles:
        sign = "_"
    elif "sup" in span.styles and span.text.strip("*†′"):
        sign = "^"
    else:
        return span.text
    return sign + _grouped(span.text)


def _grouped(text: str) -> str:
    return text if text.isalnum() else f"({text})"


@lru_cache(maxsize=1024)
def maths_spans(tex: str) -> tuple[Span, ...]:
    """The formula on one line, as styled letters."""
    return tuple(_on_one_line(mathml_tree(tex), ()))


def _on_one_line(element: Element, styles: tuple[TextStyle, ...]) -> Iterator[Span]:
    parts = list(element)
    if text := element.text:
        is_spaced = element.tag != "mtext" and text in "=<>≤≥≠≈×" and not styles
        is_letter = element.tag == "mi" and len(text) == 1 and text.isalpha() and "mathvariant" not in element.attrib
        yield Span(f" {text} " if is_spaced else text, (*styles, "italic") if is_letter else styles)
    elif element.tag in _SCRIPTS and parts:
        yield from _on_one_line(parts[0], styles)
        for part, style in zip(parts[1:], _SCRIPTS[element.tag], strict=False):
            yield Span("".join(span.text for span in _on_one_line(part, (style,))), (style,))
    elif element.tag == "mover" and len(parts) == 2 and (accent := _ACCENTS.get(parts[1].text or "")):
        yield from (Span(span.text + accent, span.styles) for span in _on_one_line(parts[0], styles))
    elif element.tag in ("mfrac", "msqrt"):
        texts = [_grouped("".join(span.text for span in _on_one_line(part, styles))) for part in parts]
        yield Span("/".join(texts) if element.tag == "mfrac" else "√" + "".join(texts), styles)
    elif element.tag == "mspace":
        yield Span(" ", styles)
    else:
        for part in parts:
            yield from _on_one_line(part, styles)
