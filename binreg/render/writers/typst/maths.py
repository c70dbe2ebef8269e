"""Checked TeX maths as Typst code. `maths.checked` has braced every argument and closed every group."""

from __future__ import annotations

import re

from binreg.render.maths import checked
from binreg.render.symbols import MATHS_SYMBOLS
from binreg.render.writers.typst.code import array, call, joined, string

_TOKEN = re.compile(r"\\text[a-z]*\{[^}]*\}|\\(?:begin|end)\{\w+\}|\\[A-Za-z]+|\\.|\{,\}|\d+(?:\.\d+)?|\S")
_SYMBOLS = {command: character for character, command in MATHS_SYMBOLS.items() if command.startswith("\\")} | {
    "-": "−", "*": "∗", r"\le": "≤", r"\ge": "≥", r"\ne": "≠", r"\to": "→", r"\dots": "…", r"\ldots": "…",
    r"\cdots": "⋯", r"\vdots": "⋮", r"\ddots": "⋱", r"\top": "⊤", r"\prime": "′", r"\ast": "∗", r"\star": "⋆",
    r"\iff": "⟺", r"\implies": "⟹", r"\setminus": "∖", r"\langle": "⟨", r"\rangle": "⟩", r"\lfloor": "⌊",
    r"\rfloor": "⌋", r"\lceil": "⌈", r"\rceil": "⌉", r"\lvert": "|", r"\rvert": "|", r"\vert": "|", r"\|": "‖",
    r"\lVert": "‖", r"\rVert": "‖",
}  # fmt: skip
_SPACES = {r"\,": 0.17, r"\:": 0.22, r"\;": 0.28, r"\!": -0.17, "\\ ": 0.33, "~": 0.33, r"\quad": 1, r"\qquad": 2}
_WITH_LIMITS = (r"\max", r"\min", r"\lim", r"\sup", r"\inf", r"\det", r"\Pr")
_SIZES = {"big": "1.2em", "Big": "1.8em", "bigg": "2.4em", "Bigg": "3em"}
_STYLES = {r"\displaystyle": "math.display", r"\textstyle": "math.inline"}
_TEXTS = {r"\textbf": "strong", r"\textit": "emph"}
_BRACKETS = {"matrix": "none", "pmatrix": '"("', "bmatrix": '"["'}
# Each command's code, with a place for each argument.
_COMMANDS = {
    "frac": "math.frac({0}, {1})", "dfrac": "math.display(math.frac({0}, {1}))",
    "tfrac": "math.inline(math.frac({0}, {1}))", "binom": "math.binom({0}, {1})",
    "overset": "math.attach(math.limits({1}), t: {0})", "stackrel": "math.attach(math.limits({1}), t: {0})",
    "underset": "math.attach(math.limits({1}), b: {0})", "sqrt": "math.sqrt({0})",
    "hat": "math.hat({0})", "widehat": "math.hat({0})", "tilde": "math.tilde({0})", "widetilde": "math.tilde({0})",
    "bar": "math.macron({0})", "vec": "math.arrow({0})", "dot": "math.dot({0})", "ddot": "math.dot.double({0})",
    "overline": "math.overline({0})", "underline": "math.underline({0})",
    "overbrace": "math.limits(math.overbrace({0}))", "underbrace": "math.limits(math.underbrace({0}))",
    "mathrm": "math.upright({0})", "mathbf": "math.bold(math.upright({0}))", "mathit": "math.italic({0})",
    "mathsf": "math.sans(math.upright({0}))", "mathtt": "math.mono({0})", "mathcal": "math.cal({0})",
    "mathbb": "math.bb({0})", "boldsymbol": "math.bold({0})", "operatorname": "math.op(math.upright({0}))",
}  # fmt: skip


def formula(tex: str, is_displayed: bool = False) -> str:
    """An equation, whose TeX is what a screen reader is given."""
    body = _Reader(checked(tex)).sequence()
    return call("math.equation", body, block=is_displayed, alt=string(tex.strip()))


def _sign(token: str) -> str:
    return call("sign", string(_SYMBOLS.get(token, token[-1])))


class _Reader:
    def __init__(self, tex: str) -> None:
        self.tokens = _TOKEN.findall(tex)[::-1]

    def _peek(self) -> str:
        return self.tokens[-1] if self.tokens else ""

    def sequence(self, closer: str = "}") -> str:
        """Up to the end of its group, cell or line, which is left unread."""
        parts = []
        while (token := self._peek()) not in ("", closer, "&", "\\\\", r"\right") and not token.startswith(r"\end"):
            if token in _STYLES:
                parts.append(call(_STYLES[self.tokens.pop()], self.sequence(closer)))
            else:
                parts.append(self._with_scripts("[]" if token in ("^", "_", "'") else self._atom()))
        return parts[0] if len(parts) == 1 else joined(parts)

    def _with_scripts(self, base: str) -> str:
        scripts, primes = {}, 0
        while self._peek() in ("^", "_", "'"):
            if (token := self.tokens.pop()) == "'":
                primes += 1
                scripts["tr"] = f"math.primes({primes})"
            else:
                scripts["t" if token == "^" else "b"] = self._atom()
        return call("math.attach", base, **scripts) if scripts else base

    def _group(self, closer: str) -> str:
        content = self.sequence(closer)
        self.tokens.pop()
        return content

    def _atom(self) -> str:
        token = self.tokens.pop()
        name = token[1:] if token.startswith("\\") else ""
        if token == "{":
            return self._group("}")
        if token == "{,}":  # within a number
            return call("math.class", '"normal"', _sign(","))
        if token[0].isdigit():
            return f"[#{string(token)}]"
        if token in _SPACES:
            return f"h({_SPACES[token]}em)"
        if name.startswith("text"):
            command, _, words = token[:-1].partition("{")
            return call("words", call(_TEXTS.get(command, ""), string(words.replace("\\", ""))))
        if name == "sqrt" and self._peek() == "[":
            self.tokens.pop()
            return call("math.root", self._group("]"), self._atom())
        if name in _COMMANDS:
            return _COMMANDS[name].format(*(self._atom() for _ in range(_COMMANDS[name].count("{"))))
        if name == "left":
            return call("math.lr", joined([self._delimiter(), self._group(r"\right"), self._delimiter()]))
        if size := _SIZES.get(name.rstrip("lr")):
            return call("math.lr", self._delimiter(), size=size)
        if name.startswith("begin{"):
            return self._environment(name[6:-1])
        if name.isalpha() and token not in _SYMBOLS:
            return call("math.op", string(name), limits=token in _WITH_LIMITS)
        return _sign(token)

    def _delimiter(self) -> str:
        token = self.tokens.pop()
        return "[]" if token == "." else _sign({"<": r"\langle", ">": r"\rangle"}.get(token, token))

    def _environment(self, name: str) -> str:
        rows = [[self.sequence()]]
        while not (token := self.tokens.pop()).startswith(r"\end"):
            if token == "\\\\":
                rows.append([])
            rows[-1].append(self.sequence())
        if len(rows) > 1 and rows[-1] == ["{[]}"]:  # after a last `\\`
            rows.pop()
        if name in _BRACKETS:
            return call("math.mat", *map(array, rows), delim=_BRACKETS[name])
        return call(name, *map(array, rows))
