"""What to build and where: the same record for the command line, the Snakefile and a job on a cluster."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from binreg import project
from binreg.errors import UserError

INDEX = "index.html"


@dataclass(frozen=True)
class Request:
    """Its paths are absolute, because Snakemake may run in another folder than the user's."""

    root: Path
    specs: tuple[Path, ...]
    out: Path
    history: Path
    accept: bool = False  # publish even what moved beyond the spec's limits

    @classmethod
    def here(
        cls, specs: Sequence[Path], out: Path = project.REPORTS, history: Path = project.HISTORY, accept: bool = False
    ) -> Request:
        found = project.find_specs(specs)
        _check_names(found)
        _check_folder("--out", out)
        _check_folder("--history", history)
        return cls(Path.cwd(), tuple(path.absolute() for path in found), out.absolute(), history.absolute(), accept)

    @classmethod
    def from_config(cls, config: Mapping[str, Any]) -> Request:
        """From Snakemake's config, in which `binreg build` names only the file of its request."""
        if "request" in config:
            stored = json.loads(Path(config["request"]).read_bytes())
            root, out, history = (Path(stored[key]) for key in ("root", "out", "history"))
            return cls(root, tuple(map(Path, stored["specs"])), out, history, stored["accept"])
        specs = config.get("specs", [])
        return cls.here(
            [Path(spec) for spec in (specs if isinstance(specs, list | tuple) else [specs])],
            Path(str(config.get("out", project.REPORTS))),
            Path(str(config.get("history", project.HISTORY))),
            str(config.get("accept")).lower() == "true",
        )

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), default=str).encode()

    @property
    def state(self) -> Path:
        return self.root / project.STATE

    @property
    def scratch(self) -> Path:
        """Emptied at the start of each build."""
        return self.state / "scratch"

    @property
    def digest_memory(self) -> Path:
        return self.state / "digests"

    @property
    def config(self) -> Path | None:
        return path if (path := self.root / project.CONFIG).is_file() else None

    @property
    def templates(self) -> Path | None:
        return path if (path := self.root / project.TEMPLATES).is_dir() else None

    def shortened(self, text: object) -> str:
        """With the paths inside the project as the user would type them."""
        return re.sub(rf"(?<![^\s`'\"(]){re.escape(f'{self.root}{os.sep}')}", "", str(text))


def _check_folder(option: str, folder: Path) -> None:
    place = Path(os.path.realpath(folder))
    if any(map(os.path.isfile, (place, *place.parents))):
        raise UserError(f"`{option} {folder}` names a file, not a folder.", "Choose another folder.")
    if place.is_relative_to(os.path.realpath(project.STATE)):
        cause = f"`{option} {folder}` lies in `{project.STATE}`, which holds rows of your data and may be emptied."
        raise UserError(cause, "Choose another folder.")


def _check_names(specs: Sequence[Path]) -> None:
    """A spec's file name is its report's folder."""
    seen: dict[str, Path] = {}
    for path in specs:
        if path.stem.startswith(".") or path.stem.casefold() in ("", INDEX):
            raise UserError(f"`{path.stem}` cannot name a report's folder.", "Rename the spec.", file=str(path))
        if (other := seen.setdefault(path.stem.casefold(), path)) != path:
            cause = f"Its report would share the folder `{path.stem}` with that of {other}."
            raise UserError(cause, "Rename one, or build them with different `--out` and `--history`.", file=str(path))
