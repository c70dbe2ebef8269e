"""Regressions with a yes/no outcome, from a YAML spec to a finished report."""

__version__ = "0.1.0"
