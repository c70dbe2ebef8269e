"""A spec and a Frame to Results: the fit and summarise stages."""
