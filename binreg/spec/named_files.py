"""Finding a file that a spec names and its report publishes."""

from __future__ import annotations

from pathlib import Path

from binreg.errors import UserError, shorten


def file_beside(spec: Path, name: str) -> Path:
    """A stranger's spec must not publish what lies elsewhere on the machine, by a link or otherwise."""
    folder = spec.parent.resolve()
    try:
        file = (folder / name).resolve(strict=True)
    except (OSError, RuntimeError, ValueError):
        raise UserError(f"There is no file `{shorten(name)}`.", f"Paths are relative to {spec.name}.") from None
    if not (file.is_relative_to(folder) and file.is_file()):
        cause = f"`{shorten(name)}` is not a file inside the spec's folder."
        raise UserError(cause, f"Copy it to the folder of {spec.name}, or to one below it.")
    return file
