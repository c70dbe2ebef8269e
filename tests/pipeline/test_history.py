import csv
import json
import math
import shutil
from pathlib import Path

import pytest

from binreg.pipeline.history.changes import compare
from binreg.pipeline.history.versions import RowKey, add_version, read_version, version_files
from binreg.render.wording import worded

# Written in format 1. Never edit these files: every release must read them as they are.
FROZEN = Path(__file__).with_name("history_format_1")


def coefficient(folder):
    with (folder / "results.csv").open() as file:
        row = next(row for row in csv.DictReader(file) if (row["model"], row["term"]) == ("small", "x"))
    return float(row["estimate"]), float(row["std_error"])


def test_format_1_is_read_and_compared():
    before, after = map(read_version, version_files(FROZEN))
    assert before.rows[RowKey("logit", "coef", "rare", "")].conf_high == math.inf
    changes = compare(before, after)
    assert [(change.before, change.after, change.share) for change in changes.samples] == [(200, 150, -0.25)]
    assert [(move.key.term, move.size, list(map(worded, move.remarks))) for move in changes.moves] == [
        ("x", pytest.approx(math.log(0.25) / 0.5), ["sign flipped"]),
        ("g[é]", pytest.approx(2.5), ["sign flipped", "now significant"]),
        ("x", pytest.approx(-1.5), ["no longer significant"]),
        ("rare", None, ["no longer estimated"]),
    ]
    assert [[key.term for key in keys] for keys in (changes.added, changes.removed)] == [["new"], ["gone"]]
    assert not compare(after, after)


def test_format_1_is_what_is_written(tmp_path):
    for frozen in version_files(FROZEN):
        written = add_version(tmp_path, read_version(frozen))
        assert written.read_bytes() == frozen.read_bytes()
        assert written.name[:5] == frozen.name[:5]


def test_versions_from_two_branches_are_ordered_by_time(tmp_path):
    for frozen, name in zip(version_files(FROZEN), ["0001-ff.json", "0001-00.json"], strict=True):
        shutil.copy(frozen, tmp_path / name)
    assert [path.name for path in version_files(tmp_path)] == ["0001-ff.json", "0001-00.json"]


def test_diff_of_an_old_history_and_a_build_on_top_of_it(project):
    shutil.copytree(FROZEN, project.history)
    lines = [" ".join(line.split()) for line in project.run("diff").out.splitlines()]
    assert "Changed: the data." in lines
    assert "logit observations 200 150 -25.0%" in lines
    assert "logit coef g[é] -0.1000 0.9000 +2.50 0.800 0.024 sign flipped, now significant" in lines
    project.build()
    assert "3 versions" in project.run("diff", "specs/study.yaml", "--list").out
    assert "version 1 (2027-01-02T06:00:00Z) to 3" in project.run("diff", "study", "--from", "1").out
    assert project.run("diff", "--to", "9").status == project.run("diff", "other").status == 2


@pytest.mark.parametrize(("content", "words"), [('{"format": 2}', "Upgrade binreg"), ("<<<<<<< HEAD", "damaged")])
def test_a_version_that_cannot_be_read_is_named_and_left_alone(project, content, words):
    project.history.mkdir(parents=True)
    (path := project.history / "0001-00.json").write_text(content)
    outcome = project.run("build")
    assert outcome.status == 2 and words in outcome.err and "history/study/0001-00.json" in outcome.err
    assert path.read_text() == content


def test_only_a_change_of_results_makes_a_version(project):
    project.build()
    old, error = coefficient(project.report)
    project.edit("The first sentence", "Another sentence")
    project.build()
    assert len(version_files(project.history)) == 1
    project.write_data(seed=2, slope=-1, rows=330)
    assert "Results changed: 2 samples changed" in project.build().out
    assert json.loads(version_files(project.history)[1].read_text())["format"] == 1
    move = f"{(coefficient(project.report)[0] - old) / error:.2f}"
    page = (project.report / "changes.html").read_text()
    for text in (project.run("diff").out, page.replace("−", "-")):
        assert move in text and "sign flipped" in text and "+10.0%" in text
    project.edit("Another sentence", "A third sentence")
    project.build()
    assert (project.report / "changes.html").read_text() == page


@pytest.mark.parametrize(
    ("limit", "words"), [("max_move: 3", "more than 3 SE"), ("max_sample_change: 20%", "300 to 200")]
)
def test_a_large_change_fails_the_build_until_it_is_accepted(project, limit, words):
    project.add(f"history:\n  {limit}")
    project.build()
    project.write_data(rows=310)
    project.build()
    project.write_data()
    project.build()
    before = project.published()
    project.write_data(slope=-1, rows=200)
    for _ in range(2):
        outcome = project.run("build")
        assert outcome.status == 2 and words in outcome.err and "specs/study.yaml:19" in outcome.err
    assert project.published() == before and len(version_files(project.history)) == 3
    assert project.build("--accept").steps == {("publish", "")}
    assert project.published() != before and not project.build().steps


def test_a_spec_may_keep_no_history(project):
    project.add("history: false")
    project.build()
    assert not project.history.parent.exists() and not (project.report / "changes.html").exists()


def test_names_stay_text_on_the_page(project):
    project.build()
    project.data.write_text(project.data.read_text().replace(",b\n", ",z<script>{{ 7*7 }}\n"))
    project.build()
    page = (project.report / "changes.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;{{ 7*7 }}" in page
