"""Aligning the scans of one fruit, and noticing a scan that is of another."""
