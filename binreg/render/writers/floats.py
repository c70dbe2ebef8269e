"""How far a table or figure may drift from its place on paper."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from binreg.render import document as tree
from binreg.render.table import Table


def barriers(body: tree.Elements) -> set[str]:
    """The anchors of the headings that no table or figure may pass.

    They are those of the references and appendices, those directly above an exhibit, and those after an exhibit that
    the prose never names, since only its place tells what it belongs to.
    """
    named = {reference.name for reference in _cross_references(body)}
    anchors, has_unnamed = set(), False
    for element, following in zip(body, [*body[1:], None], strict=False):
        if isinstance(element, Table | tree.DrawnFigure):
            has_unnamed |= element.name not in named
        elif isinstance(element, tree.Heading):
            ends_section = element.level == 1 and has_unnamed
            opens_references = element.anchor == tree.REFERENCES_ANCHOR or tree.names_references(
                tree.text_of(element.content)
            )
            is_back_matter = opens_references or element.opens_appendix
            if ends_section or is_back_matter or isinstance(following, Table | tree.DrawnFigure):
                anchors.add(element.anchor)
                has_unnamed = False
    return anchors


def _cross_references(nodes: Iterable[object]) -> Iterator[tree.CrossReference]:
    for node in nodes:
        if isinstance(node, tree.CrossReference):
            yield node
        elif isinstance(node, tree.ItemList):
            yield from _cross_references(element for item in node.items for element in item)
        else:
            yield from _cross_references(getattr(node, "content", ()))
