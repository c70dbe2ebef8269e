"""Each key of `expect`, `history` and the report, and each option, is honoured or refused with the reason."""

import pytest

from binreg.errors import UserError
from binreg.pipeline.request import Request


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("expect: {variables: {g: {levels: []}}}", "`levels` is empty"),
        ("expect: {variables: {x: {min: 2, max: 1}}}", "`min` is above `max`"),
        ("expect: {missing: 5}", "missing"),
        ("history: versions", "true or false"),
        ("history: {keep: false, max_move: 2}", "nothing to measure a move from"),
        ("formats: [pptx]", "pptx"),
        ("date: today", "printed as typed"),
        ("abstract: text/abstract.md", "There is no file"),
    ],
)
def test_a_key_that_cannot_be_honoured_is_refused(project, keys, words):
    project.add(keys)
    outcome = project.run("build")
    assert outcome.status == 2 and words in outcome.err and "specs/study.yaml:18" in outcome.err


def test_a_limit_in_standard_errors_needs_a_model_that_has_them(project):
    project.edit("family: probit", "family: logit")
    project.add("history: {max_move: 2}\ndefaults: {penalty: {type: ridge, lambda: 0.1}}")
    outcome = project.run("build")
    assert outcome.status == 2 and "specs/study.yaml:18: No estimate has a standard error" in outcome.err


def test_a_label_for_no_level_is_refused_without_a_refit(project):
    project.build()
    project.edit("  derive:", "  variables: {g: {labels: {d: Fourth}}}\n  derive:")
    outcome = project.run("build")
    assert outcome.status == 2 and "`d`" in outcome.err and not outcome.ran("fit")


def test_each_key_of_the_report_reaches_its_files(project):
    project.add("subtitle: Sub\ndate: May 2020\nauthors: [Ann, Bo]\nabstract: In short.\npaper: letter")
    project.add("numbers: {answer: '6 * 7'}\nformats: [Word, excel, md, txt]")
    project.build()
    files = project.published()
    for page in ("report.html", "report.tex"):
        assert all(text in files[page] for text in (b"A study", b"Sub", b"May 2020", b"Ann", b"Bo", b"In short."))
    assert b"letterpaper" in files["report.tex"] and rb"\newcommand{\answer}{42}" in files["numbers.tex"]
    assert {f"tables/main.{extension}" for extension in ("docx", "xlsx", "md", "txt")} <= files.keys()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["diff", "--list", "--from", "1"], "`--list` compares no versions"),
        (["build", "--", "--config", "out=site"], "does not take `out` from Snakemake's config"),
        (["build", "--profile", "slrum"], "Did you mean `slurm`?"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(project, words, reason):
    outcome = project.run(*words)
    assert outcome.status == 2 and reason in outcome.err and "Traceback" not in outcome.err
    assert not project.report.exists()


@pytest.mark.parametrize("option", ["--out", "--history"])
def test_an_empty_folder_name_is_not_taken_for_this_folder(project, option):
    with pytest.raises(SystemExit, match="2"):
        project.run("build", option, "")


def test_a_switch_in_snakemakes_config_is_true_or_false(project):
    assert Request.from_config({"accept": "True"}).accept and not Request.from_config({"accept": False}).accept
    with pytest.raises(UserError, match="`accept` cannot be `yes`"):
        Request.from_config({"accept": "yes"})
