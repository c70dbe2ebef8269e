"""A formula and a sample to a Design: the recipe for the model matrix of any rows."""
