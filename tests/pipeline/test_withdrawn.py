"""What leaves the spec or the data leaves the published folder."""

from binreg.pipeline.files import files_in


def test_fitted_values_that_were_saved_again_go_with_their_key(project):
    project.add("fitted: [small]")
    project.build()
    fitted = project.report / "fitted" / "small.csv"
    fitted.write_bytes(saved := fitted.read_bytes().replace(b"\n", b"\r\n"))
    project.edit("fitted: [small]", "")
    assert "fitted/small.csv had been edited by hand" in project.build().out
    assert not fitted.parent.exists()
    assert [path.read_bytes() for path in project.root.glob(".binreg/*/edited/fitted/*")] == [saved]


def test_no_published_file_names_an_erased_level(project):
    project.edit("models: [large]}", "models: [large], variables: [x], by: g}")
    data = project.data.read_text()
    for secret, accept in (("zSecret", ()), ("0Secret", ("--accept",))):  # a compared level, then the reference
        project.data.write_text(data.replace(",c\n", f",{secret}\n", 30))
        project.build(*accept)
        assert secret in (project.report / "results.csv").read_text()
        project.data.write_text(data)
        project.build(*accept)
        assert [name for name, path in files_in(project.report.parent).items() if b"Secret" in path.read_bytes()] == []
        assert "This page leaves out" in (project.report / "changes.html").read_text()
        assert secret in project.run("diff").out


def test_the_page_of_changes_does_not_repeat_a_number_that_was_withdrawn(project):
    data = project.data.read_text()
    project.data.write_text(data.replace(",c\n", ",rare\n", 30))
    project.build()
    project.data.write_text(data.replace(",c\n", ",rare\n", 1))
    project.build()
    assert "no longer estimated" in project.run("diff").out
    assert "g[rare]" not in (project.report / "changes.html").read_text()
