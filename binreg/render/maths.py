"""TeX maths, checked against an allow-list so that LaTeX may be given it."""

from __future__ import annotations

import re
from functools import lru_cache

from binreg import limits
from binreg.errors import UserError, shorten, suggest
from binreg.render.symbols import MATHS_SYMBOLS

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
_RIGHT = "\\right"
_MOST_COLUMNS = 10  # of a matrix, in LaTeX
_TOKEN = re.compile(r"\\(?:begin|end)\{[^{}]*\}|\\[A-Za-z]+|\\.|.", re.DOTALL)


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
                parts.append(token if token == "&" else token + "{}")  # or a `[` after it would be read as a length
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
        script = token if token == "'" else token + self._argument(token)
        return "{}" + script if is_second else script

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
            needs_space = name.isalpha() and self.tokens[-1:] != [" "]
            return token + " " if needs_space else token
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
        return token + " " if token[-1].isalpha() else token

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
