"""Reading prose as Markdown, with maths, footnotes and call-outs. Raw HTML and LaTeX are only text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from binreg import limits
from binreg.errors import UserError, suggest
from binreg.render.maths import checked
from binreg.render.prose.slots import Slots

CALLOUTS = ("note", "tip", "important", "warning", "caution")
_DEEPEST = 4  # lists and quotations within one another; LaTeX takes no more
_NESTING = ("bullet_list", "ordered_list", "blockquote")
_MATHS = ("math_inline", "math_inline_double", "math_block")


@dataclass(frozen=True)
class Parsed:
    tokens: list[Token]
    footnotes: list[list[Token]]  # in the order of their numbers


class ProseError(UserError):
    """`needle` is text that stands on the line at fault."""

    def __init__(self, cause: str, fix: str, needle: str) -> None:
        super().__init__(cause, fix)
        self.needle = needle


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "typographer": True}).enable(["table", "smartquotes"])
    parser.use(footnote_plugin)
    # `$5 and $10` is money: maths has no space inside its dollars, and no digit after them.
    strict = dict.fromkeys(["allow_labels", "allow_space", "allow_digits", "allow_blank_lines"], False)
    parser.use(dollarmath_plugin, double_inline=True, **strict)
    parser.inline.ruler.before("escape", "bracketed_maths", _bracketed_maths)
    parser.validateLink = lambda url: bool(re.match(r"https?://|mailto:|#|[\w./-]+$", url))  # type: ignore[method-assign]
    return parser


def _bracketed_maths(state: StateInline, silent: bool) -> bool:
    r"""`\(x\)`, as in labels."""
    reach = min(state.posMax, state.pos + limits.MATHS_CHARACTERS)
    if not state.src.startswith("\\(", state.pos) or (end := state.src.find("\\)", state.pos, reach)) < 0:
        return False
    if not silent:
        state.push("math_inline", "math", 0).content = state.src[state.pos + 2 : end]
    state.pos = end + 2
    return True


def parse(text: str, slots: Slots) -> Parsed:
    body: list[Token] = []
    footnotes: list[list[Token]] = []
    target = body
    for token in _with_callouts(_parser().parse(text)):
        if token.type == "footnote_open":
            footnotes.append(target := [])
        elif not token.type.startswith("footnote_"):
            target.append(token)
            for part in (token, *(token.children or ())):
                _prepare(part, slots, in_footnote=target is not body)
    _level_headings(body)
    return Parsed(body, footnotes)


def _prepare(token: Token, slots: Slots, in_footnote: bool) -> None:
    if token.type in _MATHS:
        needle = next(iter(re.findall(r"[^\n\ufde0\ufde1]{3,}", token.content)), "$").strip()
        token.content = slots.maths(token.content)
        try:
            checked(token.content)
        except UserError as error:
            fix = error.problems[0].fix + " A dollar sign is written `\\$`."
            raise ProseError(error.problems[0].cause, fix, needle) from None
    elif token.type == "text":
        if found := re.search(r"\[\^[\w-]{1,80}\]", token.content):
            raise ProseError(f"The footnote `{found[0]}` has no text.", f"Add a line `{found[0]}: Its text.`", found[0])
        token.content = re.sub(r"(?<!-)---?(?!-)", lambda found: "–—"[len(found[0]) - 2], token.content)
    elif token.type == "image":
        raise ProseError("Prose cannot hold an image.", "Add it under `figures`, with `type: image`.", "![")
    elif token.type == "footnote_ref" and in_footnote:
        raise ProseError("A footnote cannot have a footnote.", "Move it into the text.", "[^")


def _with_callouts(tokens: list[Token]) -> Iterator[Token]:
    """A quotation that starts `[!NOTE] Title` is a call-out; its `meta` has its kind and title."""
    nested: list[Token] = []
    for index, token in enumerate(tokens):
        if token.type.removesuffix("_open") in _NESTING:
            nested.append(token)
            if len(nested) > _DEEPEST:
                raise ProseError(f"Lists and quotations are nested more than {_DEEPEST} deep.", "Flatten them.", "")
        elif token.type.removesuffix("_close") in _NESTING:
            token.meta = nested.pop().meta
        if token.type == "blockquote_open" and tokens[index + 1].type == "paragraph_open":
            _take_title(token, tokens[index + 2])
        yield token


def _take_title(quotation: Token, inline: Token) -> None:
    children = inline.children or []
    if not children or not (found := re.match(r"\[!(\w+)\] *", children[0].content)):
        return
    if (kind := found[1].lower()) not in CALLOUTS:
        raise ProseError(f"There is no call-out `{found[1]}`.", suggest(kind, CALLOUTS, "kinds"), found[0].strip())
    end = next((i for i, child in enumerate(children) if child.type in ("softbreak", "hardbreak")), len(children))
    title = "".join(child.content for child in children[:end])[found.end() :]
    quotation.meta = {"kind": kind, "title": title or kind.title()}
    inline.children = children[end + 1 :]


def _level_headings(tokens: list[Token]) -> None:
    """The highest headings are sections, whether they are written `#` or `##`. Levels run from 2, below the title."""
    headings = [token for token in tokens if token.type.startswith("heading_")]
    top = min((int(token.tag[1]) for token in headings), default=2)
    for token in headings:
        token.tag = f"h{min(int(token.tag[1]) - top + 2, 4)}"


def top_heading(text: str) -> str:
    """The marks that start a section in this prose."""
    return min(re.findall(r"^(#{1,6}) ", re.sub(r"(?ms)^```.*?^```", "", text), re.MULTILINE), default="##")
