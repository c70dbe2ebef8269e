"""What makes a report a manuscript: its front matter, and the order of its back matter."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

from binreg.render import document as tree
from binreg.render.punctuation import semicolons
from binreg.render.table import Table
from binreg.render.text import authored, italic, styled
from binreg.render.wording import say
from binreg.spec.report import Author, Prose

_CORRESPONDING = "*"


def byline(authors: Sequence[Author]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The names with their marks, and the lines that the marks lead to. What all authors share needs no mark."""
    places = list(dict.fromkeys(place for author in authors for place in author.affiliations))
    are_shared = all(list(author.affiliations) == places for author in authors)
    marks = {place: "" if are_shared else str(number) for number, place in enumerate(places, 1)}
    names = []
    for author in authors:
        own = [*(marks[place] for place in author.affiliations), _CORRESPONDING if author.corresponding else ""]
        names.append(authored(author.name) + styled(",".join(filter(None, own)), "sup"))
    lines = [styled(mark, "sup") + authored(place) for place, mark in marks.items()]
    for author in authors:
        contact = authored(author.name)
        if author.email:
            contact = say("parts.contact", name=contact, email=authored(author.email))
        if author.corresponding:
            lines.append(styled(_CORRESPONDING, "sup") + say("parts.corresponding", contact=contact))
        elif author.email:
            lines.append(contact)
    return tuple(names), tuple(lines)


def subject_lines(prose: Prose) -> tuple[str, ...]:
    """The keywords and the JEL codes, each as a line."""
    lists = {say("parts.keywords"): prose.keywords, say("parts.jel"): prose.jel}
    return tuple(f"{italic(label)} {semicolons(map(authored, items))}" for label, items in lists.items() if items)


def arranged(
    body: tree.Elements, references: tree.Elements, unplaced: Collection[object], exhibits_at_end: bool
) -> tree.Elements:
    """The text, the references, the exhibits that stand apart from the text, and the appendices, in that order.

    The `unplaced` exhibits close the text, under a heading of binreg's.
    """
    end = next((i for i, own in enumerate(body) if isinstance(own, tree.Heading) and own.opens_appendix), len(body))
    cut = end - len(unplaced) - 1 if unplaced else end
    text, apart, appendices = body[:cut], body[cut:end], body[end:]
    if any(map(_heads_references, appendices)):
        appendices = _with_references(appendices, references)
    else:
        text = _with_references(text, references)
    if not exhibits_at_end:
        return (*text, *apart, *appendices)
    exhibits = [own for own in (*text, *apart) if isinstance(own, Table | tree.DrawnFigure)]
    exhibits.sort(key=lambda exhibit: not isinstance(exhibit, Table))
    pages = [element for exhibit in exhibits for element in (tree.PageBreak(), exhibit)]
    return (*_with_placeholders(text), *pages, *([tree.PageBreak(), *appendices] if appendices else []))


def _heads_references(element: tree.Element) -> bool:
    return isinstance(element, tree.Heading) and tree.names_references(tree.text_of(element.content))


def _with_references(text: tree.Elements, references: tree.Elements) -> tree.Elements:
    """They go under the author's own heading for them, if there is one."""
    if not references:
        return text
    for index, element in enumerate(text, 1):
        if _heads_references(element):
            end = next((i for i in range(index, len(text)) if isinstance(text[i], tree.Heading)), len(text))
            return (*text[:end], *references, *text[end:])
    return (*text, tree.Heading((say("parts.references"),), 1, tree.REFERENCES_ANCHOR), *references)


def _with_placeholders(text: tree.Elements) -> Iterator[tree.Element]:
    for element in text:
        if isinstance(element, Table | tree.DrawnFigure):
            kind: tree.ExhibitKind = "table" if isinstance(element, Table) else "figure"
            before, _, after = say("parts.about_here", name="\ue000").partition("\ue000")
            yield tree.Placeholder((before, tree.CrossReference(kind, element.name, str(element.number)), after))
        else:
            yield element
