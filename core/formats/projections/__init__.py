"""Scanners' folders of views. `reader` lists the scanners."""
