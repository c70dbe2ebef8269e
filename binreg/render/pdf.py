"""report.tex to report.pdf, with a TeX engine of this machine."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from binreg import limits
from binreg.errors import UserError, listed, shorten

_ENGINES = ("pdflatex", "xelatex", "lualatex")  # the fastest first
_PASSES = 4
# No reading or writing outside the folder, and no date in the file.
_SETTINGS = {"openin_any": "p", "openout_any": "p", "SOURCE_DATE_EPOCH": "0", "max_print_line": "1000"}
_WITHOUT = "Or remove `pdf` from `formats`: report.tex also compiles elsewhere, such as on Overleaf."


def compile_pdf(folder: Path, needs_unicode_fonts: bool) -> None:
    usable = _ENGINES[needs_unicode_fonts:]
    if not (engine := next(filter(None, map(shutil.which, usable)), None)):
        cause = f"A PDF needs a TeX engine, and {listed(usable)} were not found."
        raise UserError(cause, f"Install TeX Live, MacTeX or MiKTeX. {_WITHOUT}", key=("formats",))
    with tempfile.TemporaryDirectory(prefix="binreg-") as temporary:
        work = Path(temporary)
        shutil.copy(folder / "report.tex", work)
        if (folder / "figures").is_dir():
            shutil.copytree(folder / "figures", work / "figures", ignore=shutil.ignore_patterns("*.svg", "*.png"))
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
