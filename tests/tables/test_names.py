"""Whatever the registries list has a name in the catalogue."""

from typing import get_args

from binreg.catalogue import entries_of
from binreg.results import MEASURES
from binreg.spec.estimators import ESTIMATORS
from binreg.spec.families import FAMILIES
from binreg.spec.models import Penalty


def test_each_family_estimator_and_penalty_has_its_name():
    penalties = get_args(Penalty.model_fields["type"].annotation)
    kinds = {"family": FAMILIES, "estimator": ESTIMATORS, "penalty": penalties}
    expected = {f"{kind}_{name}" for kind, names in kinds.items() for name in names}
    assert entries_of("en", "model_names").keys() == expected | {"refitted"}


def test_each_measure_has_its_label():
    assert list(entries_of("en", "measures")) == [f"of_{term}" for term in MEASURES]
