"""From a scanner's views to a volume, and from a volume back to views."""
