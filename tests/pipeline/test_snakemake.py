"""The same Snakefile through Snakemake's own doors: its command, an executor plugin and a module."""

import json
import os
import shutil
import signal
import time
from itertools import takewhile

import pytest

from binreg import bundled


@pytest.fixture
def expected(project):
    project.add_figure()
    project.build()
    published = project.published()
    project.forget()
    return published


def test_plain_snakemake_builds_the_same_report_even_after_a_kill(project, expected):
    words = ["--snakefile", bundled.SNAKEFILE, "--cores", "2"]
    process = project.start(*words, module="snakemake")
    while process.poll() is None and not any(project.root.glob(".binreg/*/prepare/*.json")):
        time.sleep(0.01)
    process.kill()
    assert project.finish(process).status == -signal.SIGKILL
    shutil.copy(project.spec, project.spec.with_name("bad.yaml")).write_text("data: a\nmodel: {}")
    outcome = project.finish(project.start(*words, module="snakemake"))
    assert outcome.status == 1 and "specs/bad.yaml:2: Unknown key `model`" in outcome.err
    assert project.published() == expected
    assert not project.build("specs/study.yaml").steps


def test_arguments_reach_snakemake(project):
    dry = project.build("--", "--dry-run")
    assert "rule fit" in dry.out and "Built" not in dry.out and not project.report.exists()
    first = project.build()
    assert project.build("--", "--forceall").steps == first.steps
    wrong = project.run("build", "--", "--no-such-flag")
    assert wrong.status == 1 and "--no-such-flag" in wrong.err


def test_the_cluster_generic_plugin_runs_each_job_in_its_own_process(project, tmp_path):
    # Snakemake cannot quote a folder with quotes in its name for a cluster's shell.
    root = shutil.copytree(project.root, tmp_path / "with space")
    project.edit("  small: {formula: y ~ x}\n", "")
    shutil.copy(project.spec, root / "specs" / "study.yaml")
    project.build()
    (root / "specs" / "bad.yaml").write_text(project.spec.read_text() + "expect: {rows: 1}\n")
    (root / "submit").write_text('#!/bin/sh\necho "$1 $2 $3" >> jobs\nsh "$4" > /dev/null 2>&1 &\necho $!\n')
    (root / "submit").chmod(0o755)
    submit = "./submit {rule} {threads} {resources.mem_mb}"
    words = ["--executor", "cluster-generic", "--cluster-generic-submit-cmd", submit, "--jobs", "2"]
    environment = os.environ | {"CI": "true"}  # Snakemake then looks for finished jobs every second, not every ten
    process = project.start("build", "--", *words, "--seconds-between-status-checks", "1", cwd=root, env=environment)
    outcome = project.finish(process)
    assert outcome.status == 2, outcome.err
    assert "specs/bad.yaml:17: The data have 300 rows" in outcome.err
    assert project.published(root / "reports" / "study") == project.published()
    jobs = [line.split() for line in (root / "jobs").read_text().splitlines()]
    assert sorted(rule for rule, _, _ in jobs) == sorted(2 * ["prepare", "check"] + ["fit", "summarise", "render"])
    assert all(threads == "1" and int(memory) >= 500 for _, threads, memory in jobs)


def test_another_workflow_includes_the_rules_as_a_module(project, expected):
    (project.root / "Snakefile").write_text(f"""
from binreg.bundled import SNAKEFILE

module reports:
    snakefile: str(SNAKEFILE)
    config: {json.dumps({"specs": ["specs/study.yaml"], "out": "site"})}

use rule * from reports as binreg_*

rule upload:
    default_target: True
    input: rules.binreg_all.input
    output: "uploaded.csv"
    shell: "cp site/study/results.csv {{output}}"
""")
    outcome = project.finish(project.start("--cores", "2", "--force-use-threads", module="snakemake"))
    assert outcome.status == 0, outcome.err
    assert project.published(project.root / "site" / "study") == expected
    assert (project.root / "uploaded.csv").read_bytes() == expected["results.csv"]


def test_watch_builds_on_save_and_outlives_a_mistake(project):
    process = project.start("watch")

    def next_build():
        return "".join(takewhile(lambda line: not line.startswith("Watching"), process.stdout))

    try:
        assert "Built" in next_build()
        project.edit("family:", "famly:")
        assert "Built" not in next_build()
        project.edit("famly:", "family:")
        next_build()
        project.write_data(seed=2)
        assert "Results changed" in next_build()
    finally:
        process.send_signal(signal.SIGINT)
    outcome = project.finish(process)
    assert outcome.status == 0 and "famly" in outcome.err
