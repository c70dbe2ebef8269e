"""Guesses the part that a column plays in a study, from its name, its label and its values."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from binreg.arrays import Floats, Ints
from binreg.authoring.codes import has_thin_tail
from binreg.data.frame import Column, Values
from binreg.errors import counted, shorten

FEW_VALUES = 12

# Each pattern must match the whole of a name's words, which are in lower case and joined by spaces.
_UNITS = "case|resp|respondent|person|subj|subject|patient|participant|user|customer|student|passenger|record|row|obs"
_GROUPS = (
    "household|hh|family|school|classroom|hospital|clinic|site|cent(er|re)|village|district|county|state|country|"
    "tract|firm|company|herd|cluster|woman|item|ticker"
)
_NUMBER = "( ?(id|no|nr|num|number|code))"
NAMES = {
    "identifier": rf"(.* )?(id|uuid|guid)( \d+)?|id .*|({_UNITS}){_NUMBER}?|({_GROUPS}){_NUMBER}|[a-z]{{1,2}}id|"
    r"id(no|num|code|ind)|mrn|seqn|seqno|serial|nr|key|index|row ?names?|unnamed.*",
    "group": _GROUPS,
    "contact": r"(.* )?((tele)?phone|mobile|fax|ssn|zip|zipcode|postcode|postal code|fips)( (no|number|code|\d))?",
    "paradata": r"duration in seconds|progress|finished|distribution channel|location (latitude|longitude)",
    "imputation": r"imputation|imp|mi m",
    "weight": r"[hm]?v 005|fnl ?wgt|wt ?(mec|int|saf|sa|sb|dr|ss|fa|final).*|pw|pwgtp|wgtp|"
    r"(.* )?(survey|svy|sampl(e|ing)|final|"
    r"fin|person|per|hh|household|post|design|pop|p|d|an|psp|raked?|llcp|asec|analysis) ?(wt|wgt|wght|weight)s?( \d+)?",
    "perhaps weight": r"(.* )?(wt|wgt|wght|weight)s?( .*)?|w",
    "replicate weight": r"(.*rep.*|.*wt.*|.*wgt.*|.*weight.*|brr|jk.*) \d+",
    "psu": r"[hm]?v 021|.*psu|secu|var ?unit|(.* )?primary sampling unit.*",
    "strata": r"[hm]?v 022|(.* )?(v|var|sdmv|p)?stra(t|ta|tum)|sdmvstra|ststr|varstr",
    "frequency": r"freq|frequency|count|n|fweight",
    "trials": r"n|size|total|trials|n (total|trials)",
    "treatment": r"(.* )?(treat|treated|treatment|trt|arm|condition|assigned|assignment|intervention|exposed)( .*)?",
    "category": r"(.* )?(race|ethnic\w*|region|marital|religion|relig|occupation|industry|party|partyid|type|group|"
    r"year|fips)( .*)?",
    "choice": r"(.* )?(race|ethnic\w*|region|marital|religion|relig|occupation|industry|party|type|choice|mode|brand|"
    r"vote|species|category)( .*)?",
    "count": r"(n|no|num|number)( .+)|(.* )?(counts?|visits|cases|events|deaths|births|claims|incidents|accidents|"
    r"crashes|arrests|admissions|children|kids|citations|patents|goals|trips)( .*)?",
    "percentage": r"(.* )?(pct|perc|percent|percentage|share)( .*)?",
    "exposure": r"exposure( time)?|expo|(p|person|patient) ?(years?|yrs?|months|days|time)|py|(.* )?at risk|"
    r"follow ?up( (time|years|months|days))?|fu ?time",
    "perhaps exposure": r"(.* )?(pop|population|time|years|months|weeks|days|hours|duration|"
    r"service|area|holders)( .*)?",
}


def is_named(name: str, role: str) -> bool:
    """Whether a name's words, split at capitals, digits and signs, are those usual for a role in `NAMES`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name[:200])
    words = " ".join(re.findall(r"[^\W\d_]+|\d+", spaced.lower()))
    return bool(re.fullmatch(NAMES[role], words))


@dataclass(frozen=True)
class Tally:
    """A column's distinct values, ascending, and how many rows have each."""

    name: str
    label: str
    values: Values
    distinct: Floats
    counts: Ints

    @classmethod
    def of(cls, name: str, column: Column) -> Tally:
        values = column.take()
        return cls(name, column.label or "", values, *np.unique(values.array[~values.gaps], return_counts=True))

    @cached_property
    def texts(self) -> list[str]:
        return [self.values.text(value) for value in self.distinct]

    @property
    def is_number(self) -> bool:
        return not (self.values.coding or self.values.is_date) and len(self.distinct) > 0

    @cached_property
    def is_whole(self) -> bool:
        return self.is_number and bool(np.all(self.distinct == np.round(self.distinct)))

    @property
    def has_few_values(self) -> bool:
        return len(self.distinct) <= FEW_VALUES

    def is_named(self, role: str) -> bool:
        return is_named(self.name, role)

    def is_called(self, role: str) -> bool:
        """By its name or its label, since a survey's names are often mere numbers."""
        return self.is_named(role) or is_named(self.label, role)

    @property
    def is_identifier(self) -> bool:
        """With few values, `party_id` or `site_id` is a category."""
        is_unique = len(self.distinct) == len(self.values.array)
        if self.is_named("identifier") or self.is_named("contact"):
            return (self.is_whole or not self.is_number) and (is_unique or not self.has_few_values)
        if not (self.is_whole and is_unique) or self.has_few_values:
            return False
        is_serial = np.ptp(self.distinct) < 1.2 * len(self.distinct)
        has_fixed_width = self.distinct[0] >= 1e8 and self.distinct[-1] < 10 * self.distinct[0]
        return bool(is_serial or has_fixed_width or np.array_equal(self.distinct, self.values.array))

    @property
    def is_group(self) -> bool:
        """Many units, such as people or schools, that each have several rows."""
        has_name = self.is_named("identifier") or self.is_named("group")
        is_code = self.is_whole or bool(self.values.coding)
        return has_name and is_code and FEW_VALUES < len(self.distinct) <= 0.7 * self.counts.sum()

    @property
    def can_be_weight(self) -> bool:
        return self.is_number and self.distinct[0] >= 0 and bool(np.sum(self.distinct > 0) > 1)

    @property
    def is_weight(self) -> bool:
        """A plain `weight` is a sampling weight if it was scaled to a mean of one."""
        is_scaled = self.can_be_weight and not self.is_whole and abs(self._mean - 1) < 0.1
        return self.can_be_weight and (self.is_called("weight") or (self.is_called("perhaps weight") and is_scaled))

    @property
    def may_be_weight(self) -> bool:
        """The weights of people or cars vary by a third of their mean at most, and sampling weights by more."""
        if not (self.can_be_weight and self.is_called("perhaps weight")) or self.name in ("w", "W"):
            return False
        spread = np.sqrt(np.average((self.distinct - self._mean) ** 2, weights=self.counts))
        return bool(spread > 0.4 * self._mean)

    @property
    def _mean(self) -> float:
        return float(np.average(self.distinct, weights=self.counts))

    @property
    def skewness(self) -> float:
        deviations = self.distinct - self._mean
        variance, third = (np.average(deviations**power, weights=self.counts) for power in (2, 3))
        return float(third / variance**1.5)

    @property
    def holds_categories(self) -> bool:
        """Whole numbers that stand for groups or for the points of a short scale."""
        if not (self.is_whole and self.has_few_values) or self.distinct.tolist() == [0, 1]:
            return False
        if any(map(self.is_named, ("category", "treatment", "group", "identifier"))):
            return True
        is_scale = len(self.distinct) <= 7 and self.distinct[0] in (0, 1) and np.all(np.diff(self.distinct) == 1)
        return bool(is_scale) and not has_thin_tail(self.distinct, self.counts)

    def description(self) -> str:
        """What the column holds, for a comment in the draft."""
        if len(self.distinct) < 2:
            return "one value" if len(self.distinct) else "empty"
        if self.is_identifier:
            text = counted(len(self.distinct), "different value")
        elif self.values.coding:
            text = counted(len(self.distinct), "level")
            if self.has_few_values:
                text += f": {shorten(', '.join(self.texts))}"
        elif self.values.is_date:
            text = f"dates from {self.values.text(self.distinct[0])} to {self.values.text(self.distinct[-1])}"
        else:  # without separators, as the file has them: 1970 may be a year
            low, high = (f"{end:.0f}" if abs(end) >= 1e4 else f"{end:.4g}" for end in self.distinct[[0, -1]])
            text = f"numbers from {low} to {high}"
        gaps = len(self.values.array) - self.counts.sum()
        return f"{text}; {gaps:,} missing" if gaps else text
