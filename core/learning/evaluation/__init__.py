"""How well networks score held-out fruit, beside what they must beat."""
