"""CSL's rules for empty groups, substitutes, given names and capitals, where citeproc-py departs from them."""

from __future__ import annotations

import re
from copy import deepcopy
from typing import Any

from citeproc import model
from citeproc.source import VariableError
from citeproc.string import String
from lxml import etree

_SMALL_WORDS = {*model.TextCased._stop_words, "about", "among", "between", "through", "under", "versus", "vs"}


class Variables(dict[str, Any]):
    """A work while it is set once. It notes which variables are asked for, and withholds those that stood in."""

    def __init__(self, work: dict[str, Any]) -> None:
        super().__init__(work)
        self.type, self.language = work["type"], work.get("language", "en")
        self.asked = 0
        self.found: list[str] = []
        self.withheld: set[str] = set()
        self.names = ""  # the first that are printed

    def __getitem__(self, name: str) -> Any:
        self.asked += name != "year_suffix"
        if name not in self or name in self.withheld:
            raise VariableError
        self.found.append(name)
        return self.get(name)

    def __getattr__(self, name: str) -> Any:
        return self[name]


class _Cased(model.TextCased):
    def case(self, text: Any, language: str | None = None) -> Any:
        if not text:
            return text
        text = String(str(text))
        if self.get("text-case") != "title":
            return super().case(text, language)
        if (language or "en") != "en" or self.get_root().get("default-locale") != "en":
            return text

        def capitalised(word: re.Match[str]) -> str:
            before = text[: word.start()]
            if before.count("\ufdd0") > before.count("\ufdd5"):  # in italics, as a species is
                return word[0]
            opens = not before or before.endswith((": ", "? ", "! "))
            return word[0].capitalize() if opens or word[0] not in _SMALL_WORDS else word[0]

        return String(re.sub(r"(?<![\w’./\ufdd2\ufdd3])[a-zà-ÿ]+\b(?![.:]\S| ?[<=>])", capitalised, text))


class Text(_Cased, model.Text):
    def _variable(self, item: Any, context: Any) -> Any:
        if (variable := self.get("variable")) in ("locator", "citation-number"):
            return item.reference[variable]
        return super()._variable(item, context)


class Name_Part(_Cased, model.Name_Part):
    """Its tag is taken from its name."""


class Label(_Cased, model.Label):
    def process(self, item: Any, variable: str | None = None, *others: Any, **options: Any) -> Any:
        if variable is None and self.get("variable") not in item.reference:
            return None
        return super().process(item, variable, *others, **options)


class Group(model.Group):
    def process(self, item: Any, context: Any = None, **options: Any) -> Any:
        work = item.reference
        asked, found = work.asked, len(work.found)
        text = self.render_children(item, context=context, delimiter=self.get("delimiter", ""), **options)
        if not text or (work.asked > asked and len(work.found) == found):
            raise VariableError
        work.found.append("")  # to a group around it, it is a variable that has a value
        return text


class Names(model.Names):
    def render(self, item: Any, *others: Any, **options: Any) -> Any:
        work = item.reference
        is_first = not work.names
        work.asked += 1
        if text := super().render(item, *others, **options):
            work.found += [role for role in self.get("variable").split() if role in work]
            work.names = str(text) if is_first else work.names
        return text


class Name(model.Name):
    def initialize(self, given: str, mark: str, context: Any) -> str:
        scopes = [self, (self if context is None else context).getparent(), self.get_root()]
        is_wanted = next((own.get("initialize") for own in scopes if own.get("initialize")), "true") == "true"
        return super().initialize(given, mark, context) if is_wanted else given


class Substitute(model.Substitute):
    def render(self, item: Any, context: Any = None, **options: Any) -> Any:
        work = item.reference
        for child in self:
            start = len(work.found)
            try:
                text = child.render(item, context=context, **options)
            except VariableError:
                continue
            if text:
                for name in work.found[start:]:
                    work.withheld.add(name)
                    if isinstance(work.get(name), list):
                        del work[name]
                return text
        return None


def mend(style: Any) -> None:
    """Makes a `CitationStylesStyle` use the classes above."""
    lookup = etree.ElementNamespaceClassLookup()
    classes = lookup.get_namespace(style.root.nsmap["cs"])
    classes[None] = model.CitationStylesElement
    mended = (Text, Label, Group, Names, Name, Name_Part, Substitute)
    for own in (*model.CitationStylesElement.__subclasses__(), *mended):
        classes[own.__name__.replace("_", "-").lower()] = own
    style.parser.set_element_class_lookup(lookup)
    for names in style.root.xpath_search("//cs:substitute//cs:names[not(*)]"):  # they are set like those they replace
        names.extend(map(deepcopy, names.xpath_search("ancestor::cs:names[1]/*[not(self::cs:substitute)]")))
    for names in style.root.xpath_search("//cs:names[not(cs:name)]"):
        names.insert(0, names.makeelement(names.tag.removesuffix("s")))
    for date in style.root.xpath_search("//cs:date[@form][not(ancestor::cs:locale)]"):
        date.set("delimiter", style.root.get_date(date.get("form")).get("delimiter", ""))
