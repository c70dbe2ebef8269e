"""Estimators, covariances and inference. Arrays in, arrays out."""
