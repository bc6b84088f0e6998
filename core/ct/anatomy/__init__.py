"""The fruit in a scan: its outline, its regions, their measurements, and what has changed."""
