"""Scoring new fruit with a trained network."""
