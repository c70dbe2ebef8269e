"""The files in which a report's prose, bibliography and citation style may live."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path

from binreg import limits
from binreg.errors import UserError, blame, listed, shorten
from binreg.spec.document import Document
from binreg.spec.named_files import file_beside
from binreg.spec.report import CITATION_STYLES
from binreg.spec.source import Source, read_text

_MARKDOWN = (".md", ".markdown")
_FILE_NAME = re.compile(r"[\w./\\:-]+( [\w./\\-]+)?\.(md|markdown)", re.IGNORECASE)  # more words are a sentence
_ENDINGS = {
    "abstract": _MARKDOWN,
    "report": _MARKDOWN,
    "bibliography": (".bib", ".bibtex", ".json"),
    "citation_style": (".csl",),
}


def with_manuscript_files(document: Document, source: Source, spec: Path, owners: Mapping[str, Path]) -> Document:
    """With the text of prose that has a file of its own. `source.files` gets the file that each key names.

    `owners` has the config file for each key that the spec leaves to it.
    """
    texts = {}
    for key, endings in _ENDINGS.items():
        name, is_prose = (getattr(document, key) or "").strip(), endings == _MARKDOWN
        if is_prose and not _FILE_NAME.fullmatch(name):
            continue
        if not name or (key == "citation_style" and name in CITATION_STYLES):
            continue
        with blame(key):
            source.files[key] = file = file_beside(owners.get(key, spec), name)
            if file.suffix.lower() not in endings:
                raise UserError(f"`{shorten(name)}` is not a file for `{key}`.", f"It takes {listed(endings)} files.")
        if is_prose:
            texts[key] = read_text(file, 4 * limits.PROSE_CHARACTERS)
            if re.match(r"\s*---\n[\w-]+:", texts[key]):
                fix = "Move its keys to the spec, and remove the block."
                raise UserError(
                    "The prose starts with YAML front matter, which would be printed.", fix, file=str(file), line=1
                )
    return document.model_copy(update=texts)
