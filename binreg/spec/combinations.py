"""Which model keys go together, and the reason where they do not."""

from __future__ import annotations

from collections.abc import Iterator

from binreg.errors import Problem, UserError, listed
from binreg.spec.models import Model

_LINEAR = ("lpm", "ols")
_ESTIMATOR_FAMILIES = {
    "nls": ("logit", "probit", "cloglog"),
    "firth": ("logit",),
    "conditional": ("logit",),
    "2sls": _LINEAR,
    "gmm": _LINEAR,
    "deming": _LINEAR,
}
_SANDWICHES = ("HC0", "HC1", "cluster", "hac", "conley", "survey")
_REFITS = ("jackknife", "bootstrap")
_ESTIMATOR_ERRORS = {
    "nls": ("classical", "HC2", "HC3", *_SANDWICHES, *_REFITS, "wild"),
    "firth": ("classical", "HC2", "HC3", *_SANDWICHES, *_REFITS),
    "conditional": ("classical", "cluster", *_REFITS),
    "2sls": ("classical", "HC2", "HC3", *_SANDWICHES, *_REFITS),
    "gmm": (*_SANDWICHES, *_REFITS),
    "deming": _REFITS,
}


def check_combination(model: Model) -> None:
    rules = (_estimator(model), _errors(model), _weights(model), _penalty(model), _fixed_effects(model))
    if problems := [Problem(cause, fix, (key,)) for rule in rules for key, cause, fix in rule]:
        raise UserError.of(problems)


Refusals = Iterator[tuple[str, str, str]]  # key, cause, fix


def _estimator(model: Model) -> Refusals:
    name = model.estimator
    if model.family not in (families := _ESTIMATOR_FAMILIES.get(name, (model.family,))):
        key = "iv" if model.iv else "estimator"
        yield key, f"The {name} estimator cannot fit a {model.family} model.", f"It fits {listed(families)}."
    if bool(model.iv) != (name in ("2sls", "gmm")):
        yield "estimator", "`iv` and the estimators 2sls and gmm need each other.", "Give both, or neither."
    if model.error_ratio and name != "deming":
        yield "error_ratio", "`error_ratio` belongs to Deming regression.", "Add `estimator: deming`, or remove it."
    if model.convention == "stata" and name not in ("mle", "2sls"):
        yield "convention", f"Stata's convention is not defined for the {name} estimator.", "Set `convention: r`."


def _errors(model: Model) -> Refusals:
    kind = model.se.type
    if kind not in (kinds := _ESTIMATOR_ERRORS.get(model.estimator, (kind,))):
        cause = f"The {model.estimator} estimator has no {kind} standard errors."
        yield "se", cause, f"Choose among {listed(kinds, 20)}."
    if kind == "classical" and model.family == "poisson":
        yield "se", "Classical Poisson errors are too wide for a 0/1 outcome.", "Use robust errors, such as `se: HC1`."
    if model.interval == "profile":
        if kind != "classical" and not (model.estimator == "firth" and model.se.assumes_independence):
            cause = f"Profile intervals trust the likelihood, so they cannot use {kind} errors."
            yield "interval", cause, "Set `se: classical`, or `interval: wald`."
        if model.is_linear or model.estimator not in ("mle", "firth") or model.penalty or model.absorb:
            cause = "Profile intervals are for plain or Firth likelihoods of logit, probit and cloglog models."
            yield "interval", cause, "Set `interval: wald`. In a linear model it is exact already."


def _weights(model: Model) -> Refusals:
    weights, kind = model.weights.type if model.weights else None, model.se.type
    counts = weights == "frequency" or bool(model.trials)
    if weights == "probability" and kind == "classical":
        yield "se", "Classical errors are wrong with probability weights.", "Use robust errors, such as `se: HC1`."
    if weights == "probability" and model.estimator == "firth":
        yield "weights", "Firth's penalty depends on the scale of probability weights.", "Remove one of the two."
    if weights == "precision" and not model.is_linear:
        cause = f"Precision weights have no meaning in a {model.family} model, whose mean fixes its variance."
        yield "weights", cause, "Use `trials` for grouped counts, or frequency or probability weights."
    if weights and weights != "frequency" and model.trials:
        yield "trials", f"Grouped counts cannot be combined with {weights} weights.", "Remove one of the two."
    if model.trials and model.family == "ols":
        yield "trials", "`trials` needs a yes/no outcome.", "Use `family: lpm`."
    if counts and kind == "hac":
        yield "se", "Rows that stand for several observations have no single place in time.", "Cluster by period."
    if weights == "precision" and kind == "survey":
        yield "se", "A survey design has no use for precision weights.", "Use probability weights."


def _penalty(model: Model) -> Refusals:
    if model.penalty and (model.family not in ("logit", *_LINEAR) or model.estimator != "mle" or model.absorb):
        cause = "A penalty is for plain logit, lpm and ols models, without `estimator`, `iv` or `absorb`."
        yield "penalty", cause, "Remove the penalty, or the other key."


def _fixed_effects(model: Model) -> Refusals:
    if model.estimator == "conditional" and len(model.absorb) != 1:
        yield "estimator", "A conditional logit needs exactly one column of groups.", "Write `absorb: [group]`."
    if not model.absorb:
        return
    if model.estimator not in ("mle", "conditional", "2sls"):
        cause = f"The {model.estimator} estimator cannot absorb fixed effects."
        yield "absorb", cause, "Put `factor(group)` in the formula instead."
    if model.se.type in ("HC2", "HC3", "wild"):
        cause = f"{model.se.type} errors need the dummy columns that `absorb` avoids."
        yield "se", cause, "Use cluster or jackknife errors, or put `factor(group)` in the formula."
    if len(set(model.absorb)) < len(model.absorb):
        yield "absorb", "`absorb` names a column twice.", "Name each once."
