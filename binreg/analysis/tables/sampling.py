"""How a table's rows were sampled, as far as the models' standard errors tell."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from binreg.arrays import Floats, Rows
from binreg.data.frame import Frame
from binreg.spec.models import Model
from binreg.stats.groups import Groups, crossed
from binreg.stats.survey_tests import SurveyDesign


@dataclass(frozen=True)
class Sampling:
    """Without PSUs, each row is its own."""

    psus: str | None = None
    strata: str | None = None
    is_survey: bool = False  # the design is then the whole file's, and the table's rows are a subpopulation


def sampling_of(model: Model) -> Sampling | None:
    """None for a dependence that is no sampling design: over time, in space, or by several kinds of cluster."""
    se = model.se
    if se.type in ("hac", "conley") or len(se.by) > 1:
        return None
    return Sampling(se.by[0] if se.by else None, se.strata, se.type == "survey")


def survey_design(sampling: Sampling, frame: Frame, rows: Rows, weights: Floats) -> SurveyDesign | None:
    """Of the frame's `rows`. None if the PSU or stratum of one is unknown."""
    names = [name for name in (sampling.strata, sampling.psus) if name]
    own = {name: frame[name].take(rows) for name in names}
    if not len(weights) or any(values.gaps.any() for values in own.values()):
        return None
    labels = {name: values.array for name, values in own.items()}
    psus, strata = _numbered(sampling, labels, len(weights))
    sizes = np.bincount(psus.label(strata.codes))
    if sampling.is_survey:
        whole = {name: (frame.unfiltered or frame.columns)[name].take() for name in names}
        known = np.ones(frame.n_rows + frame.n_filtered, bool)
        for values in whole.values():
            known &= ~values.gaps
        all_labels = {name: values.array[known] for name, values in whole.items()}
        all_psus, all_strata = _numbered(sampling, all_labels, int(known.sum()))
        sizes = np.bincount(all_psus.label(all_strata.codes))
        if name := sampling.strata:
            sizes = sizes[np.searchsorted(all_strata.label(all_labels[name]), strata.label(labels[name]))]
    return SurveyDesign(psus.codes, strata.codes, weights, sizes)


def _numbered(sampling: Sampling, labels: dict[str, np.ndarray], size: int) -> tuple[Groups, Groups]:
    """The PSUs, nested in the strata, and the strata."""
    strata = Groups.of(labels[sampling.strata] if sampling.strata else np.zeros(size))
    if not sampling.psus:
        return Groups(np.arange(size), size), strata
    return crossed(strata, Groups.of(labels[sampling.psus])), strata
