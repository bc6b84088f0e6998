"""Pomescope."""
