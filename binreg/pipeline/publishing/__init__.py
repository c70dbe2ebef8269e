"""Putting a finished report in the output folder, whole or not at all."""
