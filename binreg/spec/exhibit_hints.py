"""What to write for the words that users bring to tables and figures from stargazer, modelsummary and ggplot2."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from binreg.language.habits import by_word
from binreg.spec.base import invalid

TABLE_HINTS = by_word(
    {
        "caption": "Write `title` for the caption.",
        "omit coef_omit": "Write `drop`.",
        "exponentiate eform": "Write `show: odds_ratio`, or `show: risk_ratio`.",
        "covariate_labels coef_map coef_rename": "Write `labels`, and `keep` to choose the rows.",
        "ci conf_int": "Write `statistic: ci`.",
        "add_lines add_rows": "Write `rows`.",
        "gof gof_map keep_stat": "Write `measures`.",
        "se vcov cluster": "Errors belong to a model: write `se` under `models`.",
    }
)
FIGURE_HINTS = by_word(
    {
        "caption": TABLE_HINTS["caption"],
        "color colour group hue fill": "Write `by` for the variable that gets the colours.",
        "facet": "Write `by`; a curve also takes `split: by`.",
        "log logx": "A curve takes `xscale: log`.",
        "ci se": "Intervals follow the model's `se`; a curve takes `band: false`.",
    }
)


def refuse_borrowed(given: Any, hints: Mapping[str, str]) -> None:
    """Refuses a key that another program uses, and says what to write instead."""
    if not isinstance(given, Mapping):
        return
    for key in given:
        if hint := hints.get(str(key).replace(".", "_")):
            raise invalid(f"Unknown key `{key}`.", hint, key)
