"""Volumes in files. `reader` reads those that were reconstructed elsewhere."""
