"""Putting a report into its folder whole or not at all, among files that binreg did not write.

A stand-in for the folder is made of hard links, brought up to date and swapped in with one system call. The real
folder, now out of sight, gets the same update and is swapped back: it keeps its identity, so a shell or a web server
that stands in it notices only that the files have changed.
"""

from __future__ import annotations

import json
import os
import shutil
import unicodedata
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

from binreg.errors import UserError, listed
from binreg.pipeline.digests import sha256
from binreg.pipeline.files import (
    atomic_write,
    exchange,
    files_in,
    is_draft,
    link_or_copy,
    remove,
    sync,
    write_atomically,
)
from binreg.spec.file_names import folded

MANIFEST = ".binreg-files.json"  # which files of a folder are binreg's, and their SHA-256


def manifest_of(sources: Mapping[str, Path]) -> dict[str, str]:
    """The SHA-256 of each file, by its name in the report's folder."""
    return {name: sha256(sources[name]) for name in sorted(sources)}


def read_manifest(folder: Path) -> dict[str, str]:
    """What binreg last published in a folder; empty if that cannot be read."""
    with suppress(OSError, ValueError, TypeError, KeyError):
        return dict(json.loads((folder / MANIFEST).read_bytes())["files"])
    return {}


def current_digests(folder: Path, names: Collection[str], hashed: Callable[[Path], str] = sha256) -> dict[str, str]:
    """Of those `names` that exist; empty for a link."""
    present = _files_named(folder, names)
    return {name: hashed(path) if path.is_file() and not path.is_symlink() else "" for name, path in present.items()}


def _files_named(folder: Path, names: Collection[str]) -> dict[str, Path]:
    """The file that each name opens, as it is spelt on disk: on Windows `results.csv` opens `Results.csv`.

    Names are looked up among the folder's own files, so none can lead out of it.
    """
    files = files_in(folder)
    by_folded_name = {folded(name): path for name, path in files.items()}
    found = {}
    for name in names:
        if name in files:
            found[name] = files[name]
        elif folded(name) in by_folded_name and os.path.lexists(folder / name):
            found[name] = by_folded_name[folded(name)]
    return found


def is_interrupted(folder: Path) -> bool:
    """Whether a publication into this folder was killed."""
    return _Swap(folder).aside.exists()


def recover(folder: Path) -> None:
    """Finish what a killed publication has left. The caller holds the output folder's lock."""
    _Swap(folder).clear()


def publish(sources: Mapping[str, Path], folder: Path, edited: Path) -> list[str]:
    """Make copies of `sources` binreg's files in `folder`. The caller holds the output folder's lock.

    Returns the names of binreg's files that someone had edited and that were replaced or withdrawn; `edited` gets
    their copies.
    """
    swap = _Swap(folder)
    swap.clear()
    recorded, wanted = read_manifest(folder), manifest_of(sources)
    places = _files_named(folder, [*recorded, *wanted])
    present = current_digests(folder, places)
    ours = [name for name in recorded if name in places]
    ours = [name for name in ours if present[name] == recorded[name] or _is_spelt_so(places[name], name)]
    dropped = [name for name in ours if name not in wanted and present[name]]
    freed = {places[name] for name in dropped}  # a table renamed from `Main` to `main` takes over its own file
    present = {name: content for name, content in present.items() if name in dropped or places[name] not in freed}
    changed = {name: source for name, source in sources.items() if present.get(name) != wanted[name]}
    taken = [places[name].relative_to(folder).as_posix() for name in changed.keys() & present.keys() - set(ours)]
    _refuse_foreign(folder, changed, taken)
    overwritten = [name for name in (*changed, *dropped) if present.get(name) and present[name] != recorded[name]]
    for name in overwritten:
        with atomic_write(edited / name) as draft:
            shutil.copyfile(folder / name, draft)
    if changed or recorded != wanted:
        manifest = json.dumps({"format": 1, "files": wanted}, indent=1, ensure_ascii=False) + "\n"
        swap.apply(changed, dropped, manifest.encode())
    return overwritten


def _is_spelt_so(path: Path, name: str) -> bool:
    """In the same letter case, that is. macOS may list `é` as a letter and an accent."""
    return unicodedata.normalize("NFC", path.name) == unicodedata.normalize("NFC", PurePosixPath(name).name)


def _refuse_foreign(folder: Path, changed: Collection[str], taken: list[str]) -> None:
    parents = {parent for name in changed for parent in PurePosixPath(name).parents[:-1]}
    taken += [str(name) for name in parents if (folder / name).is_symlink() or (folder / name).is_file()]
    taken += [name for name in changed if (folder / name).is_dir()]
    if taken or folder.is_file():
        raise UserError(
            f"binreg did not write {listed(sorted(set(taken)) or [folder.name])}, and will not replace it.",
            "Move it away, or choose another folder with `--out`.",
            file=str(folder),
        )


class _Swap:
    def __init__(self, folder: Path) -> None:
        self.live = folder.resolve()
        self.aside = self.live.with_name(f".{self.live.name}.binreg-swap")
        self.hidden = self.aside / "folder"
        self.parked = self.aside / "parked"  # the live folder, for an instant, where two cannot be exchanged
        self.journal = self.aside / "ours.json"

    def apply(self, sources: Mapping[str, Path], dropped: Collection[str], manifest: bytes) -> None:
        changed = {**sources, MANIFEST: self.aside / MANIFEST}

        def write(name: str, path: Path) -> None:
            sync(shutil.copyfile(changed[name], path))

        try:
            write_atomically(changed[MANIFEST], manifest)
            write_atomically(self.journal, json.dumps([*changed, *dropped]).encode())
            if not self.live.exists():
                self._update_hidden(changed, dropped, write)
                self.hidden.rename(self.live)
                return
            _mirror(self.live, self.hidden)
            self._update_hidden(changed, dropped, write)
            self._swap()
            with suppress(OSError):  # the report is published, even if the stand-in has to stay
                self._update_hidden(changed, dropped, lambda name, path: link_or_copy(self.live / name, path))
                self._swap()
        finally:
            self.clear()

    def clear(self) -> None:
        if self.aside.is_symlink() or not self.aside.exists():
            remove(self.aside)
            return
        if self.parked.exists() and not self.live.exists():
            self.parked.rename(self.live)
        with suppress(FileNotFoundError):
            self._rescue(set(json.loads(self.journal.read_bytes())))
            self.journal.unlink()
        remove(self.aside)

    def _rescue(self, ours: set[str]) -> None:
        """Bring over what another program saved into a folder just before it went out of sight."""
        for folder in (self.hidden, self.parked):
            if folder.is_symlink():
                continue
            our_files = set(_files_named(folder, ours).values())
            for name, path in files_in(folder).items():
                place = self.live / name
                is_news = not os.path.lexists(place) or _is_saved_later(path, place)
                if (
                    path not in our_files
                    and is_news
                    and not is_draft(path)
                    and place.parent.resolve().is_relative_to(self.live)
                ):
                    place.parent.mkdir(parents=True, exist_ok=True)
                    path.replace(place)

    def _update_hidden(
        self, changed: Collection[str], dropped: Collection[str], make: Callable[[str, Path], None]
    ) -> None:
        for name in dropped:
            (self.hidden / name).unlink(missing_ok=True)
            with suppress(OSError):
                for parent in PurePosixPath(name).parents[:-1]:
                    (self.hidden / parent).rmdir()
        for name in changed:
            path = self.hidden / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)  # it is a link to the published file, which must not be written through
            make(name, path)

    def _swap(self) -> None:
        if not exchange(self.hidden, self.live):
            self.live.rename(self.parked)
            self.hidden.rename(self.live)
            self.parked.rename(self.hidden)


def _is_saved_later(path: Path, other: Path) -> bool:
    return not path.is_symlink() and path.lstat().st_mtime_ns > other.lstat().st_mtime_ns


def _mirror(folder: Path, copy: Path) -> None:
    copy.mkdir()
    for entry in folder.iterdir():
        with suppress(FileNotFoundError):  # another program's temporary file
            if entry.is_dir() and not entry.is_symlink():
                _mirror(entry, copy / entry.name)
            else:
                link_or_copy(entry, copy / entry.name)
    with suppress(OSError):
        shutil.copymode(folder, copy)
