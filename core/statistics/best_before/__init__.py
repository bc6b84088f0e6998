"""The chance that a fruit is disordered by each day of shelf life, from its scan at removal."""
