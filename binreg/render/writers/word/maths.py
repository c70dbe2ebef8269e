"""MathML as Word's own equations (OMML), for the maths that `render.maths` allows."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from xml.etree.ElementTree import Element

from binreg.render.document import EquationTerm
from binreg.render.mathml import mathml_tree
from binreg.render.text import plain
from binreg.render.writers.word.markup import escaped

# Each structure's name in Word, and the names of its parts in MathML's order.
_STRUCTURES = {
    "msub": ("sSub", "e", "sub"),
    "msup": ("sSup", "e", "sup"),
    "msubsup": ("sSubSup", "e", "sub", "sup"),
    "munder": ("limLow", "e", "lim"),
    "mover": ("limUpp", "e", "lim"),
    "mfrac": ("f", "num", "den"),
}
_LIMITS = {"msub": ("sub",), "munder": ("sub",), "msup": ("sup",)} | dict.fromkeys(
    ("msubsup", "munderover"), ("sub", "sup")
)
_ACCENTS = {"^": "\u0302", "~": "\u0303", "¯": "\u0305", "˙": "\u0307", "¨": "\u0308", "→": "\u20d7"}
_VARIANTS = {"normal": "p", "italic": "i", "bold": "b", "bold-italic": "bi"}
_ALPHABETS = ("script", "double-struck", "sans-serif", "monospace")
_SPACES = {"0.167em": "\u2009", "0.222em": "\u205f", "0.278em": "\u2004", "1em": "\u2003", "2em": "\u2003\u2003"}
_LARGE_OPERATORS, _OPENING, _CLOSING, _BETWEEN_TERMS = map(set, ("∑∏∫", "([{", ")]}", "+−=<>≤≥≠≈,"))
_NOTHING = "\u200b"  # Word draws a dotted box in a part that is empty


def equation(tex: str, display: bool = False) -> str:
    """A formula within a line, or with `display` on a line of its own."""
    formula = _m("oMath", _row(mathml_tree(tex, display)))
    return _m("oMathPara", formula) if display else formula


def stacked(term: EquationTerm) -> str:
    """A coefficient with its standard error beneath it, in the font of the text."""
    coefficient, error = (_run(plain(text), "<m:nor/>") for text in (term.coefficient, term.error or _NOTHING))
    return _m("oMath", _m("limLow", _m("e", coefficient) + _m("lim", error)))


def _m(name: str, content: str = "", /, **properties: object) -> str:
    given = _values(**properties)
    return f"<m:{name}>{given and f'<m:{name}Pr>{given}</m:{name}Pr>'}{content}</m:{name}>"


def _values(**properties: object) -> str:
    return "".join(f'<m:{key} m:val="{escaped(str(value))}"/>' for key, value in properties.items())


def _run(text: str, properties: str = "<m:nor/>", bold: bool = False) -> str:
    weight = "<w:rPr><w:b/></w:rPr>" * bold
    return f'<m:r><m:rPr>{properties}</m:rPr>{weight}<m:t xml:space="preserve">{escaped(text)}</m:t></m:r>'


def _row(elements: Iterable[Element]) -> str:
    """MathML leaves to its neighbours what Word wants inside: the terms of a sum, the matrix between brackets."""
    rest, parts = deque(elements), []
    while rest:
        element = rest.popleft()
        base = (element[0] if element.tag in _LIMITS else element).text or ""
        if base in _LARGE_OPERATORS:
            parts.append(_large_operator(element, base, _operand(rest)))
        elif element.text in _OPENING and len(rest) > 1 and _is_tall(rest[0]) and rest[1].text in _CLOSING:
            parts.append(_m("d", _part("e", rest.popleft()), begChr=element.text, endChr=rest.popleft().text))
        else:
            parts.append(_node(element))
            is_function = element.tag != "mtext" and len(base) > 1 and base.isalpha()
            if is_function and rest and rest[0].tag != "mo":  # log x
                parts.append(_run(_SPACES["0.167em"]))
    return "".join(parts) or _run(_NOTHING)


def _part(name: str, element: Element) -> str:
    return _m(name, _row([element]))


def _is_tall(element: Element) -> bool:
    return element.tag == "mtable" or element.get("linethickness") == "0"


def _operand(rest: deque[Element]) -> list[Element]:
    """Takes the first term."""
    taken, depth = [], 0
    while rest and (depth or rest[0].text not in _BETWEEN_TERMS | _CLOSING):
        taken.append(rest.popleft())
        sign = (taken[-1][0] if taken[-1].tag in _LIMITS else taken[-1]).text
        depth = max(0, depth + (sign in _OPENING) - (sign in _CLOSING))
    return taken


def _large_operator(element: Element, sign: str, operand: list[Element]) -> str:
    limits = dict(zip(_LIMITS.get(element.tag, ()), element[1:], strict=False))
    content = "".join(_part(name, limits[name]) if name in limits else _m(name) for name in ("sub", "sup"))
    place = "undOvr" if element.tag.startswith("munder") else "subSup"
    hidden = {f"{name}Hide": 1 for name in ("sub", "sup") if name not in limits}
    # Not through `_row`'s own search, so that a long run of sums does not nest without end.
    inner = _row(operand) if sum(map(_has_operator, operand)) < 5 else "".join(map(_node, operand))
    return _m("nary", content + _m("e", inner), chr=sign, limLoc=place, **hidden)


def _has_operator(element: Element) -> bool:
    return any(part.text in _LARGE_OPERATORS for part in element.iter())


def _node(element: Element) -> str:
    parts = list(element)
    match element.tag:
        case "mi" | "mn" | "mo":
            return _symbol(element)
        case "mtext":
            return _run(element.text or "", bold=element.get("mathvariant") == "bold")
        case "mspace":
            width = element.get("width", "")
            return "" if width.startswith("negative") else _run(_SPACES.get(width, " "))
        case "msqrt":
            return _m("rad", _m("deg") + _m("e", _row(parts)), degHide=1)
        case "mroot":
            return _m("rad", _part("deg", parts[1]) + _part("e", parts[0]))
        case "mtable":
            return _matrix(element)
        case "munderover":
            return _m(
                "limUpp", _m("e", _m("limLow", _part("e", parts[0]) + _part("lim", parts[1]))) + _part("lim", parts[2])
            )
        case "mover" | "munder" if marked := _marked(element):
            return marked
        case name if name in _STRUCTURES:
            structure, *names = _STRUCTURES[name]
            return _m(structure, "".join(map(_part, names, parts)), **{"type": "noBar"} if _is_tall(element) else {})
    if parts and parts[0].get("form") == "prefix":  # \left … \right, or the brace of `cases`
        closing = parts.pop().text if parts[-1].get("form") == "postfix" else ""
        return _m("d", _m("e", _row(parts[1:])), begChr=parts[0].text or "", endChr=closing or "")
    return _row(parts)


def _symbol(element: Element) -> str:
    text = element.text or _NOTHING
    is_variable = element.tag == "mi" and len(text) == 1 and text.isalpha()
    variant = element.get("mathvariant", "italic" if is_variable else "normal")
    alphabet = _values(scr=variant) if variant in _ALPHABETS else ""
    return _run(text, alphabet + _values(sty=_VARIANTS.get(variant, "p")))


def _marked(element: Element) -> str:
    """A base with an accent, a bar or a brace, if that is what stands over or under it."""
    mark = element[1].text
    side, other = ("top", "bot") if element.tag == "mover" else ("bot", "top")
    if mark in _ACCENTS:
        return _m("acc", _part("e", element[0]), chr=_ACCENTS[mark])
    if mark == "―":
        return _m("bar", _part("e", element[0]), pos=side)
    if mark in ("⏞", "⏟"):
        return _m("groupChr", _part("e", element[0]), chr=mark, pos=side, vertJc=other)
    return ""


def _matrix(table: Element) -> str:
    """Also `cases` and `aligned`, whose columns have alignments."""
    longest = max(table, key=len, default=table)
    columns = "".join(_m("mc", count=1, mcJc=cell.get("columnalign", "center")) for cell in longest)
    gap = _values(cGpRule=3, cGp=0) if table.get("columnspacing", "").startswith("0em") else ""
    padding = _m("e", _run(_NOTHING))
    rows = (_m("mr", "".join(_part("e", cell) for cell in row) + padding * (len(longest) - len(row))) for row in table)
    return _m("m", _m("mPr", gap + _m("mcs", columns)) + "".join(rows)) if columns else ""
