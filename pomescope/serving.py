"""Serving the dashboard."""

import os
import sys
from pathlib import Path

from pomescope.shadowing import HOME

STUDY_VARIABLE = "POMESCOPE_STUDY"
DEFAULT_PORT = 8501


def serve_dashboard(folder: Path, port: int) -> None:
    """Takes over this process until it is stopped. Without a study, the first page offers to make one."""
    from streamlit.web import cli

    from db.study import is_study, open_study
    from jobs.queue.service import serve_in_background

    keep_streamlit_offline()
    if is_study(folder.expanduser()):
        serve_in_background(open_study(folder))
    os.environ[STUDY_VARIABLE] = str(folder.expanduser().resolve())
    cli.main(["run", str(HOME / "dashboard" / "app.py"), "--server.port", str(port)], prog_name="streamlit")


def keep_streamlit_offline() -> None:
    """When another site's page knocks, Streamlit asks a web service for our address. No setting stops it."""
    from streamlit import net_util

    for lookup in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, lookup, lambda: None)


if __name__ == "__main__":
    serve_dashboard(Path(sys.argv[1]), int(sys.argv[2]))
