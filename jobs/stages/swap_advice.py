"""What to tell a person whose scan looks like another apple's."""

import shlex

from db.scans import Scan
from db.snapshot import Snapshot


def swap_advice(snapshot: Snapshot, scan: Scan, likely: str) -> str:
    """Moving only one of two swapped scans would leave one apple with both, and the other with none."""
    words = ["pomescope", "scans", "move", scan.apple_id, str(scan.scan_date), "--to", likely]
    if any(other.scan_date == scan.scan_date for other in snapshot.series.get(likely, ())):
        command = shlex.join([*words, "--swap"])
        return (
            f"It looks like apple {likely}, so labels may have been swapped. To swap both, use `{command}`."
        )
    return (
        f"It looks like apple {likely}, which has no scan of that day. To move it, use `{shlex.join(words)}`."
    )
