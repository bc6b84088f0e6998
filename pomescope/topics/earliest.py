"""When two groups first differ, in words."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pomescope.topics.topic import Exhibit, Listing


@dataclass(frozen=True)
class EarliestDifference:
    sentence: str
    found: bool
    occasions: Listing
    exhibit: Exhibit | None
    """None where no occasion has enough fruit."""
    omissions: tuple[str, ...]


def earliest_in_words(occasions: pd.DataFrame, pair: tuple[str, str], parts: Sequence[str]) -> str:
    """A sentence for each part."""
    if len(parts) < 2 or occasions.empty:
        return _sentence(occasions, *pair)
    return " ".join(f"{part}: {_sentence(occasions[occasions.part == part], *pair)}" for part in parts)


def _sentence(occasions: pd.DataFrame, group: str, other: str) -> str:
    if occasions.empty:
        return f"This needs at least about four “{group}” and four “{other}” fruit on one occasion."
    both = f"The “{group}” and the “{other}” fruit"
    if not occasions.differs.any():
        return f"{both} do not clearly differ on any occasion, of {len(occasions)} tested."
    first = occasions[occasions.differs].iloc[0]
    shelf = f" and {first.shelf_days} days of shelf life" if first.shelf_days else ""
    return (
        f"{both} first differ on {first.first_date}, after {first.storage_weeks} weeks of storage{shelf} "
        f"({first.n_group} and {first.n_other} fruit, corrected p = {first.p_corrected:.2g})."
    )


def worded_differences(occasions: pd.DataFrame, pair: tuple[str, str]) -> pd.DataFrame:
    headings = {
        "part": "Among",
        "storage_weeks": "Weeks in storage",
        "shelf_days": "Days of shelf life",
        "first_date": "From",
        "n_group": f"Fruit, {pair[0]}",
        "n_other": f"Fruit, {pair[1]}",
        "n_flagged": "Of those, flagged",
        "mean_group": f"Mean, {pair[0]}",
        "mean_other": f"Mean, {pair[1]}",
        "p_value": "p",
        "p_corrected": "Corrected p",
        "differs": "Differs",
    }
    worded = occasions.assign(differs=occasions.differs.map({True: "yes", False: "no"}))
    return worded.drop(columns=["part"] if set(worded.part) == {"all"} else []).rename(columns=headings)
