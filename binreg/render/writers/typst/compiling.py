"""Running Typst on a report, in a scratch folder that holds all that it can read."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from binreg import bundled, limits
from binreg.errors import UserError, listed, shorten
from binreg.render.writers.typst.document import Source

_HERE = Path(__file__).parent
_FRAME = "report.typ"
_OPENING = '#import "content.typ": *;'  # on the frame's first line, so that an error's line is the template's
# Typst downloads any package that is imported, and cannot be told not to. These are all the ways to run other code.
_RUNS_CODE = re.compile(r"(?<![A-Za-z])(import|include|eval|std|bibliography|plugin)(?![A-Za-z])")
_PICTURES = (".png", ".jpg", ".jpeg", ".svg", ".pdf")
_BY_LATEX = "Or set `pdf_engine: latex`."


def typeset(source: Source, templates: Path | None) -> bytes:
    """The PDF. `templates` may hold a project's own frame, the pictures that it shows, and a folder of fonts."""
    own = templates / _FRAME if templates and (templates / _FRAME).is_file() else None
    frame = _checked_frame(own or bundled.TEMPLATES / _FRAME)
    files = {
        _FRAME: (_OPENING + frame).encode(),
        "content.typ": f'#import "elements.typ": *\n{source.code}'.encode(),
        "elements.typ": source.look.encode() + (_HERE / "elements.typ").read_bytes(),
        **{f"theme-{style}.otf": content for style, content in source.fonts.items()},
        "characters.txt": "".join(sorted(filter(_needs_glyph, set(source.code)))).encode(),
        **source.pictures,
    }
    if own:
        beside = (path for path in own.parent.iterdir() if path.suffix.lower() in _PICTURES and not path.is_symlink())
        files = {path.name: path.read_bytes() for path in beside if path.is_file()} | files
    with tempfile.TemporaryDirectory(prefix="binreg-") as temporary:
        folder = Path(temporary)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        if failure := _run(folder, [".", str(templates.absolute() / "fonts")] if templates else ["."]):
            raise _explained(failure, own)
        return (folder / "report.pdf").read_bytes()


def _needs_glyph(character: str) -> bool:
    return not character.isascii() and character.isprintable()


def _checked_frame(path: Path) -> str:
    frame = path.read_text(encoding="utf-8-sig", errors="replace")
    if found := _RUNS_CODE.search(frame):
        raise UserError(
            f"A Typst template cannot hold the word `{found[0]}`, which could fetch and run code from the network.",
            "Put all of its code in this file. In text, write the word's first letter as an escape: `\\u{69}mport`.",
            file=str(path),
            line=frame.count("\n", 0, found.start()) + 1,
        )
    return frame


def _run(folder: Path, font_folders: list[str]) -> dict[str, str]:
    command = [sys.executable, "-P", str(_HERE / "typesetter.py"), *font_folders]
    try:
        done = subprocess.run(command, cwd=folder, input=b"", capture_output=True, timeout=limits.TYPST_SECONDS)
    except subprocess.TimeoutExpired:
        return {"message": f"it took more than {limits.TYPST_SECONDS} seconds"}
    if done.returncode:
        return {"message": done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "it was stopped"}
    return json.loads(done.stdout)


def _explained(failure: dict[str, str], own_frame: Path | None) -> UserError:
    if "missing" in failure:
        cause = f"No font on this machine has {listed(failure['missing'])}, so the PDF would lack them."
        fix = "Put a font that has them, such as one of the Noto family, in the project's templates/fonts."
        return UserError(cause, fix, key=("formats",))
    cause = f"Typst could not set the PDF: {shorten(failure['message'], 200)}."
    if not own_frame:
        return UserError(cause, f"Look for what it names in the report. {_BY_LATEX}", key=("formats",))
    place = re.search(r"report\.typ:(\d+)", failure.get("diagnostic", ""))
    fix = "Correct the template. Its pictures go beside it, and its fonts in templates/fonts."
    return UserError(cause, fix, file=str(own_frame), line=int(place[1]) if place else None)
