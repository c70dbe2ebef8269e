"""Reads from a sample the dependence that a model's `se` describes: clusters, periods, places or a survey design."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from binreg.arrays import Floats, Ints
from binreg.data.dates import as_periods
from binreg.data.expressions import Scope, numeric
from binreg.data.frame import Values
from binreg.design.sample import Sample
from binreg.errors import UserError, counted
from binreg.language.nodes import Name
from binreg.results import Note
from binreg.spec.models import Model, StandardErrors
from binreg.stats.dependence import Clustered, Dependence, Independent, Serial, Spatial, Stratified
from binreg.stats.groups import Groups, crossed


@dataclass(frozen=True)
class Structure:
    dependence: Dependence
    homoskedastic: bool = False
    clusters: tuple[Groups, ...] = ()
    notes: tuple[Note, ...] = ()  # where the description does not depend on the rows that a fit has left
    design_df: int | None = None
    measures: dict[str, float] = field(default_factory=dict)

    @property
    def moments(self) -> Dependence | None:
        """The dependence of GMM's moment conditions, whose weights take no small-sample factor."""
        if self.homoskedastic:
            return None
        return replace(self.dependence, adjusted=False) if isinstance(self.dependence, Clustered) else self.dependence


def describe_structure(model: Model, sample: Sample) -> Structure:
    if describe := _DESCRIBERS.get(model.se.type):
        return describe(model.se, sample)
    if not (names := cluster_columns(model)):
        return Structure(Independent(), homoskedastic=model.se.type == "classical")
    clusters = tuple(Groups.of(sample.values(name).array) for name in names)
    require_clusters(names, clusters)
    if model.estimator == "conditional":
        groups = Groups.of(sample.values(model.absorb[0]).array)
        if not all(groups.is_nested_in(way) for way in clusters):
            cause = f"The clusters cut across the groups of `{model.absorb[0]}`, whose rows share one likelihood."
            raise UserError(cause, f"Cluster by `{model.absorb[0]}`, or by a column that is constant within it.")
    return Structure(Clustered(clusters), clusters=clusters)


def cluster_columns(model: Model) -> tuple[str, ...]:
    if model.se.type not in ("cluster", "jackknife", "bootstrap", "wild"):
        return ()
    return model.se.by or (model.absorb if model.estimator == "conditional" else ())


def require_clusters(names: tuple[str, ...], clusters: tuple[Groups, ...]) -> None:
    for name, groups in zip(names, clusters, strict=True):
        if groups.count < 2:
            raise UserError(
                f"`{name}` has one value in the model's sample, and a single cluster says nothing of uncertainty.",
                "Cluster by another column, or use `se: HC1`.",
            )


def _serial(se: StandardErrors, sample: Sample) -> Structure:
    assert se.time
    times = sample.values(se.time)
    if not times.is_date:
        times = numeric(Name(se.time), Scope(sample.values))
    groups = Groups.of(times.array)
    if groups.count < 3:
        raise UserError(f"`{se.time}` has only {counted(groups.count, 'period')}.", "Newey-West needs a long series.")
    numbers, unit = _number_periods(Values(groups.label(times.array), is_date=times.is_date), se.time)
    lags = int(4 * (groups.count / 100) ** (2 / 9)) if se.lags is None else se.lags
    if lags > numbers[-1]:
        raise UserError(f"{lags:,} lags are more than the {numbers[-1]:,} periods that the data span.", "Use fewer.")
    periods, name = numbers[groups.codes], "Newey–West"
    if se.by:  # each unit's series is set far enough from the next that no lag joins them
        periods = periods + Groups.of(sample.values(se.by[0]).array).codes * (numbers[-1] + lags + 2)
    elif groups.count < len(sample):
        name = "Driscoll–Kraay"
    text = f"{name} standard errors over {{0}}{' within {1}' * bool(se.by)}, with {counted(lags, 'lag')}{unit}."
    caution = [] if se.by else _too_wide(lags / (numbers[-1] + 1), "`lags`")
    return Structure(Serial(periods, lags), notes=(Note(kind="errors", text=text, names=(se.time, *se.by)), *caution))


def _number_periods(distinct: Values, name: str) -> tuple[Ints, str]:
    """Ascending times as whole periods from the first, and the period's length in words unless it is one."""
    times, unit = as_periods(distinct.array) if distinct.is_date else (distinct.array, "")
    gaps = np.diff(times)
    step = float(np.gcd.reduce(gaps.astype(np.int64)) if np.all(gaps == np.round(gaps)) else gaps.min())
    if np.abs(gaps / step - np.round(gaps / step)).max() > 0.2 or gaps.sum() / step > 2**40:
        raise UserError(
            f"The values of `{name}` are not on a regular grid of periods.", "Derive a whole-number period."
        )
    length = f" of {counted(step, unit)}" if unit else f" of {step:.4g}" * (step != 1)
    return np.append(0, np.cumsum(np.round(gaps / step))).astype(np.int64), length


def _spatial(se: StandardErrors, sample: Sample) -> Structure:
    assert se.lat and se.lon and se.cutoff_km

    def degrees(name: str, most: int) -> Floats:
        values = numeric(Name(name), Scope(sample.values)).array
        if (outside := np.abs(values) > most).any():
            rows = sample.frame.rows_text(sample.frame_rows(outside))
            raise UserError(
                f"`{name}` is beyond ±{most} in {rows}.",
                "Give degrees, and check that `lat` and `lon` are not swapped.",
            )
        return values

    dependence = Spatial(degrees(se.lat, 90), degrees(se.lon, 360), se.cutoff_km, se.kernel == "uniform")
    kernel = "uniform" if dependence.uniform else "Bartlett"
    text = f"Conley standard errors, with a {kernel} kernel out to {se.cutoff_km:,g} km."
    caution = _too_wide(dependence.mean_weight(), "`cutoff_km`")
    return Structure(dependence, notes=(Note(kind="errors", text=text), *caution))


def _too_wide(mean_weight: float, key: str) -> list[Note]:
    """Scores sum to zero, so a kernel that covers most pairs of rows cancels the variance that it should measure."""
    if mean_weight > 0.7:
        raise UserError(
            f"{key} spans most of the data, so the standard errors would collapse towards zero.", "Lower it."
        )
    text = "The kernel spans much of the data, so these errors tend to be too small."
    return [Note(kind="caution", text=text)] * bool(mean_weight > 0.15)


def _survey(se: StandardErrors, sample: Sample) -> Structure:
    """The design is that of the whole file: rows that filters or missing values removed are a subpopulation's rest."""
    frame = sample.frame
    whole = [(frame.unfiltered or frame.columns)[name].take() for name in (se.strata, *se.by) if name]
    total = frame.n_rows + frame.n_filtered
    known = ~np.any([values.missing for values in whole], axis=0) if whole else np.ones(total, bool)
    labels = whole[0].array[known] if se.strata else np.zeros(known.sum())
    strata = Groups.of(labels)
    psus = crossed(strata, Groups.of(whole[-1].array[known])) if se.by else None
    sizes = np.bincount(psus.label(strata.codes)) if psus else strata.sizes()
    if sample.counts is not None and not se.by:
        raise UserError("Rows that stand for several observations are not PSUs.", "Name the PSUs with `by`.")
    own = np.searchsorted(strata.label(labels), sample.values(se.strata).array if se.strata else np.zeros(len(sample)))
    own_strata = Groups.of(own)
    units = crossed(own_strata, Groups.of(sample.values(se.by[0]).array if se.by else np.arange(len(sample))))
    if (df := units.count - own_strata.count) < 1:  # as R's degf, of those with a row in the sample
        cause = "Every stratum has a single PSU in the model's sample, so nothing measures the variance."
        raise UserError(cause, "Merge strata in pairs.")
    parts = [counted(units.count, "PSU") + " of {0}"] if se.by else []
    parts += [f"{counted(own_strata.count, 'stratum', 'strata')} of {{{len(se.by)}}}"] if se.strata else []
    text = f"Design-based (linearised) standard errors{', from ' * bool(parts)}{' in '.join(parts)}."
    notes = [Note(kind="errors", text=text, names=(*se.by, *filter(None, [se.strata])))]
    if lonely := int(np.sum(sizes[own_strata.label(own)] == 1)):
        text = (
            f"In {counted(lonely, 'stratum', 'strata')} with a single PSU, that PSU is compared with the overall mean."
        )
        notes.append(Note(kind="caution", text=text))
    measures = {"clusters": float(units.count)} if se.by else {}
    measures["strata"] = own_strata.count
    return Structure(Stratified(units, own, sizes), notes=tuple(notes), design_df=df, measures=measures)


_DESCRIBERS: dict[str, Callable[[StandardErrors, Sample], Structure]] = {
    "hac": _serial,
    "conley": _spatial,
    "survey": _survey,
}
