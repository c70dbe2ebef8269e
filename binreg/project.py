"""Where a project keeps its own files, relative to the working directory."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from binreg.errors import UserError

SPECS = Path("specs")
CONFIG = Path("config/config.yaml")
TEMPLATES = Path("templates")
REPORTS = Path("reports")
HISTORY = Path("history")
STATE = Path(".binreg")


def config_file() -> Path | None:
    """The project's settings, if it has any."""
    return CONFIG if CONFIG.is_file() else None


def find_specs(given: Sequence[Path]) -> list[Path]:
    """The specs named, a folder standing for all in it; with none named, all in `specs/`."""
    found: list[Path] = []
    for path in given or [SPECS]:
        inside = sorted(file for file in path.glob("[!.]*") if file.suffix in (".yaml", ".yml"))
        if not inside and (path.is_dir() or not given):
            raise UserError(
                f"There is no spec in `{path}/`.",
                "Name one, as in `binreg build study.yaml`, or start a project with `binreg init DIR`.",
            )
        found += inside or [path]
    return list({path.absolute(): path for path in found}.values())
