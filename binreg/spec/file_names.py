"""Names that become files. A report is copied between systems, so its names must differ on all of them."""

from __future__ import annotations

import re
import sys
import unicodedata
from collections.abc import Iterable

from binreg.errors import Problems, UserError
from binreg.spec.document import Spec

_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]) *(\..*)?", re.IGNORECASE)


def folded(name: str) -> str:
    """Equal for names that are one file on Windows or macOS: Unicode's canonical caseless form."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", name).casefold())


def is_device(name: str) -> bool:
    """Whether this system keeps the name for a device, as Windows does with `aux` and `aux.tex`."""
    return sys.platform == "win32" and bool(_WINDOWS_DEVICE.fullmatch(name))


def check_file_names(spec: Spec) -> None:
    """Raise for tables, figures and exported models that could not each have a file of their own."""
    document, problems = spec.document, Problems()
    exported = spec.chosen(document.fitted) if document.fitted else ()
    _check_section("tables", document.tables, problems)
    _check_section("figures", document.figures, problems)
    _check_section("models", exported, problems)
    problems.raise_any()


def _check_section(section: str, names: Iterable[str], problems: Problems) -> None:
    seen: dict[str, str] = {}
    for name in names:
        with problems.under(section, name):
            if is_device(name):
                raise UserError(f"Windows allows no file named `{name}`.", "Rename it.")
            if (other := seen.setdefault(folded(name), name)) != name:
                cause = f"The {section} `{other}` and `{name}` would share one file on Windows and macOS."
                raise UserError(cause, "Give them names that differ in more than letter case.")
