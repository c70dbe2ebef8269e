"""What stands between a report's paragraphs, each in HTML and in LaTeX: tables, figures and fitted equations."""

from __future__ import annotations

from base64 import b64encode
from dataclasses import dataclass
from html import escape
from pathlib import Path

from binreg.figure_results import Drawn
from binreg.render import numbers
from binreg.render.labels import Labels
from binreg.render.selection import INTERCEPT
from binreg.render.text import NO_BREAK, italic, plain
from binreg.render.writers import html, latex
from binreg.render.writers.tex_text import tex
from binreg.results import ModelResult

_PIXELS_PER_INCH = 115  # so that a figure's type is as large on screen as the tables'
_LONGEST_UNBROKEN = 45  # characters of a term's label
_LINKS = {
    **{"logit": ("Λ(", ")"), "probit": ("Φ(", ")"), "cloglog": ("1 − exp(−exp(", "))"), "poisson": ("exp(", ")")},
    **{"lpm": ("", ""), "ols": ("", "")},
}


@dataclass(frozen=True)
class Block:
    html: str = ""
    latex: str = ""


def figure(name: str, number: int, drawn: Drawn, folder: Path) -> Block:
    picture = b64encode((folder / "figures" / f"{name}.svg").read_bytes()).decode()
    size = f'width="{round(drawn.width * _PIXELS_PER_INCH)}" height="{round(drawn.height * _PIXELS_PER_INCH)}"'
    note = " ".join(drawn.notes)
    page = [
        f'<figure class="picture" id="{html.anchor("figure", name)}">',
        f"<figcaption><b>Figure {number}.</b> {html.markup(drawn.title)}</figcaption>",
        f'<img alt="{escape(plain(drawn.alt))}" {size} src="data:image/svg+xml;base64,{picture}">',
        *[f'<p class="notes"><i>Notes:</i> {html.markup(note)}</p>'] * bool(note),
        "</figure>",
    ]
    paper = [
        r"\begin{figure}[!htbp]",
        r"\centering",
        rf"\caption{{{tex(drawn.title, True)}}}\label{{{latex.label('fig', name)}}}",
        rf"\fittedfigure{{\includegraphics{{figures/{name}.pdf}}}}",
        *[rf"\par\smallskip\parbox{{\linewidth}}{{\footnotesize\raggedright\textit{{Notes:}} {tex(note, True)}}}"]
        * bool(note),
        r"\end{figure}",
    ]
    return Block("\n".join(page), "\n".join(paper))


def equation(result: ModelResult, labels: Labels, digits: int) -> Block:
    """The fitted equation, with each standard error beneath its coefficient. It wraps between terms."""
    opening, closing = _LINKS[result.family]
    outcome = labels.event(result, brief=True)
    left = f"Pr({italic(outcome)})" if result.event is not None else f"E({italic(outcome)})"
    estimates = [e for e in result.block("coef") if e.status not in ("omitted", "unselected")]
    terms: list[tuple[str, str, str, str]] = []  # what comes before, the coefficient, its error, and what comes after
    for estimate in sorted(estimates, key=lambda estimate: estimate.term != INTERCEPT):
        decimals, value = numbers.estimate_decimals(estimate, digits), estimate.estimate
        sign = "−" if value is not None and value < 0 else "+"
        before = f"{sign} " if terms else opening + sign.strip("+")
        error = "" if estimate.std_error is None else f"({numbers.fixed(estimate.std_error, decimals)})"
        name = "" if estimate.term == INTERCEPT else " " + italic(labels.term(estimate))
        terms.append((before, "(not finite)" if value is None else numbers.fixed(abs(value), decimals), error, name))
    terms += [("+ " if terms else opening, "", "", italic("fixed effects"))] * bool(result.absorbed)
    terms = terms or [(opening, "0", "", "")]
    terms[-1] = (*terms[-1][:3], terms[-1][3] + closing)
    page = " ".join(
        f'<span class="term">{html.markup(before)}<span class="stack"><span>{value}</span><small>{error}</small></span>'
        f"{html.markup(after)}</span>"
        for before, value, error, after in terms
    )
    paper = "\n".join(
        rf"{tex(before).replace('+', '$+$').replace(' ', '~')}\stacked{{{tex(value)}}}{{{tex(error)}}}"
        + tex(
            after.replace(" ", NO_BREAK, -1 if len(after) < _LONGEST_UNBROKEN else 1), len(after) >= _LONGEST_UNBROKEN
        )
        for before, value, error, after in terms
    )
    return Block(
        f'<p class="equation"><span class="term">{html.markup(left)} =</span> {page}</p>',
        f"\\begin{{fittedequation}}\n{tex(left, True)}~$=$\n{paper}\n\\end{{fittedequation}}",
    )
