"""The exported tables, which the pages also draw from. They hold current results only."""
