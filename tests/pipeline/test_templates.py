"""A project's own templates: edits are seen wherever they lie, and TeX runs none without leave."""

import shutil

import pytest

from binreg import bundled
from binreg.render import pdf


def test_an_edit_behind_a_linked_folder_is_seen(project, tmp_path):
    templates, house = project.root / "templates", tmp_path / "house"
    templates.mkdir()
    house.mkdir()
    (templates / "house").symlink_to(house)
    (house / "circle").symlink_to(templates)
    (templates / "custom.css").write_text('{% include "house/look.css" %}')
    for look in ("/* first look */", "/* second look */"):
        (house / "look.css").write_text(look)
        project.build()
        assert look in (project.report / "report.html").read_text()
    assert not project.build().steps


@pytest.fixture
def compiled(project, monkeypatch):
    """The LaTeX that was handed to the engine."""
    texts = []

    def run(engine, work):
        texts.append((work / "report.tex").read_text())
        (work / "report.pdf").write_bytes(b"%PDF")
        return ""

    monkeypatch.setattr(pdf, "_run", run)
    monkeypatch.setattr(pdf.shutil, "which", lambda name, *_, which=shutil.which: which(name) or name)
    shutil.copytree(bundled.TEMPLATES, project.root / "templates")
    return texts


def test_a_projects_own_tex_template_is_compiled_only_when_trusted(project, compiled):
    template = project.root / "templates" / "report.tex"
    template.write_text("% Our own\n" + template.read_text())
    project.build()
    assert (project.report / "report.tex").read_text().startswith("% Our own")
    project.add("formats: [pdf]")
    for words in (["build"], ["build", "--accept"], ["status"]):
        outcome = project.run(*words)
        assert outcome.status == 2 and outcome.err.count("templates/report.tex:") == 1
        assert "--trust-templates" in outcome.err and not compiled
    assert project.run("build", "--", "--config", "trust_templates=true").status == 2 and not compiled
    project.build("--trust-templates")
    assert compiled[0].startswith("% Our own")
    assert project.run("status", "--trust-templates").out == "study: up to date\n"


def test_an_unchanged_copy_of_binregs_template_needs_no_trust(project, compiled):
    project.add("formats: [pdf]")
    project.build()
    assert len(compiled) == 1


@pytest.mark.parametrize("file", ["specs/study.yaml", "config/config.yaml"])
def test_no_file_of_the_project_can_grant_trust(project, file):
    (project.root / "config").mkdir()
    with (project.root / file).open("a") as opened:
        opened.write("trust_templates: true\n")
    assert "Unknown key `trust_templates`" in project.run("build").err
