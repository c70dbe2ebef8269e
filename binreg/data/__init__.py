"""Files to a typed, labelled Frame, and the evaluation of expressions on it."""
