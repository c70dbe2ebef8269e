"""The cores that this process may use, which a scheduler can set below the machine's."""

import os


def available_cores() -> int:
    """Those that this process may run on, which a scheduler may have limited."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
