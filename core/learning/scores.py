"""Where a network's continuous output begins to mean brown."""

from core.trial import HEALTHY

BROWN_OUTPUT = HEALTHY + 0.5
"""The output from which rounding calls a fruit brown."""
