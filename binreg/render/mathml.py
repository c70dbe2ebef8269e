"""Checked maths as MathML, or as styled letters for the formats that have no maths."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from binreg.errors import UserError, shorten
from binreg.render.maths import checked
from binreg.render.text import Span, Style

_LIMITS = {"msub": "munder", "msubsup": "munderover"}
_ACCENTS = {"^": "\u0302", "¯": "\u0304", "―": "\u0304", "~": "\u0303", "˙": "\u0307", "¨": "\u0308", "→": "\u20d7"}


def _tree(tex: str, display: bool) -> Element:
    from latex2mathml.converter import convert_to_element

    # The converter knows `aligned` by the name of its display form, and reads `\text` to the letter.
    source = checked(tex).replace("{aligned}", "{align*}").replace("\\\\{}", "\\\\")
    try:
        root = convert_to_element(source or "{}", display="block" if display else "inline")
    except Exception:  # its errors share no class
        raise UserError(f"The maths `{shorten(tex, 60)}` cannot be set.", "Check its braces and commands.") from None
    for element in root.iter():
        _mend(element, display)
    return root


def _mend(element: Element, display: bool) -> None:
    """Where the converter's MathML would not look like TeX in a browser."""
    text = element.text = element.text and html.unescape(element.text)
    parts = [html.unescape(part.text or "") for part in element]
    if element.tag == "mtext" and text:
        element.text = re.sub(r"\\([%$#&_])", r"\1", text)
    elif element.tag == "mo" and text in tuple("()[]{}|^~") and "fence" not in element.attrib:
        element.set("stretchy", "false")
    elif element.tag == "mo" and text and text.isalpha():  # Pr, max
        element.attrib |= {"lspace": "0", "rspace": "0" if text == "Pr" else "0.167em"}
    elif element.tag == "mi" and text and "Α" <= text <= "Ω":
        element.set("mathvariant", "normal")
    elif element.tag == "msup" and parts[1:] == ["′"]:
        element.tag = "mrow"
    elif display and element.tag in _LIMITS and parts[:1] in (["∑"], ["∏"]):
        element.tag = _LIMITS[element.tag]


def mathml(tex: str, display: bool = False) -> str:
    root = _tree(tex, display)
    root.attrib.pop("xmlns", None)
    return tostring(root, encoding="unicode", short_empty_elements=False)


@lru_cache(maxsize=1024)
def maths_spans(tex: str) -> tuple[Span, ...]:
    """The formula on one line, for formats without maths."""
    return tuple(_linear(_tree(tex, False), ()))


def _linear(element: Element, styles: tuple[Style, ...]) -> Iterator[Span]:
    parts = list(element)
    scripts: dict[str, tuple[Style, ...]] = {"msub": ("sub",), "msup": ("sup",), "msubsup": ("sub", "sup")}
    if text := element.text:
        is_spaced = element.tag != "mtext" and text in "=<>≤≥≠≈×" and not styles
        is_letter = element.tag == "mi" and len(text) == 1 and text.isalpha() and "mathvariant" not in element.attrib
        yield Span(f" {text} " if is_spaced else text, (*styles, "italic") if is_letter else styles)
    elif element.tag in scripts and parts:
        yield from _linear(parts[0], styles)
        for part, style in zip(parts[1:], scripts[element.tag], strict=False):
            yield Span("".join(span.text for span in _linear(part, (style,))), (style,))
    elif element.tag == "mover" and len(parts) == 2 and (accent := _ACCENTS.get(parts[1].text or "")):
        yield from (Span(span.text + accent, span.styles) for span in _linear(parts[0], styles))
    elif element.tag in ("mfrac", "msqrt"):
        texts = ["".join(span.text for span in _linear(part, styles)) for part in parts]
        texts = [text if text.isalnum() else f"({text})" for text in texts]
        yield Span("/".join(texts) if element.tag == "mfrac" else "√" + "".join(texts), styles)
    elif element.tag == "mspace":
        yield Span(" ", styles)
    else:
        for part in parts:
            yield from _linear(part, styles)
