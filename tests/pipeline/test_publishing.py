"""The report folder holds the old report or the new one at every moment, and other people's files stay."""

import errno
import hashlib
import itertools
import json
import os
import sys

import pytest

from binreg.errors import UserError
from binreg.pipeline.files import files_in
from binreg.pipeline.publishing import report_folder
from binreg.pipeline.publishing.report_folder import MANIFEST

OLD = {"report.html": b"old", "same.csv": b"same", "tables/kept.tex": b"old", "figures/gone.svg": b"old"}
NEW = {"report.html": b"new", "same.csv": b"same", "tables/kept.tex": b"new", "extra/fresh.csv": b"new"}
FOREIGN = {"notes.txt": b"mine", "tables/mine.tex": b"mine", "own/deep/file": b"mine"}


def contents(folder):
    return {name: path.read_bytes() for name, path in files_in(folder).items() if name != MANIFEST}


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def publish(files, folder, edited):
    sources = edited.with_name("old" if files is OLD else "new")
    if not sources.exists():
        put(sources, files)
    return report_folder.publish(files_in(sources), folder, edited)


@pytest.fixture
def edited(tmp_path):
    return tmp_path / "edited"


@pytest.fixture
def folder(tmp_path, edited):
    folder = tmp_path / "out" / "study"
    put(tmp_path / "new", NEW)
    publish(OLD, folder, edited)
    put(folder, FOREIGN)
    return folder


def test_only_binregs_own_files_change(folder, edited):
    (folder / "empty").mkdir()
    (folder / "link").symlink_to("nowhere")
    untouched = [folder, folder / "empty", folder / "link", folder / "same.csv", *(folder / name for name in FOREIGN)]

    def identities():
        return [(path.lstat().st_ino, path.is_dir() or path.lstat().st_mtime_ns) for path in untouched]

    before = identities()
    publish(NEW, folder, edited)
    assert identities() == before
    (folder / "link").unlink()
    assert contents(folder) == NEW | FOREIGN
    assert not (folder / "figures").exists()
    assert list(folder.parent.iterdir()) == [folder]


def publish_and_die(step, folder, edited):
    """Publish in a child that dies just before its `step`-th use of the file system. True if it got to the end."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 0
    uses = itertools.count()

    def hook(event, _):
        if event.startswith(("os.", "open", "ctypes.")) and next(uses) == step:
            os._exit(9)

    sys.addaudithook(hook)
    try:
        publish(NEW, folder, edited)
    finally:
        os._exit(0)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("can_exchange", [True, False])
def test_death_at_every_step_leaves_one_whole_report(folder, edited, monkeypatch, can_exchange):
    if not can_exchange:
        monkeypatch.setattr(report_folder, "exchange", lambda one, other: False)
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    seen = []
    for step in itertools.count():
        finished = publish_and_die(step, folder, edited)
        if not can_exchange:
            report_folder.recover(folder)
        seen.append(contents(folder))
        assert seen[-1] in (OLD | FOREIGN, NEW | FOREIGN), step
        publish(OLD, folder, edited)
        assert contents(folder) == OLD | FOREIGN
        assert list(folder.parent.iterdir()) == [folder]
        if finished:
            break
    assert seen.count(OLD | FOREIGN) > 10 and seen.count(NEW | FOREIGN) > 10


def test_a_full_disk_keeps_the_old_report(folder, edited, monkeypatch):
    def refuse(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", refuse)
    with pytest.raises(OSError, match="No space"):
        publish(NEW, folder, edited)
    assert contents(folder) == OLD | FOREIGN
    assert list(folder.parent.iterdir()) == [folder]


def test_files_saved_during_the_swap_survive(folder, edited, monkeypatch):
    exchange, saved = report_folder.exchange, {}

    def save_then_exchange(one, other):
        saved[f"saved-{len(saved)}.txt"] = b"mine"
        put(folder, dict([list(saved.items())[-1]]))
        return exchange(one, other)

    monkeypatch.setattr(report_folder, "exchange", save_then_exchange)
    publish(NEW, folder, edited)
    assert len(saved) == 2
    assert contents(folder) == NEW | FOREIGN | saved


def test_a_file_system_without_hard_links(folder, edited, monkeypatch):
    def refuse(*_, **__):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", refuse)
    publish(NEW, folder, edited)
    assert contents(folder) == NEW | FOREIGN


@pytest.mark.parametrize("name", ["extra/fresh.csv", "extra", "extra/fresh.csv/inside"])
def test_a_foreign_file_in_the_way_is_refused(folder, edited, name):
    put(folder, {name: b"mine"})
    with pytest.raises(UserError, match="did not write `extra"):
        publish(NEW, folder, edited)
    assert contents(folder) == OLD | FOREIGN | {name: b"mine"}


def test_nothing_is_written_through_a_link(folder, edited, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (folder / "extra").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(UserError, match="did not write `extra`"):
        publish(NEW, folder, edited)
    assert not any((tmp_path / "elsewhere").iterdir())


def test_a_manifest_cannot_reach_outside_its_folder(folder, edited, tmp_path):
    put(tmp_path, {"precious": b"mine"})
    claims = report_folder.read_manifest(folder)
    claims |= dict.fromkeys(["../../precious", str(tmp_path / "precious")], hashlib.sha256(b"mine").hexdigest())
    (folder / MANIFEST).write_text(json.dumps({"files": claims}))
    publish(NEW, folder, edited)
    assert (tmp_path / "precious").read_bytes() == b"mine"


def test_hand_edits_are_never_lost(folder, edited):
    put(folder, {"report.html": b"edited", "figures/gone.svg": b"edited too"})
    assert publish(NEW, folder, edited) == ["report.html", "figures/gone.svg"]
    assert contents(folder) == NEW | FOREIGN
    assert contents(edited) == {"report.html": b"edited", "figures/gone.svg": b"edited too"}


def test_a_linked_report_folder_stays_a_link(folder, edited, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(folder)
    publish(NEW, link, edited)
    assert link.is_symlink()
    assert contents(folder) == NEW | FOREIGN
