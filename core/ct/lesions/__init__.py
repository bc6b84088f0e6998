"""What is done with a scan's map of labels: its patches, where they lie, and people's corrections."""
