"""From specs to published reports: `planning` the steps, `running` them, their `state`, `history` and `publishing`."""
