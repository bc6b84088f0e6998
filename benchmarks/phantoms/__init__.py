"""Pairs of scans with known truth, made without any code of the simulator or of the measurements."""
