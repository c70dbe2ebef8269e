"""TeX maths from an allow-list: checked for LaTeX, and turned into MathML or styled letters for the other formats."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element, tostring

from binreg import limits
from binreg.errors import UserError, shorten, suggest
from binreg.render.symbols import MATHS_SYMBOLS
from binreg.render.text import Span, Style

_ARGUMENTS = {
    **dict.fromkeys(["frac", "dfrac", "tfrac", "binom", "overset", "underset", "stackrel"], 2),
    **dict.fromkeys(
        """hat widehat bar overline underline tilde widetilde vec dot ddot sqrt underbrace overbrace mathrm mathbf
        mathit mathsf mathtt mathcal mathbb boldsymbol operatorname text textrm textbf textit""".split(),  # noqa: SIM905
        1,
    ),
}
_TEXT_COMMANDS = ("text", "textrm", "textbf", "textit")
_SIZES = ("left", "right", "big", "Big", "bigg", "Bigg", "bigl", "bigr", "Bigl", "Bigr", "biggl", "biggr")
_DELIMITERS = {*"()[]|./<>", *r"\{ \} \| \langle \rangle \lfloor \rfloor \lceil \rceil \lvert \rvert \vert".split()}  # noqa: SIM905
_PLAIN_COMMANDS = {
    *(command[1:] for command in MATHS_SYMBOLS.values() if re.fullmatch(r"\\[A-Za-z]+", command)),
    *(delimiter[1:] for delimiter in _DELIMITERS if len(delimiter) > 1),
    *"""log ln exp Pr max min lim arg sin cos tan sinh cosh tanh arctan det sup inf le ge ne to dots cdots ldots vdots
    ddots quad qquad displaystyle textstyle top prime lVert rVert ast star iff implies setminus""".split(),  # noqa: SIM905
    *",;:! %$#&_",
}
_ENVIRONMENTS = ("aligned", "cases", "matrix", "pmatrix", "bmatrix")
_MOST_COLUMNS = 10  # of a matrix, in LaTeX
_TOKEN = re.compile(r"\\(?:begin|end)\{[^{}]*\}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_LIMITS = {"msub": "munder", "msubsup": "munderover"}
_ACCENTS = {"^": "\u0302", "¯": "\u0304", "―": "\u0304", "~": "\u0303", "˙": "\u0307", "¨": "\u0308", "→": "\u20d7"}


@lru_cache(maxsize=1024)
def checked(tex: str) -> str:
    """`tex` as LaTeX may see it: well formed, and with no command beyond the allow-list."""
    if len(tex) > limits.MATHS_CHARACTERS:
        raise UserError(f"A formula is longer than {limits.MATHS_CHARACTERS:,} characters.", "Split it.")
    try:
        return _Checker(tex).sequence(None)
    except UserError as error:
        problem = error.problems[0]
        raise UserError(f"In the maths `{shorten(tex.strip(), 60)}`: {problem.cause}", problem.fix) from None


class _Checker:
    """Reads maths as TeX would and writes it out again, so that what it does not understand cannot pass."""

    def __init__(self, tex: str) -> None:
        self.tokens = _TOKEN.findall(" ".join(tex.replace("′", "'").split()))[::-1]
        self.depth = 0

    def sequence(self, closer: str | None) -> str:
        parts: list[str] = []
        scripts = ""  # what the last symbol already carries
        columns = 1
        while (token := self._next(closer)) != closer and token is not None:
            if token in ("^", "_", "'"):
                parts.append(self._script(token, scripts, parts[-1] if parts else ""))
                scripts += token
            elif token in ("&", "\\\\") and closer and closer.startswith(r"\end"):
                columns = columns + 1 if token == "&" else 1
                if columns > (2 if "cases" in closer else _MOST_COLUMNS):
                    raise UserError("A line has too many `&`.", "Start a new line with `\\\\`.")
                parts.append(token + "{}" * (token != "&"))  # or a `[` on the next line would be read as a length
                scripts = ""
            else:
                parts.append(self._atom(token))
                scripts = scripts if token == " " else ""
        return "".join(parts)

    def _script(self, token: str, carried: str, previous: str) -> str:
        if token != "'" and token in carried:
            raise UserError(f"`{token}` is used twice on one symbol.", "Group with braces, as in `x^{a^b}`.")
        # A prime is a superscript too, unless the next one follows it directly.
        is_second = token != "_" and carried.strip("_") and not previous.endswith("'")
        return "{}" * bool(is_second) + token + ("" if token == "'" else self._argument(token))

    def _next(self, awaited: str | None) -> str | None:
        if not self.tokens and awaited:
            raise UserError(f"`{awaited}` is missing.", "Close every brace, `\\left` and `\\begin`.")
        return self.tokens.pop() if self.tokens else None

    def _after(self, command: str) -> str:
        while self.tokens and self.tokens[-1] == " ":
            self.tokens.pop()
        if not self.tokens:
            raise UserError(f"`{command}` needs something after it.", "Complete the formula.")
        return self.tokens.pop()

    def _argument(self, command: str) -> str:
        token = self._after(command)
        return self._atom(token) if token == "{" else "{" + self._atom(token) + "}"

    def _atom(self, token: str) -> str:
        self.depth += 1
        if self.depth > limits.MATHS_NESTING:
            raise UserError(f"It is nested more than {limits.MATHS_NESTING} deep.", "Simplify it.")
        atom = self._command(token) if token.startswith("\\") else self._character(token)
        self.depth -= 1
        return atom

    def _character(self, token: str) -> str:
        if token == "{":
            return "{" + self.sequence("}") + "}"
        if token in "}&^_":
            raise UserError(f"`{token}` is out of place.", f"Check the braces, or write `\\{token}` for the sign.")
        if token in "%$#":
            return "\\" + token
        if token in MATHS_SYMBOLS:
            return MATHS_SYMBOLS[token] + " "
        if not (token.isascii() and token.isprintable()):
            raise UserError(f"`{token}` is not a mathematical symbol.", "Put words in `\\text{...}`.")
        return token

    def _command(self, token: str) -> str:
        name = token[1:]
        if name in _TEXT_COMMANDS:
            return f"{token}{{{self._words(token)}}}"
        if name in _ARGUMENTS:
            index = "[{" + self._index() + "}]" if name == "sqrt" and self.tokens[-1:] == ["["] else ""
            return token + index + "".join(self._argument(token) for _ in range(_ARGUMENTS[name]))
        if name == "left":
            return f"{token}{self._delimiter(token)}{self.sequence(_RIGHT)}{_RIGHT}{self._delimiter(_RIGHT)}"
        if name in _SIZES and name != "right":
            return token + self._delimiter(token)
        if name.startswith("begin{") and name[6:-1] in _ENVIRONMENTS:
            end = "\\end" + name[5:]
            return token + "{}" + self.sequence(end) + end
        if name in _PLAIN_COMMANDS:
            return token + " " * (name.isalpha() and self.tokens[-1:] != [" "])
        if name in ("right", "\\") or name.startswith("end{"):
            raise UserError(
                f"`{token}` is out of place.", "Lines and columns need `\\begin{aligned} … \\end{aligned}`."
            )
        near = suggest(token, ["\\" + known for known in (*_ARGUMENTS, *sorted(_PLAIN_COMMANDS))], "commands")
        fix = near if near.startswith("Did") else "The manual's page on reports lists those that are."
        raise UserError(f"`{shorten(token)}` is not an allowed command.", fix)

    def _index(self) -> str:
        self.tokens.pop()
        return self.sequence("]")

    def _delimiter(self, command: str) -> str:
        if (token := self._after(command)) not in _DELIMITERS:
            raise UserError(f"`{command}` needs a bracket after it.", f"Write, for example, `{command}(`.")
        return token + " " * token[-1].isalpha()

    def _words(self, command: str) -> str:
        """The argument of `\\text`, in which TeX's special characters stand for themselves."""
        if self._after(command) != "{":
            raise UserError(f"`{command}` needs braces.", f"Write `{command}{{words}}`.")
        words = ""
        while (token := self._next("}")) != "}" and token:
            if token[-1] in "%$#&_" and len(token) <= 2:
                words += "\\" + token[-1]
            elif token in "{^~" or token.startswith("\\") or not token.isprintable():
                raise UserError(f"`{shorten(token)}` cannot stand in `{command}`.", "Close the text before it.")
            else:
                words += token
        return words


_RIGHT = "\\right"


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
