"""An effect as a list of quantities, each a signed sum of averages under scenarios."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from math import prod

import numpy as np

from binreg import limits
from binreg.analysis.profiles import Profiles, too_many_cells
from binreg.arrays import Ints
from binreg.data.frame import Values
from binreg.design.lineage import Lineage, Scenario
from binreg.errors import UserError, blame
from binreg.results import Piece
from binreg.spec.effects import Effect
from binreg.stats.groups import Groups, crossed

At = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Quantity:
    term: str
    parts: tuple[tuple[int, int, Scenario], ...]  # a sign, a group of rows, and what is changed in them
    at: At = ()
    pieces: tuple[Piece, ...] = ()
    change: str | None = None
    reference: str | None = None
    variable: str | None = None  # whose effect it is


def plan_effect(lineage: Lineage, effect: Effect) -> tuple[list[Ints | None], list[Quantity]]:
    """The groups of rows to average over, and the quantities to report."""
    profiles = Profiles(lineage)
    with blame("set"):
        grids = {name: profiles.grid(_settable(lineage, name), grid) for name, grid in effect.set.items()}
    with blame("by"):
        groups = _groups(lineage, effect.by)
    if prod(map(len, grids.values())) * len(groups) > limits.GRID_CELLS:
        raise too_many_cells()
    templates, quantities = list(_templates(profiles, effect)), []
    if len(templates) * prod(map(len, grids.values())) * len(groups) > 10 * limits.GRID_CELLS:
        raise too_many_cells()
    for cell in product(*grids.values()):
        fixed = dict(zip(grids, cell, strict=True))
        at = tuple((name, _text(values)) for name, values in fixed.items())
        scenarios = {
            s: replace(
                s,
                fixed={**fixed, **s.fixed},
                is_asked_for=s.is_slope or (not s.shift and bool(fixed or not t.variable)),
            )
            for t in templates
            for _, _, s in t.parts
        }
        for group, (group_at, _) in enumerate(groups):
            for template in templates:
                parts = tuple((sign, group, scenarios[scenario]) for sign, _, scenario in template.parts)
                quantities.append(replace(template, parts=parts, at=at + group_at))
    return [positions for _, positions in groups], _compared(
        quantities, effect.compare
    ) if effect.compare else quantities


def _text(values: Values) -> str:
    return values.text(values.array[0])


def _settable(lineage: Lineage, name: str) -> str:
    if name in lineage.followers and name in lineage.design.variables and not lineage.sample.frame[name].coding:
        source = lineage.sources(name)[0]
        raise UserError(f"`{name}` is derived from `{source}` and moves with it.", f"Name `{source}` instead.")
    return name


def _groups(lineage: Lineage, names: tuple[str, ...]) -> list[tuple[At, Ints | None]]:
    if not names:
        return [((), None)]
    columns = [lineage.sample.values(name) for name in names]
    rows = np.flatnonzero(~np.any([values.gaps for values in columns], axis=0))
    if not rows.size:
        raise UserError("No row of the model's sample is in any of the groups.", "Group by another column.")
    groups = crossed(*(Groups.of(values.array[rows]) for values in columns))
    if groups.count > limits.GRID_CELLS:
        raise too_many_cells()
    members = np.split(rows[np.argsort(groups.codes, kind="stable")], np.cumsum(groups.sizes())[:-1])
    return [(tuple((n, v.text(v.array[m[0]])) for n, v in zip(names, columns, strict=True)), m) for m in members]


def _templates(profiles: Profiles, effect: Effect) -> Iterator[Quantity]:
    """The quantities of one cell, before `set` and `by`."""
    lineage = profiles.lineage
    if effect.type == "prediction":
        yield Quantity("prediction", ((1, 0, Scenario()),))
    elif effect.type == "difference":
        start, end = (_scenario(profiles, key, given) for key, given in (("from", effect.start), ("to", effect.to)))
        yield Quantity(effect.measure, ((1, 0, end), (-1, 0, start)))
    else:
        for name in effect.variables or lineage.own_variables:
            if lineage.depends_on(name):
                with blame("variables"):
                    _settable(lineage, name)
                yield from _marginal(profiles, name, effect.step_for(name))


def _scenario(profiles: Profiles, key: str, given: Mapping[str, str]) -> Scenario:
    with blame(key):
        return Scenario({name: profiles.value(_settable(profiles.lineage, name), text) for name, text in given.items()})


def _marginal(profiles: Profiles, name: str, step: str | None) -> Iterator[Quantity]:
    piece, lineage = Piece(expression=name, variables=(name,)), profiles.lineage
    plain = Quantity(name, (), pieces=(piece,), variable=name)
    if lineage.is_categorical(name):
        distinct = profiles.shares(name)[0]
        first, *others = (
            Scenario({name: replace(distinct, array=distinct.array[[i]])}) for i in range(len(distinct.array))
        )
        for other in others:
            level = _text(other.fixed[name])
            pieces, parts = (piece.model_copy(update={"level": level}),), ((1, 0, other), (-1, 0, first))
            yield replace(
                plain, term=f"{name}[{level}]", parts=parts, pieces=pieces, reference=_text(first.fixed[name])
            )
    elif profiles.two_values(name) == (0, 1):
        low, high = (Scenario({name: Values(np.array([value]))}) for value in (0.0, 1.0))
        yield replace(plain, parts=((1, 0, high), (-1, 0, low)), change="0 to 1")
    elif step or lineage.is_stepped(name):
        size, change = profiles.step(name, step or "1")
        yield replace(plain, parts=((1, 0, Scenario({}, name, size)), (-1, 0, Scenario({}, name, 0.0))), change=change)
    else:
        yield replace(plain, parts=((1, 0, Scenario({}, name)),))


def _compared(quantities: list[Quantity], name: str) -> list[Quantity]:
    """Each quantity less the same one at the first value of `name`."""
    firsts: dict[tuple[str, At], Quantity] = {}
    differences = []
    baseline = dict(quantities[0].at)[name] if quantities else ""
    for quantity in sorted(quantities, key=lambda quantity: dict(quantity.at)[name] != baseline):
        key = quantity.term, tuple(pair for pair in quantity.at if pair[0] != name)
        if dict(quantity.at)[name] == baseline:
            firsts[key] = quantity
        elif key in firsts:
            parts = quantity.parts + tuple((-sign, group, scenario) for sign, group, scenario in firsts[key].parts)
            at = tuple((key, f"{value} vs {baseline}" if key == name else value) for key, value in quantity.at)
            term = "difference" if quantity.term == "prediction" else quantity.term
            differences.append(replace(quantity, term=term, parts=parts, at=at))
    if quantities and not differences:
        raise UserError(f"`{name}` has only one value to compare.", "Give it at least two.", key=("compare",))
    return differences
