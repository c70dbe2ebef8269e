"""The syntax of expressions, formulas and hypotheses. Parses text and never runs it."""
