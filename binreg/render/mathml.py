"""Checked maths as MathML."""

from __future__ import annotations

import html
import re
import unicodedata
from functools import cache
from xml.etree.ElementTree import Element, tostring

from binreg.errors import UserError, shorten
from binreg.render.maths import checked

_LIMITS = {"msub": "munder", "msubsup": "munderover"}
_PARTS = {"msub": 2, "msup": 2, "msubsup": 3}
_SIZED = {  # brackets that it leaves as commands after `\big`
    r"\{": "{", r"\}": "}", r"\|": "‖", r"\langle": "⟨", r"\rangle": "⟩", r"\lfloor": "⌊", r"\rfloor": "⌋",
    r"\lceil": "⌈", r"\rceil": "⌉", r"\lvert": "|", r"\rvert": "|", r"\vert": "|",
}  # fmt: skip


def mathml_tree(tex: str, display: bool = False) -> Element:
    """The formula's elements. `display` is for one that stands on a line of its own."""
    from latex2mathml.converter import convert_to_element

    # The converter knows `aligned` by the name of its display form, and reads `\text` to the letter.
    source = checked(tex).replace("{aligned}", "{align*}").replace("\\\\{}", "\\\\")
    source = re.sub(r"\\(left|right)\.", r"\g<0> ", source)  # or it reads `\left.1` as the number .1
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
    if (excess := len(element) - _PARTS.get(element.tag, len(element))) > 0:  # a matrix's brackets, beside its script
        base = Element("mrow")
        base.extend(element[: excess + 1])
        element[: excess + 1] = [base]
    parts = [html.unescape(part.text or "") for part in element]
    if element.tag == "mtext" and text:
        element.text = re.sub(r"\\([%$#&_])", r"\1", text)
    elif element.tag == "mo" and text in _SIZED:
        element.text = _SIZED[text]
    elif element.tag == "mo" and text in tuple("()[]{}|^~") and "fence" not in element.attrib:
        element.set("stretchy", "false")
    elif element.tag == "mo" and text and text.isalpha():  # Pr, max
        element.attrib |= {"lspace": "0", "rspace": "0" if text == "Pr" else "0.167em"}
    elif element.tag == "mi" and text and "Α" <= text <= "Ω":
        element.set("mathvariant", "bold" if "bold" in element.get("mathvariant", "") else "normal")
    elif element.tag == "msup" and parts[1:] == ["′"]:
        element.tag = "mrow"
    elif display and element.tag in _LIMITS and parts[:1] in (["∑"], ["∏"]):
        element.tag = _LIMITS[element.tag]


def mathml(tex: str, display: bool = False) -> str:
    """The formula as markup for an HTML page."""
    root = mathml_tree(tex, display)
    root.attrib.pop("xmlns", None)
    for element in root.iter():
        # Chromium knows no variant but `normal`, so each letter needs its own code point. Words are left to the CSS.
        if element.text and element.tag != "mtext" and (variant := element.get("mathvariant", "normal")) != "normal":
            element.text = "".join(_in_variant(letter, variant) for letter in element.text)
    return tostring(root, encoding="unicode", short_empty_elements=False)


def _in_variant(letter: str, variant: str) -> str:
    letters = _mathematical_letters()
    return letters.get((variant, letter)) or letters.get((variant.removesuffix("-italic"), letter), letter)


@cache
def _mathematical_letters() -> dict[tuple[str, str], str]:
    """Unicode's styled letters and digits, by MathML's name for the style and by the plain letter."""
    letters = {("italic", "h"): "ℎ"}
    for letter in map(chr, [*range(0x1D400, 0x1D800), *range(0x2102, 0x2135)]):
        name = unicodedata.name(letter, "").removeprefix("MATHEMATICAL ").lower()
        style = re.match("bold italic|bold(?! script| fraktur)|italic|script|double-struck|sans-serif|monospace", name)
        kind, _, plain = unicodedata.decomposition(letter).partition(" ")
        if style and kind == "<font>":
            letters.setdefault((style[0].replace(" ", "-"), chr(int(plain, 16))), letter)
    return letters
