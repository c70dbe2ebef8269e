"""When report.pdf comes from report.tex, and compiling it with a TeX engine of this machine."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from binreg import bundled, limits
from binreg.errors import UserError, listed, shorten
from binreg.spec.report import Presentation

_UNICODE_ENGINES = ("xelatex", "lualatex")  # the fastest first
_PASSES = 4
# No writing outside the folder, no reading there up to TeX Live 2025, and no date in the file.
_SETTINGS = {"openin_any": "p", "openout_any": "p", "SOURCE_DATE_EPOCH": "0", "max_print_line": "1000"}
_WITHOUT = "Or set `pdf_engine: typst`, which needs no TeX and does not use report.tex."


def uses_latex(presentation: Presentation, templates: Path | None) -> bool:
    """As `pdf_engine` says. Without it, a project that has changed only the LaTeX frame gets that frame."""
    if presentation.pdf_engine:
        return presentation.pdf_engine == "latex"
    return _is_changed(templates, "report.tex") and not _is_changed(templates, "report.typ")


def _is_changed(templates: Path | None, name: str) -> bool:
    if templates is None or not (templates / name).is_file():
        return False
    return (templates / name).read_bytes() != (bundled.TEMPLATES / name).read_bytes()


def refuse_own_tex_template(presentation: Presentation, templates: Path | None) -> None:
    """Raise if a PDF would have TeX run a project's own template, since TeX can read any file into a PDF."""
    if templates and uses_latex(presentation, templates) and _is_changed(templates, "report.tex"):
        raise UserError(
            "This template is a program for TeX, which could copy any file of yours into the PDF.",
            f"If you wrote it or have read it, run `binreg build --trust-templates`. {_WITHOUT}",
            file=str(templates / "report.tex"),
        )


def compile_pdf(folder: Path, needs_unicode_fonts: bool) -> None:
    """Write report.pdf beside the folder's report.tex, with the fastest engine that can set its characters."""
    usable = _UNICODE_ENGINES if needs_unicode_fonts else ("pdflatex", *_UNICODE_ENGINES)
    if not (engine := next(filter(None, map(shutil.which, usable)), None)):
        cause = f"A PDF from LaTeX needs a TeX engine, and {listed(usable)} were not found."
        raise UserError(cause, f"Install TeX Live, MacTeX or MiKTeX. {_WITHOUT}", key=("formats",))
    with tempfile.TemporaryDirectory(prefix="binreg-") as temporary:
        work = Path(temporary)
        shutil.copy(folder / "report.tex", work)
        if (folder / "figures").is_dir():
            shutil.copytree(folder / "figures", work / "figures", ignore=shutil.ignore_patterns("*.svg", "*.png"))
        if (folder / "theme").is_dir():
            shutil.copytree(folder / "theme", work / "theme")
        for _ in range(_PASSES):
            if not re.search(r"Rerun (to get|LaTeX)", log := _run(engine, work)):
                break
        if missing := dict.fromkeys(re.findall(r"Missing character: There is no (\S+)", log)):
            cause = f"No font on this machine has {listed(missing)}, so the PDF would lack them."
            raise UserError(cause, f"Install the Noto Serif fonts. {_WITHOUT}", key=("formats",))
        shutil.copyfile(work / "report.pdf", folder / "report.pdf")


def _run(engine: str, work: Path) -> str:
    command = [engine, "-no-shell-escape", "-interaction=batchmode", "-halt-on-error", "report.tex"]
    try:
        done = subprocess.run(
            command, cwd=work, env=os.environ | _SETTINGS, input=b"", capture_output=True, timeout=limits.TEX_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise UserError(f"TeX took more than {limits.TEX_SECONDS} seconds.", _WITHOUT, key=("formats",)) from None
    file = work / "report.log"
    log = (file.read_bytes() if file.exists() else done.stderr).decode(errors="replace")
    if done.returncode:
        said = next(iter(re.findall(r"^! (.*)", log, re.MULTILINE)), log.strip()[-200:])
        fix = "Install the package that it names." if "not found" in said else "Check any template of your own."
        raise UserError(f"{Path(engine).name} failed: {shorten(said, 200)}", f"{fix} {_WITHOUT}", key=("formats",))
    return log
