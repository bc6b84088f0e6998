"""Bringing files into a study: all or nothing, and changing nothing when repeated."""
