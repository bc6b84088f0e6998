"""Figures and worded tables, by topic. A page, the report and a script all get them from here."""
