"""Parsed prose as HTML."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

from markdown_it.token import Token

from binreg.render.mathml import mathml
from binreg.render.prose.blocks import Block
from binreg.render.prose.markdown import Parsed
from binreg.render.prose.slots import Exhibit, Reference, Slots, Value
from binreg.render.text import plain
from binreg.render.writers.html import anchor, markup


@dataclass(frozen=True)
class Entry:
    """A line of the contents."""

    level: int
    anchor: str
    title: str


class HtmlProse:
    def __init__(self, slots: Slots, exhibits: Mapping[Exhibit, Block]) -> None:
        self.slots, self.exhibits = slots, exhibits
        self.contents: list[Entry] = []
        self.footnotes: list[str] = []
        self._names = Counter(["provenance"])  # of the anchors so far
        self._cited: set[int] = set()

    def render(self, parsed: Parsed) -> str:
        body = self._tokens(parsed.tokens)
        self.footnotes += [self._tokens(tokens).strip() for tokens in parsed.footnotes]
        return body

    def _tokens(self, tokens: Sequence[Token]) -> str:
        page = "".join(self._token(token, tokens, index) for index, token in enumerate(tokens))
        return re.sub(r"<p>\s*</p>\n", "", page).replace("<p>\x00", "").replace("\x00</p>", "").replace("\x00", "")

    def _token(self, token: Token, tokens: Sequence[Token], index: int) -> str:
        match token.type:
            case "inline":
                return "".join(self._token(child, (), 0) for child in token.children or ())
            case "text":
                return "".join(map(self._value, self.slots.parts(token.content)))
            case "softbreak" | "hardbreak" | "hr":
                return {"softbreak": "\n", "hardbreak": "<br>\n", "hr": "<hr>\n"}[token.type]
            case "code_inline" | "fence" | "code_block":
                code = f"<code>{escape(plain(self.slots.text(token.content)))}</code>"
                return code if token.type == "code_inline" else f"<pre>{code}</pre>\n"
            case "math_inline":
                return mathml(token.content)
            case "math_block" | "math_inline_double":
                return f'<span class="display">{mathml(token.content, display=True)}</span>\n'
            case "footnote_ref":
                return self._footnote_mark(len(self.footnotes) + token.meta["id"] + 1)
            case "heading_open":
                return self._heading(token, tokens[index + 1])
            case "blockquote_open" if token.meta:
                title = markup(self.slots.text(token.meta["title"]))
                return f'<aside class="callout {token.meta["kind"]}">\n<p class="title">{title}</p>\n'
            case "blockquote_close" if token.meta:
                return "</aside>\n"
            case "table_open" | "table_close":
                return '<div class="scroll"><table class="typed">\n' if token.nesting > 0 else "</table></div>\n"
        return _tag(token)

    def _value(self, value: Value) -> str:
        if isinstance(value, Reference):
            return f'<a href="#{anchor(value.to.kind, value.to.name)}">{self.slots.title(value.to)}</a>'
        if isinstance(value, str):
            return markup(value)
        # The marks take the paragraph from around a block.
        return f"\x00{(value if isinstance(value, Block) else self.exhibits[value]).html}\x00"

    def _footnote_mark(self, number: int) -> str:
        identity = f' id="mark-{number}"' * (number not in self._cited)
        self._cited.add(number)
        return f'<sup class="mark"><a href="#footnote-{number}"{identity} role="doc-noteref">{number}</a></sup>'

    def _heading(self, token: Token, inline: Token) -> str:
        title = plain(self.slots.text("".join(child.content for child in inline.children or ())))
        name = re.sub(r"\W+", "-", title.lower()).strip("-") or "section"
        self._names[name] += 1
        repeat = f"_{self._names[name]}" * (self._names[name] > 1)
        self.contents.append(Entry(int(token.tag[1]), name + repeat, title))
        return f'<{token.tag} id="{self.contents[-1].anchor}">'


def _tag(token: Token) -> str:
    if token.hidden:
        return ""
    if token.nesting < 0:
        return f"</{token.tag}>" + "\n" * token.block
    attributes = "".join(f' {name}="{escape(str(value))}"' for name, value in token.attrs.items())
    return f"<{token.tag}{attributes}>"
