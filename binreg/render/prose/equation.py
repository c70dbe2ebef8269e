"""A fitted model as an equation."""

from __future__ import annotations

from binreg.render import numbers
from binreg.render.document import EquationTerm, FittedEquation
from binreg.render.labels import Labels
from binreg.render.selection import INTERCEPT
from binreg.render.text import italic
from binreg.render.wording import say
from binreg.results import ModelResult
from binreg.spec.result_blocks import ResultBlock

# What stands before and after the index.
_INVERSE_LINKS = {
    "logit": ("Λ(", ")"),
    "probit": ("Φ(", ")"),
    "cloglog": ("1 − exp(−exp(", "))"),
    "poisson": ("exp(", ")"),
    "lpm": ("", ""),
    "ols": ("", ""),
}


def fitted_equation(result: ModelResult, labels: Labels, digits: int) -> FittedEquation:
    """The constant comes first, and each coefficient has its standard error."""
    opening, closing = _INVERSE_LINKS[result.family]
    estimates = [e for e in result.block(ResultBlock.COEFFICIENTS) if e.status not in ("omitted", "unselected")]
    terms: list[EquationTerm] = []
    for estimate in sorted(estimates, key=lambda estimate: estimate.term != INTERCEPT):
        decimals, value = numbers.estimate_decimals(estimate, digits), estimate.estimate
        sign = "−" if value is not None and value < 0 else "+"
        before = f"{sign} " if terms else opening + sign.strip("+")
        coefficient = say("report.not_finite") if value is None else numbers.fixed(abs(value), decimals)
        error = "" if estimate.std_error is None else f"({numbers.fixed(estimate.std_error, decimals)})"
        name = "" if estimate.term == INTERCEPT else " " + italic(labels.term(estimate))
        terms.append(EquationTerm(before, coefficient, error, name))
    if result.absorbed:
        terms.append(EquationTerm("+ " if terms else opening, "", "", italic(say("report.fixed_effects"))))
    if not terms:
        terms.append(EquationTerm(opening, "0", "", ""))
    terms[-1] = terms[-1]._replace(after=terms[-1].after + closing)
    outcome = italic(labels.event(result, brief=True))
    return FittedEquation(f"E({outcome})" if result.event is None else f"Pr({outcome})", tuple(terms))
