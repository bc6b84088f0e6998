"""Regression models on a ready design matrix. No formula is ever built from a column's name."""
