"""Jobs that a person asks for once, such as an import. They are never planned."""
