"""MathML as Word's own equations (OMML), for the maths that `render.maths` allows."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from binreg.render.document import FittedEquation
from binreg.render.mathml import mathml_tree
from binreg.render.text import flat_spans, plain, styled
from binreg.render.writers.word.markup import escaped, tag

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
_LARGE_OPERATORS, _OPENING, _CLOSING, _BETWEEN_TERMS = map(set, ("∑∏∫", "([{⟨⌊⌈", ")]}⟩⌋⌉", "+−=<>≤≥≠≈,"))
_MOST_NESTED = 4  # sums or brackets; deeper ones are left as signs
_NOTHING = "\u200b"  # Word draws a dotted box in a part that is empty


def equation(tex: str, display: bool = False) -> str:
    """A formula within a line, or with `display` on a line of its own."""
    formula = _m("oMath", _row(mathml_tree(tex, display)))
    return _m("oMathPara", formula) if display else formula


def fitted(equation: FittedEquation) -> list[str]:
    """A formula for each term, so that lines can break between them. Standard errors stand beneath coefficients."""
    terms = []
    for term in equation.terms:
        stack = _m("limLow", _m("e", _words(term.coefficient)) + _m("lim", _words(term.error or _NOTHING)))
        terms.append(_words(term.before) + stack + _words(term.after))
    first = _words(f"{equation.left_side} = ") + "".join(terms[:1])
    return [_m("oMath", term) for term in (first, *terms[1:])]


def _words(text: str) -> str:
    """Styled text inside a formula."""
    return "".join(
        _run(plain(styled(span.text, span.styles[-1])), marks=span.styles) if span.styles else _run(span.text)
        for span in flat_spans(text)
    )


def _m(name: str, content: str = "", /, **properties: object) -> str:
    given = _values(**properties)
    return f"<m:{name}>{given and f'<m:{name}Pr>{given}</m:{name}Pr>'}{content}</m:{name}>"


def _values(**properties: object) -> str:
    return "".join(f'<m:{key} m:val="{escaped(str(value))}"/>' for key, value in properties.items())


def _run(text: str, properties: str = "<m:nor/>", marks: Sequence[str] = ()) -> str:
    """By default as ordinary text, which is upright and has no meaning as an operator."""
    look = "<w:b/>" * ("bold" in marks) + "<w:i/>" * ("italic" in marks)
    content = f'<m:t xml:space="preserve">{escaped(text)}</m:t>'
    return f"<m:r><m:rPr>{properties}</m:rPr>{look and tag('rPr', look)}{content}</m:r>"


def _row(elements: Iterable[Element], sums: int = 0) -> str:
    """MathML leaves beside a sum what Word wants inside it. `sums` counts those that are open."""
    rest, parts = deque(_grouped(elements)), []
    while rest:
        element = rest.popleft()
        base = _base(element).text or ""
        if base in _LARGE_OPERATORS and sums < _MOST_NESTED:
            operand = []
            while rest and rest[0].text not in _BETWEEN_TERMS:
                operand.append(rest.popleft())
            parts.append(_large_operator(element, base, _row(operand, sums + 1)))
        elif element.tag == "mo" and (not rest or (not parts and base not in "+−")):
            parts.append(_run(base))  # LibreOffice refuses an operator without operands, as in y^*
        else:
            parts.append(_node(element))
            is_function = element.tag != "mtext" and len(base) > 1 and base.isalpha()
            if is_function and rest and _base(rest[0]).tag not in ("mo", "mfenced", "mspace"):  # log x
                parts.append(_run(_SPACES["0.167em"]))
    return "".join(parts) or _run(_NOTHING)


def _base(element: Element) -> Element:
    """What carries the scripts, or the element itself."""
    return element[0] if element.tag in _LIMITS else element


def _grouped(elements: Iterable[Element]) -> list[Element]:
    """With each pair of brackets and its content as one element, which takes the closing bracket's scripts."""
    row: list[Element] = []
    opened: list[int] = []
    for element in elements:
        if element.tag != "mtext" and element.text in _OPENING and len(opened) < _MOST_NESTED:
            opened.append(len(row))
        elif _base(element).tag != "mtext" and (closing := _base(element).text) in _CLOSING and opened:
            start = opened.pop()
            group = Element("mfenced", open=row[start].text or "", close=closing or "")
            group.extend(row[start + 1 :])
            del row[start:]
            if element.tag in _LIMITS:
                element[0] = group
            else:
                element = group
        row.append(element)
    return row


def _part(name: str, element: Element) -> str:
    return _m(name, _row([element]))


def _large_operator(element: Element, sign: str, operand: str) -> str:
    limits = dict(zip(_LIMITS.get(element.tag, ()), element[1:], strict=False))
    content = "".join(_part(name, limits[name]) if name in limits else _m(name) for name in ("sub", "sup"))
    place = "undOvr" if element.tag.startswith("munder") else "subSup"
    hidden = {f"{name}Hide": 1 for name in ("sub", "sup") if name not in limits}
    return _m("nary", content + _m("e", operand), chr=sign, limLoc=place, **hidden)


def _node(element: Element) -> str:
    parts = list(element)
    match element.tag:
        case "mi" | "mn" | "mo":
            return _symbol(element)
        case "mtext":
            return _run(element.text or "", marks=[element.get("mathvariant", "")])
        case "mspace":
            width = element.get("width", "")
            return "" if width.startswith("negative") else _run(_SPACES.get(width, " "))
        case "mfenced":
            return _m("d", _m("e", _row(parts)), begChr=element.get("open"), endChr=element.get("close"))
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
            parts += [Element("mrow")] * (len(names) - len(parts))  # as after `\displaystyle^2`
            binomial = {"type": "noBar"} if element.get("linethickness") == "0" else {}
            return _m(structure, "".join(map(_part, names, parts)), **binomial)
    if parts and all(part.get("mathvariant") == "normal" and (part.text or "").isalpha() for part in parts):
        return _run("".join(element.itertext()))  # \mathrm{Var} is one word
    if parts and parts[0].get("form") == "prefix":  # \left … \right, or the brace of `cases`
        closing = parts.pop().text if parts[-1].get("form") == "postfix" else ""
        return _m("d", _m("e", _row(parts[1:])), begChr=parts[0].text or "", endChr=closing or "")
    return _row(parts)


def _symbol(element: Element) -> str:
    text = (element.text or _NOTHING).replace("~", "∼")
    is_variable = element.tag == "mi" and len(text) == 1 and text.isalpha()
    variant = element.get("mathvariant", "italic" if is_variable else "normal")
    # LibreOffice slants every letter that is not text, and refuses a bracket or bar that has no partner.
    if (variant == "normal" and text.isalpha()) or text in _OPENING | _CLOSING | set("|‖#%&_"):
        return _run(text)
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
