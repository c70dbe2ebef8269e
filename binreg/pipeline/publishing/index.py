"""The page that lists the reports in the output folder."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from binreg.catalogue import LANGUAGES, Catalogue
from binreg.errors import UserError
from binreg.pipeline.digests import code_digest, content_of, digest, templates_digest
from binreg.pipeline.files import write_atomically
from binreg.pipeline.publishing import provenance
from binreg.pipeline.publishing.report_folder import MANIFEST, read_manifest
from binreg.pipeline.request import INDEX, Request
from binreg.spec.base import validate
from binreg.spec.document import Settings
from binreg.spec.source import read_yaml

_MARK = b"<!-- binreg rewrites this page for as long as this line is here: "


class _Report(NamedTuple):
    name: str
    title: str
    language: str


def is_current(request: Request) -> bool:
    """Also true of an index page that is the user's own."""
    path = request.out / INDEX
    if not path.is_file() or path.is_symlink():
        return path.is_symlink() or path.exists()
    page = path.read_bytes()
    return _MARK not in page or _stamp(request) in page


def update(request: Request) -> None:
    """The caller holds the output folder's lock."""
    if not is_current(request):
        from binreg.render.report import index_page

        reports = _reports(request.out)
        with _catalogue(request, {report.language for report in reports}).in_use():
            page = index_page(request.out, [(report.name, report.title) for report in reports], request.templates)
        write_atomically(request.out / INDEX, page.encode() + _stamp(request))


def _stamp(request: Request) -> bytes:
    """Of all that the page shows, which includes a link for each format that a report has."""
    reports = _reports(request.out)
    files = [[file for file in read_manifest(request.out / report.name) if "/" not in file] for report in reports]
    settings = request.config and content_of(request.config, request.digest_memory)
    shown = [reports, files, settings, templates_digest(request.templates), code_digest()]
    return _MARK + f"{digest(shown)} -->\n".encode()


def _catalogue(request: Request, languages: set[str]) -> Catalogue:
    """The project's wording, in the language that all its reports share, or else in the project's own."""
    words = Settings()
    with suppress(UserError):  # the next build says what is wrong with a config that has been edited meanwhile
        words = validate(Settings, read_yaml(request.config)[0] or {}) if request.config else words
    if len(languages) == 1 and languages <= set(LANGUAGES):
        words = words.model_copy(update={"language": min(languages)})
    return words.catalogue


def _reports(out: Path) -> list[_Report]:
    reports = []
    for manifest in sorted(out.glob(f"[!.]*/{MANIFEST}")):
        with suppress(OSError, ValueError, TypeError, KeyError):
            recorded = json.loads(manifest.with_name(provenance.FILE).read_bytes())
            reports.append(_Report(manifest.parent.name, str(recorded["title"]), str(recorded.get("language", "en"))))
    return reports
