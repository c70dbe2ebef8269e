"""The numbers of sections, equations, tables and figures, which are counted before any text refers to them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from string import ascii_uppercase

from markdown_it.token import Token

from binreg.errors import suggest
from binreg.render import document as tree
from binreg.render.prose.slots import Exhibit, ProseError, Slots
from binreg.render.text import NO_BREAK, plain
from binreg.render.wording import say

LOWEST_HEADING = 3
_NAME = r"[A-Za-z][\w:.-]*"
_ATTRIBUTES = re.compile(rf" *\{{((?: *(?:#{_NAME}|\.[a-z]+|-)(?= |\}}))+) *\}}$")
_LABEL = re.compile(rf"\\label\{{({_NAME})\}}")
_CLASSES = (".appendix", ".unnumbered", "-")


def names_in(prose: str) -> list[str]:
    """The names that the prose gives to its sections and equations."""
    return re.findall(rf"\{{[^{{}}\n]{{0,30}}?#({_NAME})[^{{}}\n]{{0,30}}\}}", prose) + _LABEL.findall(prose)


def with_labels_inside(markdown: str) -> str:
    r"""`$$x$$ {#name}` as `$$x\label{name}$$`, which the parser takes for maths. Code stays as it is."""
    pattern = rf"(?ms)^```.*?^```|`[^`\n]*`|\s?\$\$ *\n? *\{{#({_NAME})\}}"
    return re.sub(pattern, lambda found: rf"\label{{{found[1]}}}$$" if found[1] else found[0], markdown)


class Numbering:
    """Notes each heading's and equation's number in its token's `meta`, and what refers to them in `slots`."""

    def __init__(self, slots: Slots, numbers_sections: bool) -> None:
        self._slots, self._numbers_sections = slots, numbers_sections
        self._anchors = Counter(["provenance"])
        self._sections = [0] * LOWEST_HEADING
        self._letter = ""  # of the present appendix
        self._counts: Counter[tuple[str, str]] = Counter()

    def count(self, tokens: list[Token], is_abstract: bool = False) -> None:
        """Goes through one text."""
        end = next((i for i, token in enumerate(tokens) if token.type == "footnote_block_open"), len(tokens))
        # The highest headings are sections, whether they are written `#` or `##`.
        top = min((int(token.tag[1]) for token in tokens[:end] if token.type == "heading_open"), default=1)
        for index, token in enumerate(tokens):
            if token.type == "heading_open":
                level = min(max(int(token.tag[1]) - top + 1, 1), LOWEST_HEADING)
                self._heading(token, tokens[index + 1], level, may_count=not (is_abstract or token.level))
            elif token.type == "math_block":
                self._equation(token)
            elif token.type == "inline" and tokens[index - 1].type == "paragraph_open":
                if isinstance(exhibit := self._slots.sole_value(token.content), Exhibit):
                    del self._slots.numbers[exhibit]  # so that they stay in order of appearance
                    self._slots.numbers[exhibit] = self._next(exhibit.kind)
                for child in token.children or ():
                    if child.type == "math_inline_double" and not child.level:
                        self._equation(child)

    def _next(self, kind: str) -> int | str:
        self._counts[kind, self._letter] += 1
        count = self._counts[kind, self._letter]
        return f"{self._letter}{count}" if self._letter else count

    def _heading(self, token: Token, line: Token, level: int, may_count: bool) -> None:
        attributes = list(_take_attributes(line))
        name = next((own[1:] for own in attributes if own.startswith("#")), "")
        words = self._slots.text("".join(child.content for child in line.children or ()))
        is_counted = may_count and not ({"-", ".unnumbered"} & {*attributes} or tree.names_references(words))
        if ".appendix" in attributes and not (level == 1 and is_counted):
            cause = "An appendix starts at a numbered heading of the highest level."
            raise ProseError(cause, "Move `{.appendix}` to such a heading.", ".appendix")
        if is_counted:
            self._sections[level - 1 :] = [self._sections[level - 1] + 1] + [0] * (LOWEST_HEADING - level)
        opens_appendix = is_counted and level == 1 and bool(self._letter or ".appendix" in attributes)
        if opens_appendix:
            if self._letter == "Z":
                raise ProseError("There are more than 26 appendices.", "Make some of them subsections.", words)
            self._letter = ascii_uppercase[ascii_uppercase.index(self._letter) + 1] if self._letter else "A"
            if line.children:  # the author's own `Appendix A:` would be said twice
                label = re.escape(say("parts.appendix", number="").strip())
                line.children[0].content = re.sub(rf"^{label}( [A-Z])?([.:] *|$)", "", line.children[0].content)
        number = ""
        if opens_appendix or (is_counted and self._numbers_sections):
            number = ".".join(map(str, [self._letter or self._sections[0], *self._sections[1:level]]))
        anchor = self._anchor(name or re.sub(r"\W+", "-", plain(words).lower()).strip("-") or "section")
        token.meta = {"level": level, "anchor": anchor, "number": number}
        if name and number:
            self._name(name, say("parts.appendix" if opens_appendix else "parts.section", number=number), token)
        elif name:
            self._name(name, say("parts.unnumbered_section", title=words), token)

    def _equation(self, token: Token) -> None:
        if found := _LABEL.search(token.content):
            token.content = token.content.replace(found[0], "", 1)
            token.meta = {"anchor": self._anchor(found[1]), "number": str(self._next("equation"))}
            self._name(found[1], say("parts.equation", number=token.meta["number"]), token)

    def _anchor(self, wanted: str) -> str:
        self._anchors[wanted] += 1
        return wanted if self._anchors[wanted] == 1 else f"{wanted}_{self._anchors[wanted]}"

    def _name(self, name: str, words: str, token: Token) -> None:
        if name in self._slots.parts:
            raise ProseError(f"`{name}` names two sections or equations.", "Rename one of them.", "#" + name)
        anchor, number = token.meta["anchor"], token.meta["number"]
        words = words.replace(" ", NO_BREAK) if number else words
        self._slots.parts[name] = tree.Link((words,), "#" + anchor, number=number)


def _take_attributes(line: Token) -> Iterator[str]:
    """Removes pandoc's `{#name .class}` from the end of a heading."""
    if not line.children or line.children[-1].type != "text":
        return
    last = line.children[-1]
    if found := _ATTRIBUTES.search(last.content):
        last.content = last.content[: found.start()]
        for attribute in found[1].split():
            if not attribute.startswith("#") and attribute not in _CLASSES:
                raise ProseError(
                    f"A heading cannot be `{attribute}`.", suggest(attribute, _CLASSES, "kinds"), attribute
                )
            yield attribute
