"""Links in a project's templates."""

import pytest

from binreg import limits
from binreg.errors import UserError
from binreg.pipeline.digests import templates_digest


def test_a_link_to_a_large_folder_is_refused_by_its_name(tmp_path, monkeypatch):
    for folder in ("templates", "large"):
        (tmp_path / folder).mkdir()
    (tmp_path / "templates/shared").symlink_to(tmp_path / "large")
    (tmp_path / "large/back").symlink_to(tmp_path / "templates")
    before = templates_digest(tmp_path / "templates")
    for number in range(60):
        (tmp_path / f"large/{number}.css").touch()
    assert templates_digest(tmp_path / "templates") != before
    monkeypatch.setattr(limits, "TEMPLATE_FILES", 50)
    with pytest.raises(UserError, match="more than 50 files") as raised:
        templates_digest(tmp_path / "templates")
    assert raised.value.problems[0].file == str(tmp_path / "templates/shared")
