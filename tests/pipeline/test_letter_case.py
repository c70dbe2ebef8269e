"""Names that are one file on Windows or macOS. These tests also run on Windows."""

import os
import sys
import unicodedata
from pathlib import Path

import pytest

from binreg.cli import main
from binreg.errors import UserError
from binreg.pipeline.files import files_in
from binreg.pipeline.publishing import report_folder
from binreg.spec.file_names import folded, is_device

MODELS = "data: d.csv\nmodels:\n  m: {formula: y ~ x}\n"
DECOMPOSED = unicodedata.normalize("NFD", "é")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("d.csv").write_text("y,x\n" + "".join(f"{int(n % 3 == 0)},{n % 10}\n" for n in range(60)))


def put(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def contents(folder):
    return {name: path.read_text() for name, path in files_in(folder).items() if name != report_folder.MANIFEST}


def publish(files, source):
    put(Path(source), files)
    return report_folder.publish(files_in(Path(source)), Path("out"), Path("edited"))


@pytest.mark.parametrize(("mine", "ours"), [("Results.csv", "results.csv"), ("Tables/MAIN.csv", "tables/main.csv")])
@pytest.mark.parametrize("was_published", [False, True])
def test_a_users_file_survives_on_this_file_system(mine, ours, was_published):
    if was_published:
        publish({ours: "old"}, "first")
        Path("out", ours).unlink()
    put(Path("out"), {mine: "mine"})
    if Path("out", ours).exists():
        with pytest.raises(UserError, match=f"did not write `.*{Path(mine).name}`"):
            publish({ours: "new"}, "second")
    else:
        publish({ours: "new"}, "second")
        assert Path("out", ours).read_text() == "new"
    assert Path("out", mine).read_text() == "mine"


@pytest.mark.parametrize(("mine", "ours"), [("Results.csv", "results.csv"), (f"{DECOMPOSED}.csv", "é.csv")])
def test_a_users_file_is_refused_where_names_are_matched_as_on_macos(mine, ours, monkeypatch):
    put(Path("out"), {mine: "mine"})
    exists = os.path.lexists
    monkeypatch.setattr(os.path, "lexists", lambda path: Path(path) == Path("out", ours) or exists(path))
    with pytest.raises(UserError, match=f"did not write `{mine}`"):
        publish({ours: "new"}, "first")
    assert contents(Path("out")) == {mine: "mine"}


@pytest.mark.parametrize("content", ["old", "new"])
def test_an_output_renamed_to_another_case_takes_the_new_name(content):
    publish({"tables/Main.csv": "old"}, "first")
    assert publish({"tables/main.csv": content}, "second") == []
    assert contents(Path("out")) == {"tables/main.csv": content}


@pytest.mark.parametrize(
    "keys",
    [
        "tables:\n  main: {type: regression}\n  Main: {type: regression}",
        "tables:\n  Größe: {type: regression}\n  GRÖSSE: {type: regression}",
        "figures:\n  é: {type: curve, x: x}\n  É: {type: curve, x: x}",
        "  n: {formula: y ~ x}\n  N: {formula: y ~ 1}\n  M: {formula: y ~ 1}\nfitted: [m, n, N]",
    ],
)
@pytest.mark.parametrize("command", ["build", "check"])
def test_two_outputs_cannot_share_a_file(keys, command, capsys):
    Path("s.yaml").write_text(f"{MODELS}{keys}\n", encoding="utf-8")
    assert main([command, "s.yaml"]) == 2
    said = capsys.readouterr().err
    assert said.count("would share one file on Windows and macOS") == 1
    assert f"s.yaml:{5 if 'fitted' in keys else 6}:" in said


def test_two_specs_cannot_share_a_folder(capsys):
    put(Path(), {"a/é.yaml": MODELS, f"b/{DECOMPOSED.upper()}.yaml": MODELS})
    assert folded("é") == folded(DECOMPOSED.upper())
    assert main(["build", "a", "b"]) == 2
    assert "would share the folder" in capsys.readouterr().err


def test_windows_keeps_some_names_for_devices(monkeypatch):
    names = ["aux", "CON", "nul.2", "com1", "auxiliary", "com10", "my.aux"]
    monkeypatch.setattr(sys, "platform", "win32")
    assert [name for name in names if is_device(name)] == names[:4]
    monkeypatch.setattr(sys, "platform", "linux")
    assert not any(map(is_device, names))


def test_a_table_named_after_a_device_is_written_or_refused(capsys):
    Path("s.yaml").write_text(MODELS + "figures: {}\ntables:\n  aux: {type: regression}\n")
    if main(["build", "s.yaml"]) == 0:
        assert "aux.csv" in files_in(Path("reports/s/tables"))
    else:
        assert sys.platform == "win32" and "Windows allows no file named `aux`" in capsys.readouterr().err
