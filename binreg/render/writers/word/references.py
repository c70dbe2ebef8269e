"""Numbers that Word can count again, and the bookmarks by which fields and links refer to them."""

from __future__ import annotations

from string import digits

from binreg.render.writers.word.markup import PLAIN, Look, field, runs, tag


def with_number(words: str, number: object, markup: str, look: Look = PLAIN) -> str:
    """Words such as `Table 2.`, with a field or bookmark in the place of their number."""
    before, _, after = words.rpartition(str(number))
    return runs(before, look) + markup + runs(after, look)


class Bookmarks:
    """Those of one file, by the anchors that the HTML has."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def name(self, anchor: str) -> str:
        """Word limits a bookmark's name, and hides those that begin with an underscore."""
        return f"_Ref{self._numbers.setdefault(anchor, len(self._numbers) + 1):09}"

    def around(self, anchor: str, content: str) -> str:
        """The content, bookmarked."""
        name, number = self.name(anchor), self._numbers[anchor]
        return tag("bookmarkStart", id=number, name=name) + content + tag("bookmarkEnd", id=number)

    def counted(self, anchor: str, sequence: str, number: object, look: Look = PLAIN) -> str:
        """The next number of a sequence. Each appendix has a sequence of its own: A1, A2."""
        letter = str(number).rstrip(digits)
        name = f"{sequence}_{letter}" if letter else sequence
        count = field(f"SEQ {name} \\* ARABIC", str(number).removeprefix(letter), look)
        return self.around(anchor, runs(letter, look) + count)

    def reference(self, anchor: str, number: object, look: Look) -> str:
        """A field that repeats a bookmarked number, and leads to it."""
        return field(f"REF {self.name(anchor)} \\h \\* MERGEFORMAT", str(number), look)
