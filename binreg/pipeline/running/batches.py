"""Many quick models as a few of Snakemake's jobs, since a job costs it about as much as such a fit."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain

from binreg.pipeline.planning.plan import Plan, Step
from binreg.pipeline.running import sizes

_FEWEST_MODELS = 15
_BATCHES_PER_CORE = 4  # so that a core which finishes early finds more to do


@dataclass(frozen=True)
class Batch:
    """The steps that one job does."""

    plan: Plan
    steps: tuple[Step, ...]  # each after those that it needs


def batches_of(plan: Plan, cores: int) -> list[Batch]:
    """A step that needs another model, as a likelihood-ratio test does, stays a job of its own."""
    by_model: dict[str, list[Step]] = {}
    for step in plan.pending():
        is_alone = all(need.name == step.name for need in step.needs if need.rule == "fit")
        if step.rule in ("fit", "summarise", "export") and is_alone and not sizes.is_long(plan, step):
            by_model.setdefault(step.name, []).append(step)
    models = list(by_model.values())
    if len(models) < _FEWEST_MODELS:
        return []
    count = min(_BATCHES_PER_CORE * cores, len(models))
    return [Batch(plan, tuple(chain.from_iterable(models[first::count]))) for first in range(count)]
