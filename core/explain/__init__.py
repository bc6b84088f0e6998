"""Heatmaps that show which changes in a fruit made a network call it disordered."""
