"""YAML to validated, frozen specs. Imports nothing numerical."""
