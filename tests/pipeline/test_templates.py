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


@pytest.mark.parametrize(
    ("link", "target", "included"),
    [
        ("custom.css", "private/diary.txt", None),
        ("table.html", "private/draft.html", None),
        ("own", "private", "own/diary.txt"),
    ],
)
def test_a_link_cannot_bring_a_private_file_into_the_report(project, tmp_path, link, target, included):
    templates = project.root / "templates"
    for folder in (templates, tmp_path / "private"):
        folder.mkdir()
    for name in ("diary.txt", "draft.html"):
        (tmp_path / "private" / name).write_text("my own words")
    (templates / link).symlink_to(tmp_path / target)
    if included:
        (templates / "custom.css").write_text(f'{{% include "{included}" ignore missing %}}')
    outcome = project.run("build")
    assert outcome.status == 2 and "outside the folder of templates" in outcome.err
    assert "my own words" not in outcome.err and not project.published()


def test_the_folder_itself_may_be_a_link_but_not_to_the_project(project, tmp_path):
    templates, house = project.root / "templates", tmp_path / "house"
    house.mkdir()
    (house / "page.html").write_text("Our frame {% block body %}{% endblock %}")
    templates.symlink_to(house)
    project.build()
    assert (project.report / "report.html").read_text().startswith("Our frame")
    templates.unlink()
    templates.symlink_to(project.root)
    (project.root / "notes.txt").write_text("my own words")
    (project.root / "custom.css").write_text('{% include "notes.txt" %}')
    assert "outside the folder of templates" in project.run("build").err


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
    project.add("formats: [pdf]\npdf_engine: latex")
    project.build()
    assert len(compiled) == 1


@pytest.mark.parametrize("file", ["specs/study.yaml", "config/config.yaml"])
def test_no_file_of_the_project_can_grant_trust(project, file):
    (project.root / "config").mkdir()
    with (project.root / file).open("a") as opened:
        opened.write("trust_templates: true\n")
    assert "Unknown key `trust_templates`" in project.run("build").err
