"""Tables as people keep them, in CSV and workbooks."""
