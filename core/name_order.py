"""Names in the order in which people number them."""

import re


def natural_order(name: str) -> tuple[str, str]:
    """A sort key under which 2 comes before 10, whatever the case of the letters."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name.casefold()), name
