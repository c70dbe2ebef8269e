"""BibTeX and BibLaTeX entries as CSL's items, whose texts are styled text."""

from __future__ import annotations

import re
import unicodedata
from functools import cache
from typing import Any, NamedTuple

from pybtex.bibtex.utils import split_name_list
from pybtex.database import Person
from pybtex.database.input.bibtex import LowLevelParser
from pybtex.exceptions import PybtexError
from pylatexenc import latex2text, latexwalker, macrospec

from binreg.errors import UserError
from binreg.render.text import TextStyle, literal, styled
from binreg.render.wording import say

OTHERS = "\ue003"  # stands for the authors that an entry leaves out
_UNDEFINED = "\ue004"
_TYPES = {
    "article": "article-journal",
    **dict.fromkeys(["book", "collection", "proceedings", "manual", "mvbook"], "book"),
    **dict.fromkeys(["incollection", "inbook"], "chapter"),
    **dict.fromkeys(["inproceedings", "conference"], "paper-conference"),
    **dict.fromkeys(["phdthesis", "mastersthesis", "thesis"], "thesis"),
    **dict.fromkeys(["techreport", "report"], "report"),
    **dict.fromkeys(["online", "electronic", "www"], "webpage"),
    **{"unpublished": "manuscript", "dataset": "dataset", "software": "software", "booklet": "pamphlet"},
}
_GENRES = {"phdthesis": "doctoral", "mastersthesis": "masters", "mathesis": "masters"}
# Each of CSL's variables, and the fields that give it: the first that an entry has.
_FIELDS = {
    "container-title": ("journal", "journaltitle", "booktitle"),
    "container-title-short": ("shortjournal",),
    "collection-title": ("series",),
    "publisher": ("school", "institution", "publisher", "organization", "howpublished"),
    "publisher-place": ("address", "location"),
    "page": ("pages", "eid"),
    "genre": ("type",),
    "status": ("pubstate",),
    **{name: (name,) for name in ("title", "volume", "number", "issue", "edition", "version", "note")},
}
_TAGS = {"i": "emph", "b": "textbf", "sub": "textsubscript", "sup": "textsuperscript"}  # Crossref exports HTML
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_STYLES: dict[str, TextStyle] = {
    **dict.fromkeys(["emph", "textit", "textsl", "mkbibemph"], "italic"),
    **{"textbf": "bold", "textsuperscript": "sup", "textsubscript": "sub"},
}


class Entry(NamedTuple):
    """As it is written, with its abbreviations spelt out."""

    kind: str
    fields: dict[str, str]


class _Abbreviations(dict[str, str]):
    """Those of `@string`. An undefined one matters only in a field that is printed."""

    def __setitem__(self, name: str, text: str) -> None:
        super().__setitem__(name.lower(), text)

    def __missing__(self, name: str) -> str:
        return self.get(name.lower(), f"{_UNDEFINED}{name}{_UNDEFINED}")


def entries(text: str) -> list[tuple[str, Entry]]:
    """Each key with its entry."""
    text = re.sub(r"(?m)^[ \t]*%.*", "", text)
    parser, found = LowLevelParser(text, macros=_Abbreviations()), []
    try:
        for kind, content in parser:
            if kind.lower() not in ("string", "preamble"):
                fields = {name.lower(): " ".join("".join(parts).split()) for name, parts in content[1]}
                found.append((content[0], Entry(kind.lower(), {name: own for name, own in fields.items() if own})))
    except PybtexError as error:
        start = text.count("\n", 0, parser.command_start) + 1
        cause = f"The entry that starts here breaks off at line {parser.lineno}: {error.args[0]}."
        raise UserError(cause, "Close each brace and quote, and put a comma after each field.", line=start) from None
    by_key = dict(found)
    for _, entry in found:
        if parent := by_key.get(entry.fields.get("crossref", "")):
            entry.fields.update({"booktitle": parent.fields.get("title", "")} | parent.fields | entry.fields)
    return found


def item_of(entry: Entry) -> dict[str, Any]:
    """The entry in CSL's terms."""
    fields = entry.fields
    item: dict[str, Any] = {"type": _TYPES.get(entry.kind, "document")}
    for variable, names in _FIELDS.items():
        if written := next((fields[name] for name in names if name in fields), None):
            item[variable] = _text(written)
    language = fields.get("langid", fields.get("language", "en")).lower()
    item["language"] = "en" if language.startswith(("en", "american", "british")) else language
    if "title" in fields and item["language"] == "en":
        subtitle = f": {fields['subtitle']}" if "subtitle" in fields else ""
        item["title"] = _text(_sentence_case(fields["title"] + subtitle))
    if item["type"] == "chapter" and "booktitle" in fields and item["language"] == "en":
        item["container-title"] = _text(_sentence_case(fields["booktitle"]))
    if item["type"] == "article-journal":
        item.pop("publisher", None)
        item["issue"] = item.pop("number", item.get("issue"))
    elif item["type"] == "book":
        item.pop("container-title", None)
        item["collection-number"] = item.pop("number", None)
    genre = item.get("genre", entry.kind)
    item["genre"] = say(f"parts.thesis_{_GENRES[genre]}") if genre in _GENRES else item.get("genre")
    for role in ("author", "editor", "translator"):
        item[role] = [_name(name) for name in split_name_list(fields.get(role, "")) if name]
    for variable in ("URL", "DOI"):
        item[variable] = literal(re.sub(r"\\url|[\\{}]", "", fields.get(variable.lower(), "")))
    if item.get("publisher", "").startswith(("http://", "https://")):
        item["URL"] = item.pop("publisher")
    if "eprint" in fields and fields.get("archiveprefix", fields.get("eprinttype", "")).lower() == "arxiv":
        item["URL"] = item["URL"] or f"https://arxiv.org/abs/{literal(fields['eprint'])}"
    item["issued"] = _date(fields)
    item["accessed"] = {"raw": fields["urldate"]} if "urldate" in fields else None
    return item


def _date(fields: dict[str, str]) -> dict[str, Any] | None:
    if not (date := _text(fields.get("date", fields.get("year", "")))):
        return None
    month = fields.get("month", "").strip(_UNDEFINED + "{}").lower()[:3]
    if date.isdigit() and (month in _MONTHS or month.isdigit()):
        date += f"-{_MONTHS.index(month) + 1 if month in _MONTHS else month}"
    return {"raw": date}


def _name(written: str) -> dict[str, str]:
    """`von` stays with the family name: van der Vaart (1998). A body's name stands in braces, and so is one word."""
    if written == "others":
        return {"literal": OTHERS}
    try:
        person = Person(written)
    except PybtexError:
        raise UserError(f"`{written}` has too many commas for a name.", "Put `and` between the names.") from None
    parts = {
        "given": person.bibtex_first_names,
        "non-dropping-particle": person.prelast_names,
        "family": person.last_names,
        "suffix": person.lineage_names,
    }
    name = {part: _text(" ".join(words)) for part, words in parts.items() if words}
    if "given" in name:  # Google Scholar writes initials without stops or spaces: Geoffrey MB
        name["given"] = re.sub(r"\b[A-Z]{1,3}\b(?![.’-])", lambda found: ". ".join(found[0]) + ".", name["given"])
    return name


def _sentence_case(title: str) -> str:
    """BibTeX's titles are in title case, with names in braces, and CSL's in sentence case.

    A title with a long word in small letters is in sentence case already, and so its capitals are meant.
    """
    depth, outside = 0, ""
    for character in title:
        depth += character == "{"
        outside += "#" if depth else character
        depth -= character == "}"
    if re.search(r"(?<!\S)(?!with|from|into|over|between|among|versus|through|about|under)[a-z]{4}", outside):
        return title
    letters = list(title)
    for word in re.finditer(r"(?<=[^:.?!][ -])(?:[A-Z](?=[a-z]+(?![\w#]*[A-Z]))|(?<!-)A(?= [A-Z][a-z]))", outside):
        letters[word.start()] = word[0].lower()
    return "".join(letters)


def _text(latex: str) -> str:
    """Commands become letters and styles. Nothing is run or read."""
    if _UNDEFINED in latex:
        name = latex.split(_UNDEFINED)[1]
        raise UserError(f"No `@string` defines `{name}`.", f"Define it above, or write it in braces: `{{{name}}}`.")
    latex = re.sub(r"\\url\{([^{}]*)\}", lambda found: found[1].replace("~", r"\textasciitilde{}"), literal(latex))
    latex = re.sub(r"<(i|b|sub|sup)>(.*?)</\1>", lambda tag: rf"\{_TAGS[tag[1]]}{{{tag[2]}}}", latex)
    latex = re.sub(r"(?<!\\)[%&#]", r"\\\g<0>", latex)  # as people mean them
    latex = re.sub(r"\{\\(?:it|em|itshape)\b\s*", r"\\emph{", latex)
    latex = re.sub(r"\$[^$]+\$", lambda maths: re.sub(r"([_^])(\w|(?=\{))", _script, maths[0]), latex)
    syntax, converter = _latex_reader()
    return unicodedata.normalize("NFC", converter.latex_to_text(latex, latex_context=syntax)).replace("'", "’").strip()


def _script(found: re.Match[str]) -> str:
    return (r"\textsubscript " if found[1] == "_" else r"\textsuperscript ") + found[2]


@cache
def _latex_reader() -> tuple[Any, Any]:
    def in_style(node: Any, l2tobj: Any) -> str:
        return styled(l2tobj.nodelist_to_text(node.nodeargd.argnlist), _STYLES[node.macroname])

    with_arguments = {**dict.fromkeys(_STYLES, in_style), "enquote": "“%s”", "mkbibquote": "“%s”", "noopsort": ""}
    plain = {"href": "%(2)s", "LaTeX": "LaTeX", "TeX": "TeX", "textless": "<", "textgreater": ">", "today": ""}
    syntax, texts = latexwalker.get_default_latex_context_db(), latex2text.get_default_latex_context_db()
    arguments = [*(macrospec.MacroSpec(name, "{") for name in with_arguments), macrospec.MacroSpec("href", "{{")]
    syntax.add_context_category("own", macros=arguments, prepend=True)
    macros = [latex2text.MacroTextSpec(name, text) for name, text in (with_arguments | plain).items()]
    texts.add_context_category("own", macros=macros, prepend=True)
    return syntax, latex2text.LatexNodes2Text(texts)
