"""Checked maths as MathML."""

from __future__ import annotations

import html
import re
from xml.etree.ElementTree import Element, tostring

from binreg.errors import UserError, shorten
from binreg.render.maths import checked

_LIMITS = {"msub": "munder", "msubsup": "munderover"}


def mathml_tree(tex: str, display: bool = False) -> Element:
    """The formula's elements. `display` is for one that stands on a line of its own."""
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
    """The formula as markup for an HTML page."""
    root = mathml_tree(tex, display)
    root.attrib.pop("xmlns", None)
    return tostring(root, encoding="unicode", short_empty_elements=False)
