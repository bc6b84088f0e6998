"""Keeps the dashboard's server from contacting anybody."""

from streamlit import net_util


def keep_streamlit_offline() -> None:
    """When another site's page knocks, Streamlit asks a web service for our address. No setting stops it."""
    for lookup in ("get_external_ip", "get_internal_ip"):
        setattr(net_util, lookup, lambda: None)
