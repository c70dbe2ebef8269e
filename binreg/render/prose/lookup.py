"""Finding the one estimate that a sentence means."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import isclose
from typing import Any

from binreg.errors import UserError, listed, shorten, suggest
from binreg.language.nodes import as_number
from binreg.render.prose.values import Unit
from binreg.render.selection import INTERCEPT, matches
from binreg.results import COUNT_MEASURES, Estimate, ModelResult
from binreg.spec.document import Spec
from binreg.spec.result_blocks import ResultBlock


def require(name: Any, known: Sequence[str] | Mapping[str, Any], noun: str) -> str:
    if not isinstance(name, str) or name not in known:
        raise UserError(f"There is no {noun} `{shorten(str(name))}`.", suggest(str(name), known, f"{noun}s"))
    return name


def models_for(spec: Spec, block: str, model: str | None) -> Sequence[str]:
    """The models that may be meant, as far as the spec alone can tell."""
    request = spec.document.effects.get(block) or spec.document.tests.get(block)
    able = spec.candidates(request) if request else tuple(spec.models)
    if model is not None and require(model, spec.models, "model") not in able:
        raise UserError(f"`{block}` is not computed for the model `{model}`.", f"It is for {listed(able)}.")
    return able if model is None else [model]


def find(results: Sequence[ModelResult], block: str, term: str | None, at: Mapping[str, Any]) -> Estimate:
    having = [result for result in results if result.block(block)]
    if not having:
        raise UserError(f"{listed(result.name for result in results)} gave no `{block}`.", "Name another model.")
    if len(having) > 1:
        names = [result.name for result in having]
        raise UserError(f"{listed(names)} each have `{block}`.", f'Name one, as in `model="{names[0]}"`.')
    found = _with_term(_candidates(having[0], block, term, at), term)
    for name, value in at.items():
        values = list(dict.fromkeys(dict(estimate.written_at).get(name) for estimate in found))
        if values == [None]:
            raise UserError(
                f"`{block}` does not vary `{name}`.", suggest(name, dict(found[0].written_at), "variables it varies")
            )
        if not (found := [estimate for estimate in found if is_same(dict(estimate.written_at).get(name), value)]):
            raise UserError(f"`{block}` has no result where `{name}` is `{value}`.", f"It has {listed(values)}.")
    if len(found) > 1:
        name, value = next(
            (pair for pair in found[0].written_at if any(pair not in e.written_at for e in found)), ("x", "1")
        )
        raise UserError(f"`{block}` has {len(found)} results here.", f'Say which, as in `{name}="{value}"`.')
    return found[0]


def _candidates(result: ModelResult, block: str, term: str | None, at: Mapping[str, Any]) -> list[Estimate]:
    """A coefficient's own row where the term alone names one, and otherwise the contrasts too."""
    plain = [estimate for estimate in result.block(block) if not estimate.replaces]
    if not at and len(_named(plain, term)) == 1:
        return plain
    return [estimate for estimate in result.readable(block) if "test" in at or not estimate.is_joint_test]


def _named(estimates: Sequence[Estimate], term: str | None) -> list[Estimate]:
    if term is None:
        return [estimate for estimate in estimates if estimate.term != INTERCEPT] or list(estimates)
    alone = [e for e in estimates if matches(e, term) and len(e.pieces) <= term.count(":") + 1]
    return [estimate for estimate in estimates if estimate.term == term] or alone


def _with_term(estimates: Sequence[Estimate], term: str | None) -> list[Estimate]:
    found = _named(estimates, term)
    terms = list(dict.fromkeys(estimate.term for estimate in found))
    if not terms:
        known = [estimate.term for estimate in estimates]
        raise UserError(f"The model `{estimates[0].model}` has no `{term}` here.", suggest(str(term), known, "terms"))
    if len(terms) > 1:
        raise UserError(f"This could be {listed(terms)}.", f'Name one, as in `term="{terms[0]}"`.')
    return found


def is_same(text: str | None, value: Any) -> bool:
    """A computed value, such as a quantile, may be named by its first four figures."""
    own, given = as_number(text or ""), as_number(str(value))
    if own is None or given is None or text is None:
        return text == str(value)
    return isclose(own, given, rel_tol=5e-4 if len(text.partition(".")[2]) > 4 else 1e-12)


def unit_of(spec: Spec, estimate: Estimate) -> Unit:
    model, effect = spec.models[estimate.model], spec.document.effects.get(estimate.block)
    if estimate.block == ResultBlock.FIT:
        return "count" if estimate.term in COUNT_MEASURES else "any"
    if effect is not None and effect.is_ratio:
        return "ratio"
    if model.family == "ols":
        return "any"  # its outcome may be a share, or anything else
    if effect is None or effect.type == "coefficient":
        return "points" if model.family == "lpm" and estimate.block not in spec.document.tests else "other"
    if effect.scale == "link" and model.family != "lpm":
        return "other"
    return "probability" if effect.type == "prediction" and not effect.compare else "points"
