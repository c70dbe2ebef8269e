"""A default report, built whole, with a planted outlier and a rare level."""

import re
import subprocess


def test_no_published_file_of_the_figure_holds_the_outlier_or_the_rare_level(project):
    project.spec.write_text("data: data/study.csv\nmodels:\n  m: {formula: y ~ x + g}\ntables: {}\n")
    rare = "".join(f"{y},0.5,0.5,Zoroastrian\n" for y in (0, 1, 1))
    project.data.write_text(f"{project.data.read_text()}1,987.654,0.5,a\n{rare}")
    project.build()
    texts = {name: content.decode("latin-1") for name, content in project.published().items()}
    pdf = project.report / "figures" / "overview.pdf"
    texts["figures/overview.pdf"] = subprocess.check_output(["pdftotext", pdf, "-"]).decode()
    assert not [name for name, text in texts.items() if "987.65" in text]
    figure = [text for name, text in texts.items() if name.startswith("figures/")]
    figure += re.findall(r"<figure.*?</figure>", texts["report.html"], re.DOTALL)
    assert "fewer than five" in figure[-1] and "Zoroastrian" not in "".join(figure)
    assert max(map(float, re.findall(r"\d+\.?\d*", texts["figures/overview.pdf"]))) <= 1
