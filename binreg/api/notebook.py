"""The report's look for HTML that stands inside a notebook's own page."""

from __future__ import annotations

import re
from functools import cache

from binreg import bundled

# `:is` weighs as its heaviest selector, so this class outweighs the notebook's own rules for tables.
_SCOPE = ":is(.binreg, #binreg)"
_UNDO_NOTEBOOK = ":where(figure, figcaption, p, img, table, thead, tbody, tr, th, td, dl, dt, dd) { all: revert; }"
_FIT_CELL = """\
& { padding: .8em 1em; width: fit-content; max-width: 100%; box-sizing: border-box; }
figure { margin: 0; }
figure.table { max-width: 100%; }
figure.picture > :is(figcaption, .notes) { width: 0; min-width: 100%; }"""
_PIXELS_PER_REM = 15  # notebooks differ in their root font size


def styled(fragment: str) -> str:
    """The fragment with a style sheet that reaches nothing else. The other classes keep MathJax off dollar signs."""
    return f'<div class="binreg tex2jax_ignore mathjax_ignore">\n<style>{_style_sheet()}</style>\n{fragment}\n</div>'


@cache
def _style_sheet() -> str:
    """The bundled report.css, nested in one rule. A project's own could close that rule, so it is not used."""
    css = (bundled.TEMPLATES / "report.css").read_text(encoding="utf-8").partition("@media print")[0]
    css = re.sub(r"(?m)^(\s*)(:root|html|body) \{", r"\1& {", css)
    css = re.sub(r"([\d.]+)rem\b", lambda size: f"{float(size[1]) * _PIXELS_PER_REM:g}px", css)
    return f"{_SCOPE} {{\n{_UNDO_NOTEBOOK}\n{css}{_FIT_CELL}\n}}"
