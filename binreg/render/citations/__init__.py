"""Citations and the list of references: from a bibliography file, through a CSL style, to styled text."""
