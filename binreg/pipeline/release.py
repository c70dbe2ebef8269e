"""The last step: the guard against large moves, the history, the page of changes, and publishing."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from binreg.pipeline import history, index, provenance, publishing, state
from binreg.pipeline.change_lists import headline
from binreg.pipeline.changes import compare
from binreg.pipeline.digests import digest, file_digest
from binreg.pipeline.files import files_in, remove_drafts, write_whole
from binreg.pipeline.guard import refuse_large_changes
from binreg.pipeline.history import Version
from binreg.pipeline.plan import Plan, Step
from binreg.pipeline.records import Receipt, Written, read
from binreg.spec.document import Spec

CHANGES_PAGE = "changes.html"
_OUT_LOCK = ".binreg.lock"  # builds of several projects may share an output folder


def publish(plan: Plan, step: Step, store: Path) -> Receipt:
    rendered, written = plan.store(plan.steps["render", ""]), read(plan, Written, "render").files
    sources = {name: path for name, path in files_in(rendered).items() if not path.is_symlink()}
    if publishing.manifest_of(sources) != written:
        raise ValueError(f"{rendered} is not as it was written")
    notes, entry = [], None
    with state.lock(plan.request.out / _OUT_LOCK):
        if plan.spec.document.history.keep:
            entry = _Entry.of(plan, rendered)
            notes += entry.notes
            sources[CHANGES_PAGE] = store / CHANGES_PAGE
            write_whole(sources[CHANGES_PAGE], entry.page(plan).encode())
        # The history goes first, so that no kill can leave published results unrecorded.
        added = history.add_version(plan.history, entry.version) if entry and entry.is_new else None
        try:
            edited = publishing.publish(sources, plan.folder, plan.state / "edited")
        except Exception:
            if added:
                added.unlink()
            raise
        remove_drafts(plan.request.out)
        index.update(plan.request)
    notes += [f"{name} had been edited by hand; that copy is now {plan.state / 'edited' / name}" for name in edited]
    state.remember_causes(plan)
    state.prune(plan)
    return Receipt(found=_as_found(plan), notes=tuple(notes))


def recover(plan: Plan) -> None:
    """Clear up after a killed publication now, since this build may fail before it gets to publish."""
    if publishing.is_interrupted(plan.folder):
        with suppress(OSError), state.lock(plan.request.out / _OUT_LOCK):
            publishing.recover(plan.folder)


def is_published(plan: Plan) -> bool:
    """Whether the planned report was published, and nobody has changed it or its history since."""
    with suppress(OSError, ValueError):
        return read(plan, Receipt, "publish").found == _as_found(plan) and index.is_current(plan.request)
    return False


def _as_found(plan: Plan) -> str:
    names = {publishing.MANIFEST, *publishing.read_manifest(plan.folder)}
    files = publishing.current_digests(plan.folder, names, partial(file_digest, memory=plan.request.digest_memory))
    return digest([files, sorted(path.name for path in plan.history.glob("[0-9]*.json"))])


@dataclass(frozen=True)
class _Entry:
    """The place of a build's results in the history: a new version, or the latest one over again."""

    version: Version
    number: int
    is_new: bool
    earlier: tuple[int, Version] | None

    @classmethod
    def of(cls, plan: Plan, rendered: Path) -> _Entry:
        built, files = _version(plan.spec, rendered), history.version_files(plan.history)
        if not files:
            return cls(built, 1, True, None)
        number, latest = history.number_of(files[-1]), history.read_version(files[-1])
        if changes := compare(latest, built):
            if not plan.request.accept:
                refuse_large_changes(changes, plan.spec.document.history)
            return cls(built, number + 1, True, (number, latest))
        earlier = (history.number_of(files[-2]), history.read_version(files[-2])) if files[1:] else None
        return cls(latest, number, False, earlier)

    @property
    def notes(self) -> list[str]:
        if not (self.is_new and self.earlier):
            return []
        return [f"Results changed: {headline(compare(self.earlier[1], self.version))}. See `binreg diff`."]

    def page(self, plan: Plan) -> str:
        from binreg.pipeline.changes_page import changes_page  # a build with nothing to do needs no renderer

        return changes_page(plan, self.number, self.version, self.earlier)


def _version(spec: Spec, rendered: Path) -> Version:
    effects = spec.document.effects.items()
    return Version(
        recorded=datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        level=spec.document.level,
        ratio_blocks=tuple(name for name, e in effects if e.type.endswith("_ratio") or e.measure != "difference"),
        provenance=json.loads((rendered / provenance.FILE).read_bytes()),
        rows=history.rows_of((rendered / "results.csv").read_bytes()),
    )
