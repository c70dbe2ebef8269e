"""The page that lists the reports in the output folder."""

from __future__ import annotations

import json
from contextlib import suppress
from pathlib import Path

from binreg.pipeline.digests import code_digest, digest, templates_digest
from binreg.pipeline.files import write_atomically
from binreg.pipeline.publishing import provenance
from binreg.pipeline.publishing.report_folder import MANIFEST, read_manifest
from binreg.pipeline.request import INDEX, Request

_MARK = b"<!-- binreg rewrites this page for as long as this line is here: "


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

        page = index_page(request.out, _reports(request.out), request.templates)
        write_atomically(request.out / INDEX, page.encode() + _stamp(request))


def _stamp(request: Request) -> bytes:
    """Of all that the page shows, which includes a link for each format that a report has."""
    reports = _reports(request.out)
    files = [[file for file in read_manifest(request.out / name) if "/" not in file] for name, _ in reports]
    return _MARK + f"{digest([reports, files, templates_digest(request.templates), code_digest()])} -->\n".encode()


def _reports(out: Path) -> list[tuple[str, str]]:
    reports = []
    for manifest in sorted(out.glob(f"[!.]*/{MANIFEST}")):
        with suppress(OSError, ValueError, TypeError, KeyError):
            title = json.loads(manifest.with_name(provenance.FILE).read_bytes())["title"]
            reports.append((manifest.parent.name, str(title)))
    return reports
