"""Markdown to the document tree, with maths, footnotes and call-outs. Raw HTML and LaTeX are only text."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import groupby, takewhile

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from binreg import limits
from binreg.errors import UserError, suggest
from binreg.render import document as tree
from binreg.render.citations.syntax import citation_at
from binreg.render.maths import checked
from binreg.render.prose.numbering import with_labels_inside
from binreg.render.prose.slots import Exhibit, ProseError, Slots
from binreg.render.punctuation import punctuation
from binreg.render.text import Span, plain, spans
from binreg.render.wording import say

CALLOUTS = ("note", "tip", "important", "warning", "caution")
_DEEPEST = 4  # lists and quotations within one another; LaTeX takes no more
_DEEPEST_EMPHASIS = 20
_NESTING = ("bullet_list", "ordered_list", "blockquote")
_DASHES = {"--": "–", "---": "—"}


@cache
def _parser(quotes: tuple[str, ...]) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "typographer": True, "quotes": quotes})
    parser.enable(["table", "smartquotes"])
    parser.use(footnote_plugin)
    # `$5 and $10` is money: maths has no space inside its dollars, and no digit after them.
    strict = dict.fromkeys(["allow_labels", "allow_space", "allow_digits", "allow_blank_lines"], False)
    parser.use(dollarmath_plugin, double_inline=True, **strict)
    parser.inline.ruler.before("escape", "bracketed_maths", _bracketed_maths)
    parser.inline.ruler.before("link", "citation", _citation)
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


def _citation(state: StateInline, silent: bool) -> bool:
    if not state.env["has_bibliography"] or state.linkLevel or state.src[state.pos] not in "[@":
        return False
    if not (citation := citation_at(state.src, state.pos, state.posMax)):
        return False
    if not silent:
        token = state.push("citation", "", 0)
        token.content, token.meta = citation.typed, {"citation": citation}
    state.pos += len(citation.typed)
    return True


def parsed(text: str, has_bibliography: bool) -> list[Token]:
    """The text's tokens, which `Numbering` goes through before they are read."""
    tokens = _parser(punctuation().quotes).parse(with_labels_inside(text), {"has_bibliography": has_bibliography})
    tokens = [token for token in tokens if token.type != "footnote_anchor"]
    _check_nesting(tokens)
    _mark_callouts(tokens)
    return tokens


class MarkdownReader:
    """Reads the texts of one report, whose footnotes run on from one text to the next.

    markdown-it gives a flat stream of tokens. Each method takes from it what belongs to one node, with its closing
    token.
    """

    def __init__(self, slots: Slots, exhibits: Mapping[Exhibit, tree.Element]) -> None:
        """An exhibit that is not among `exhibits` is left out, as when the prose is checked without data."""
        self.slots, self.exhibits = slots, exhibits
        self.footnotes: list[tree.Elements] = []
        self._is_in_footnote = False

    def read(self, tokens: list[Token]) -> tree.Elements:
        """The text's elements. Its footnotes are added to `footnotes`."""
        return self._elements(iter(tokens))

    def _elements(self, tokens: Iterator[Token]) -> tree.Elements:
        elements: list[tree.Element | None] = []
        for token in _until_closed(tokens):
            if token.type == "paragraph_open":
                elements += self._paragraph(_content(tokens), is_tight=token.hidden)
            else:
                elements.append(self._element(token, tokens))
        return tuple(element for element in elements if element is not None)

    def _element(self, token: Token, tokens: Iterator[Token]) -> tree.Element | None:
        match token.type:
            case "heading_open":
                return tree.Heading(self._line(_content(tokens)), **token.meta)
            case "bullet_list_open":
                return tree.ItemList(self._items(tokens))
            case "ordered_list_open":
                return tree.ItemList(self._items(tokens), int(token.attrs.get("start", 1)))
            case "blockquote_open" if token.meta:
                return tree.Callout(self._elements(tokens), token.meta["kind"], self.slots.text(token.meta["title"]))
            case "blockquote_open":
                return tree.Quotation(self._elements(tokens))
            case "fence" | "code_block":
                return tree.CodeListing(plain(self.slots.text(token.content)))
            case "math_block":
                return tree.Equation(self._maths(token.content), **token.meta)
            case "hr":
                return tree.Divider()
            case "table_open":
                return self._table(tokens)
            case "footnote_block_open":  # last in the stream
                self._is_in_footnote = True
                self.footnotes += self._items(tokens)
                self._is_in_footnote = False
                return None
        raise NotImplementedError(token.type)

    def _items(self, tokens: Iterator[Token]) -> tuple[tree.Elements, ...]:
        return tuple(self._elements(tokens) for _ in _until_closed(tokens))

    def _paragraph(self, line: Token, is_tight: bool) -> Iterator[tree.Element | None]:
        """A numbered equation divides its paragraph."""
        value = self.slots.sole_value(line.content)
        if isinstance(value, Exhibit | tree.FittedEquation):
            yield self.exhibits.get(value) if isinstance(value, Exhibit) else value
            return
        for is_numbered, tokens in groupby(line.children or (), lambda token: "anchor" in token.meta):
            if is_numbered:
                yield from (tree.Equation(self._maths(token.content), **token.meta) for token in tokens)
            elif not all(map(_is_blank, content := self._inlines(tokens))):
                yield tree.Paragraph(content, is_tight)

    def _table(self, tokens: Iterator[Token]) -> tree.TypedTable:
        alignments: list[str] = []
        rows: list[list[tree.Inlines]] = []
        for token in takewhile(lambda token: token.type != "table_close", tokens):
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "th_open":
                alignments.append(str(token.attrs.get("style", "")).removeprefix("text-align:"))
            elif token.type == "inline":
                rows[-1].append(self._line(token))
        return tree.TypedTable(tuple(alignments), tuple(rows[0]), tuple(map(tuple, rows[1:])))

    def _line(self, line: Token) -> tree.Inlines:
        return self._inlines(iter(line.children or ()))

    def _inlines(self, tokens: Iterator[Token]) -> tree.Inlines:
        inlines: list[tree.Inline] = []
        for token in _until_closed(tokens):
            if token.type == "text":
                inlines += self.slots.inlines(typeset(token.content))
            elif token.type == "citation":
                words = token.meta["words"]
                is_raised = "sup" in next(spans(tree.text_of(words)), Span("")).styles
                if is_raised and inlines and isinstance(inlines[-1], str):
                    inlines[-1] = inlines[-1].rstrip()
                inlines += words
            else:
                inlines.append(self._inline(token, tokens))
        return tuple(inlines)

    def _inline(self, token: Token, tokens: Iterator[Token]) -> tree.Inline:
        match token.type:
            case "em_open" | "strong_open":
                if token.level >= _DEEPEST_EMPHASIS:
                    raise ProseError(f"Emphasis is nested more than {_DEEPEST_EMPHASIS} deep.", "Flatten it.", "***")
                return tree.Emphasis(self._inlines(tokens), is_strong=token.type == "strong_open")
            case "link_open":
                title = plain(self.slots.text(str(token.attrs.get("title", ""))))
                return tree.Link(self._inlines(tokens), str(token.attrs["href"]), title)
            case "code_inline":
                return tree.Code(plain(self.slots.text(token.content)))
            case "math_inline" | "math_inline_double":
                return tree.Maths(self._maths(token.content), is_displayed=token.type == "math_inline_double")
            case "softbreak" | "hardbreak":
                return tree.LineBreak(is_hard=token.type == "hardbreak")
            case "footnote_ref" if self._is_in_footnote:
                raise ProseError("A footnote cannot have a footnote.", "Move it into the text.", "[^")
            case "footnote_ref":
                return tree.FootnoteMark(len(self.footnotes) + token.meta["id"] + 1)
            case "image":
                raise ProseError("Prose cannot hold an image.", "Add it under `figures`, with `type: image`.", "![")
        raise NotImplementedError(token.type)

    def _maths(self, source: str) -> str:
        tex = self.slots.maths(source)
        try:
            checked(tex)
        except UserError as error:
            typed = re.search(r"[^\n\ufde0\ufde1]{3,}", source)
            fix = error.problems[0].fix + " A dollar sign is written `\\$`."
            raise ProseError(error.problems[0].cause, fix, typed[0].strip() if typed else "$") from None
        return tex


def _until_closed(tokens: Iterator[Token]) -> Iterator[Token]:
    return takewhile(lambda token: token.nesting >= 0, tokens)


def _is_blank(inline: tree.Inline) -> bool:
    return inline == tree.LineBreak(is_hard=False) or (isinstance(inline, str) and inline.isspace())


def _content(tokens: Iterator[Token]) -> Token:
    """The one token inside a paragraph or heading."""
    (line,) = _until_closed(tokens)
    return line


def typeset(text: str) -> str:
    """Running text, with its dashes."""
    if found := re.search(r"\[\^[\w-]{1,80}\]", text):
        raise ProseError(f"The footnote `{found[0]}` has no text.", f"Add a line `{found[0]}: Its text.`", found[0])
    return re.sub(r"(?<!-)---?(?!-)", lambda found: _DASHES[found[0]], text)


def _check_nesting(tokens: list[Token]) -> None:
    depth = 0
    for token in tokens:
        if token.type.rpartition("_")[0] in _NESTING:
            depth += token.nesting
        if depth > _DEEPEST:
            raise ProseError(f"Lists and quotations are nested more than {_DEEPEST} deep.", "Flatten them.", "")


def _mark_callouts(tokens: list[Token]) -> None:
    """A quotation that starts `[!NOTE] Title` is a call-out. That line moves into its `meta`, as kind and title."""
    for quotation, paragraph, line in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if quotation.type != "blockquote_open" or paragraph.type != "paragraph_open" or not line.children:
            continue
        if not (found := re.match(r"\[!(\w+)\] *", line.children[0].content)):
            continue
        if (kind := found[1].lower()) not in CALLOUTS:
            raise ProseError(f"There is no call-out `{found[1]}`.", suggest(kind, CALLOUTS, "kinds"), found[0].strip())
        first_line = list(takewhile(lambda child: child.type not in ("softbreak", "hardbreak"), line.children))
        title = "".join(child.content for child in first_line)[found.end() :]
        quotation.meta = {"kind": kind, "title": title or say(f"report.callout_{kind}")}
        # Emphasis that opens in the title and closes after it keeps its opening.
        line.children = _unclosed(first_line) + line.children[len(first_line) + 1 :]


def _unclosed(tokens: list[Token]) -> list[Token]:
    opened: list[Token] = []
    for token in tokens:
        if token.nesting > 0:
            opened.append(token)
        elif token.nesting < 0:
            opened.pop()
    return opened


def top_heading(text: str) -> str:
    """The marks that start a section in this prose."""
    return min(re.findall(r"^(#{1,6}) ", re.sub(r"(?ms)^```.*?^```", "", text), re.MULTILINE), default="##")
