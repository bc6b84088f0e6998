"""How often Python searches for garbage."""

import gc

COLLECT_AFTER_OBJECTS = 200_000
"""A large study's plan is that many small objects. Python's default spends a quarter of the time on them."""
PROMOTIONS_TO_A_FULL_SEARCH = 25
"""A full one takes half a second in a large study, and alone frees what has outlived two others."""


def collect_garbage_seldom() -> None:
    """For our own programs. The library leaves a script's setting alone."""
    # Survivors move on at once. Ten searches' worth of them would hold a page up for a second.
    gc.set_threshold(COLLECT_AFTER_OBJECTS, 0, PROMOTIONS_TO_A_FULL_SEARCH)
