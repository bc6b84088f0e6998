"""Checks of `compare`, `risk` and `power`: against R, against a known truth, and against the clock."""
