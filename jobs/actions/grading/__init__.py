"""Grading new fruit with the study's models, or with a model file."""
