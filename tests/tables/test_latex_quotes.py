"""A table in another language compiles in a manuscript that loads only what the table names."""

import subprocess

import pytest


@pytest.mark.parametrize(("title", "packages"), [("„a“ ‚b‘ «c» ‹d›", ""), ("„Ręka“", r"\usepackage[T1]{fontenc}")])
def test_quotation_marks_and_letters_beyond_the_default_encoding(build, program, title, packages):
    spec = f"data: HMDA\nlanguage: de\nmodels: {{m: {{formula: deny ~ pirat}}}}\ntables: {{t: {{title: {title}}}}}"
    built = build(spec).write()
    assert (r"% Needs \usepackage[T1]{fontenc}" in built.text("tables/t.tex")) == bool(packages)
    (built.folder / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}" + packages + r"\begin{document}\input{tables/t}\end{document}"
    )
    command = [program("pdflatex"), "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=built.folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
