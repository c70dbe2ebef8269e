import hashlib
import os
import time

import pytest

from binreg.pipeline import digests
from binreg.pipeline.digests import REMEMBERED_FROM_BYTES, digest, file_digest


def test_values_that_swap_places_differ():
    assert digest({"a": 1, "b": 2}) != digest({"a": 2, "b": 1}) != digest({"b": 1, "a": 2})


@pytest.mark.parametrize("size", [100, REMEMBERED_FROM_BYTES])
@pytest.mark.parametrize("pause", [0, 0.06])
def test_new_content_of_the_same_size_and_date_is_noticed(tmp_path, size, pause):
    path = tmp_path / "data.csv"
    for letter in (b"a", b"b"):
        path.write_bytes(letter * size)
        os.utime(path, (1e9, 1e9))
        time.sleep(pause)
        assert file_digest(path, tmp_path / "memory") == hashlib.sha256(letter * size).hexdigest()


def test_a_big_file_is_read_once(tmp_path, monkeypatch):
    path = tmp_path / "data.csv"
    path.write_bytes(b"a" * REMEMBERED_FROM_BYTES)
    monkeypatch.setattr(digests, "_has_settled", lambda status, now: True)
    first = file_digest(path, tmp_path / "memory")
    monkeypatch.setattr(digests, "sha256", None)
    assert file_digest(path, tmp_path / "memory") == first


def test_binregs_own_digest_covers_all_its_files_but_compiled_ones(tmp_path, monkeypatch):
    monkeypatch.setattr(digests.bundled, "PACKAGE", tmp_path)
    seen = []
    for name in ("a.py", "render/words.toml", "render/font.woff2", "render/__pycache__/a.pyc"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("content")
        seen.append(digests.code_digest.__wrapped__())
    assert len(set(seen)) == 3 and seen[2] == seen[3]
