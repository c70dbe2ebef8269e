"""Parsed prose as LaTeX. templates/report.tex defines the few commands that are binreg's own."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import takewhile
from urllib.parse import quote

from markdown_it.token import Token

from binreg.render.prose.blocks import Block
from binreg.render.prose.markdown import Parsed
from binreg.render.prose.slots import Exhibit, Reference, Slots, Value
from binreg.render.text import plain
from binreg.render.writers.latex import label
from binreg.render.writers.tex_text import maths, tex

_FIXED = {
    **{"em_open": r"\emph{", "em_close": "}", "strong_open": r"\textbf{", "strong_close": "}", "link_close": "}"},
    **{"softbreak": "\n", "hardbreak": "\\leavevmode\\newline\n", "paragraph_close": "\n\n", "heading_close": "}\n\n"},
    **{"bullet_list_open": "\\begin{itemize}\n", "bullet_list_close": "\\end{itemize}\n\n"},
    **{"ordered_list_close": "\\end{enumerate}\n\n", "list_item_open": r"\item{} ", "list_item_close": "\n"},
    **{"blockquote_open": "\\begin{quote}\n", "blockquote_close": "\\end{quote}\n\n"},
    **{"thead_close": "\\midrule\n", "tr_close": " \\\\\n", "hr": "\\begin{center}\\rule{4em}{0.4pt}\\end{center}\n\n"},
    "table_close": "\\bottomrule\n\\end{tabulary}\n\\end{center}\n\n",
}
_SECTIONS = {"h2": r"\section{", "h3": r"\subsection{", "h4": r"\subsubsection{"}
_BARRIER = "\\settlefloats\n"  # so that tables and figures keep their order, and stay near their text
_MOST_ADRIFT = 2
_SIDEWAYS = "\\begin{landscape}\n"
_COUNTERS = ("enumi", "enumii", "enumiii", "enumiv")
_BOXES = ("heading", "table", "blockquote")  # a footnote's text would be lost inside them


class LatexProse:
    def __init__(self, slots: Slots, exhibits: Mapping[Exhibit, Block]) -> None:
        self.slots, self.exhibits = slots, exhibits
        self._footnotes: list[Sequence[Token]] = []
        self._first = 0  # the footnotes that earlier texts had
        self._cited: set[int] = set()
        self._waiting: list[str] = []
        self._boxes = self._lists = self._floats = 0
        self._has_prose = False  # since the last float
        self._headed: set[Exhibit] = set()

    def render(self, parsed: Parsed) -> str:
        self._first = len(self._footnotes)
        self._footnotes += parsed.footnotes
        return self._tokens(parsed.tokens)

    def _tokens(self, tokens: Sequence[Token]) -> str:
        parts = []
        for index, token in enumerate(tokens):
            self._boxes += token.nesting * (token.type.rpartition("_")[0] in _BOXES)
            self._lists += token.nesting * token.type.startswith("ordered_list")
            parts.append(self._token(token, tokens, index))
            if token.block and not self._boxes:
                parts += [self._waiting.pop(0) for _ in range(len(self._waiting))]
        return "".join(parts)

    def _token(self, token: Token, tokens: Sequence[Token], index: int) -> str:
        match token.type:
            case "inline":
                return self._tokens(token.children or ())
            case "text":
                return "".join(map(self._value, self.slots.parts(token.content)))
            case "code_inline":
                return rf"\texttt{{{tex(plain(self.slots.text(token.content)), True)}}}"
            case "fence" | "code_block":
                return _code(plain(self.slots.text(token.content)))
            case "math_inline":
                return f"${maths(token.content)}$"
            case "math_block" | "math_inline_double":
                return f"\\[\\fitted{{$\\displaystyle {maths(token.content)}$}}\\]\n" + "\n" * token.block
            case "footnote_ref":
                return self._footnote(self._first + token.meta["id"] + 1)
            case "link_open":
                return _link(str(token.attrs["href"]))
            case "heading_open":
                return self._before_heading(tokens[index + 3 : index + 5]) + _SECTIONS[token.tag]
            case "ordered_list_open":
                start = int(token.attrs.get("start", 1))
                return "\\begin{enumerate}\n" + f"\\setcounter{{{_COUNTERS[self._lists - 1]}}}{{{start - 1}}}\n" * (
                    start != 1
                )
            case "blockquote_open" if token.meta:
                return (
                    f"\\begin{{callout}}{{{token.meta['kind']}}}{{{tex(self.slots.text(token.meta['title']), True)}}}\n"
                )
            case "blockquote_close" if token.meta:
                return "\\end{callout}\n\n"
            case "table_open":
                return _table_start(tokens[index:])
            case "th_open" | "td_open":
                return " & " * (tokens[index - 1].type != "tr_open")
            case "paragraph_close" if token.hidden:
                return ""
        return _FIXED.get(token.type, "")

    def _before_heading(self, following: Sequence[Token]) -> str:
        """A heading goes with the table under it, even onto a page that is turned sideways."""
        first = next((part for token in following for part in self.slots.parts(token.content) if part), None)
        if not isinstance(first, Exhibit):
            return ""
        self._headed.add(first)
        self._floats = 0
        return _BARRIER + _SIDEWAYS * (_SIDEWAYS in self.exhibits[first].latex)

    def _value(self, value: Value) -> str:
        if isinstance(value, Reference):
            return rf"{value.to.kind.title()}~\ref{{{label(value.to.kind[:3], value.to.name)}}}"
        if isinstance(value, str):
            self._has_prose |= bool(value.strip())
            return tex(value, True)
        return value.latex if isinstance(value, Block) else self._exhibit(value)

    def _exhibit(self, exhibit: Exhibit) -> str:
        """One that stands right under a heading does not float, which would leave the heading alone on its page."""
        text = self.exhibits[exhibit].latex
        if exhibit in self._headed:
            return text.replace("[!htbp]", "[H]", 1).replace(_SIDEWAYS, "", 1)
        # The prose may run on past a float or two, to fill the page; what does not float waits for those before it.
        # A run of them with no prose between has nothing to drift from, and packs best if it is left alone.
        self._floats += self._has_prose
        self._has_prose = False
        if self._floats <= _MOST_ADRIFT and "{longtable}" not in text and _SIDEWAYS not in text:
            return text
        self._floats = 1
        return _BARRIER + text

    def _footnote(self, number: int) -> str:
        mark = rf"\protect\footnotemark[{number}]"
        if number in self._cited:
            return mark
        self._cited.add(number)
        waiting, self._waiting = self._waiting, []
        text = self._tokens(self._footnotes[number - 1]).strip()
        self._waiting = waiting + [f"\\footnotetext[{number}]{{{text}}}\n"] * bool(self._boxes)
        return mark if self._boxes else rf"\footnote[{number}]{{{text}}}"


def _code(text: str) -> str:
    """Not `verbatim`, which the text itself could end."""
    lines = (line.expandtabs(4) for line in text.rstrip("\n").split("\n"))
    escaped = ("~" * (len(line) - len(line.lstrip(" "))) + tex(line.lstrip(" "), True) or "~" for line in lines)
    return "\\begin{code}\n" + "\\par\n".join(escaped) + "\n\\end{code}\n\n"


def _link(url: str) -> str:
    if url.startswith("#"):
        return "{"
    return r"\href{" + re.sub("[#%&]", r"\\\g<0>", quote(url, safe="%/:?#&=@+,;~_")) + "}{"


def _table_start(tokens: Sequence[Token]) -> str:
    heads = [token for token in takewhile(lambda token: token.type != "tr_close", tokens) if token.type == "th_open"]
    columns = "".join(str(head.attrs.get("style", "left")).rpartition(":")[2][0].upper() for head in heads)
    return f"\\begin{{center}}\\small\n\\begin{{tabulary}}{{\\linewidth}}{{@{{}}{columns}@{{}}}}\n\\toprule\n"
