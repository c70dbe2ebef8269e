"""Whatever happens to `.binreg/`, the next build publishes the right report at the first attempt."""

import random
import shutil

import pytest

from binreg.pipeline import digests
from binreg.pipeline.files import files_in
from binreg.pipeline.state import integrity


def flip_a_bit(path, draw):
    content = bytearray(path.read_bytes())
    if content:
        content[draw.randrange(len(content))] ^= 1 << draw.randrange(8)
    path.write_bytes(content)


def replace_by_folder(path, draw):
    path.unlink()
    path.mkdir()


DAMAGE = {
    "flipped": flip_a_bit,
    "truncated": lambda path, draw: path.write_bytes(path.read_bytes()[: path.stat().st_size // 2]),
    "emptied": lambda path, draw: path.write_bytes(b""),
    "deleted": lambda path, draw: path.unlink(),
    "a folder": replace_by_folder,
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_damage_to_any_files_is_mended_in_the_same_build(project, damage):
    project.add("fitted: [small]")
    project.edit("tables:\n", "tables:\n  sample: {type: summary}\n")
    project.edit("type: marginal,", "type: marginal, at: typical,")
    project.build()
    expected = {"typical": project.published()}
    project.edit("at: typical", "at: medians")
    project.build()
    expected["medians"] = project.published()
    draw = random.Random(1)
    for share, old, new in [(1, "medians", "typical"), (0.3, "typical", "medians"), (0.1, "medians", "typical")]:
        for name, path in files_in(project.root / ".binreg").items():
            if name != "lock" and draw.random() < share:
                damage(path, draw)
        project.edit(f"at: {old}", f"at: {new}")
        project.build()
        assert project.published() == expected[new]
        assert (project.root / ".binreg" / ".gitignore").read_text() == "*\n"


@pytest.mark.parametrize("words", [(), ("--", "--forcerun", "fit")])
def test_a_column_with_other_numbers_is_read_again_and_nothing_else_is_redone(project, words):
    project.build()
    before = project.published()
    for column in project.root.glob(".binreg/*/prepare/*/column1.bin"):
        column.write_bytes(column.read_bytes()[8:] + column.read_bytes()[:8])
    if not words:
        next(project.root.glob(".binreg/*/summarise/*.json")).unlink()
        shutil.rmtree(project.report)
        shutil.rmtree(next(project.root.glob(".binreg/*/render")))
        assert "read the data its output is damaged" in " ".join(project.run("status").out.split())
    outcome = project.build(*words)
    assert outcome.ran("prepare") and project.published() == before


def test_only_state_that_a_build_needs_is_read(project, monkeypatch):
    project.build()
    read, checksum = [], integrity._store_checksum
    monkeypatch.setattr(integrity, "_store_checksum", lambda store: read.append(store.parent.name) or checksum(store))
    project.build()
    assert read == []
    project.edit("The first sentence", "Another sentence")
    project.build()
    assert "render" in read and not {"prepare", "fit"} & set(read)


def test_a_damaged_note_of_a_files_digest_is_not_believed(tmp_path, monkeypatch):
    path = tmp_path / "data.csv"
    path.write_bytes(b"a" * digests.REMEMBERED_FROM_BYTES)
    monkeypatch.setattr(digests, "_has_settled", lambda status, now: True)
    right = digests.file_digest(path, tmp_path / "memory")
    for note in (tmp_path / "memory").iterdir():
        note.write_text(note.read_text().replace(right, right[::-1]))
    assert digests.file_digest(path, tmp_path / "memory") == right


def test_refused_builds_do_not_pile_up_state_nor_lose_the_last_good_fits(project):
    project.add("history: {max_sample_change: 1%}")
    project.build()
    counts = []
    for rows in (200, 210, 220, 230):
        project.write_data(rows=rows)
        assert project.run("build").status == 2
        counts.append(len(files_in(project.root / ".binreg")))
    assert len(set(counts)) == 1
    project.write_data()
    assert not project.build().ran("fit")
