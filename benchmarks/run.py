"""Measure binreg beside its peers, check that the answers agree, and print ratios and peak memory.

python benchmarks/run.py [GROUP ...]
"""

from __future__ import annotations

import sys

import builds
import fits
from harness import Row

GROUPS = {
    "fits": fits.large_fits,
    "effects": fits.effects,
    "absorb": fits.absorbed_fit,
    "resampling": fits.resampling,
    "lasso": fits.lasso,
    "conley": fits.conley,
    "mortgage": builds.mortgage,
    "million": builds.million_rows,
    "many": builds.many_models,
    "scale": builds.beyond_memory,
    "idle": builds.idle,
}


def main(names: list[str]) -> int:
    if unknown := set(names) - set(GROUPS):
        sys.exit(f"No group {', '.join(unknown)}. The groups are {', '.join(GROUPS)}.")
    print(Row.HEADER)
    missed = False
    for name in names or GROUPS:
        for row in GROUPS[name]():
            print(row, flush=True)
            missed |= "MISSED" in str(row)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
