"""A choice among things that people know by other names than the library does."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import streamlit as st

from core.headings import headings

Choice = TypeVar("Choice", bound=str)


def keeping(key: str, kept: bool = True) -> dict[str, Any]:
    """The options of an input that, if `kept`, outlasts a reload and a visit to another page."""
    return {"key": key, "bind": "query-params", "persist_state": "session"} if kept else {"key": key}


def choice_input(label: str, names: Mapping[Choice, str], *, key: str, **looks: Any) -> Choice:
    """The address remembers it under `key`. A link may give either name."""
    if linked := _linked(names, key):
        st.session_state[key] = linked[-1]
    return st.selectbox(
        label, list(names), format_func=names.__getitem__, key=key, bind="query-params", **looks
    )


def column_input(label: str, columns: Iterable[str], *, key: str, **looks: Any) -> str:
    return choice_input(label, headings(columns), key=key, **looks)


def optional_column_input(label: str, columns: Iterable[str], *, key: str, **looks: Any) -> str | None:
    return column_input(label, columns, key=key, index=None, **looks)


def columns_input(label: str, columns: Iterable[str], *, key: str) -> list[str]:
    names = headings(columns)
    if linked := _linked(names, key):
        st.session_state[key] = linked
    return st.multiselect(label, list(names), format_func=names.__getitem__, key=key, bind="query-params")


def _linked(names: Mapping[Choice, str], key: str) -> list[str]:
    """The choices in the address, if it has the library's names. Streamlit knows only those on the page."""
    given = st.query_params.get_all(key)
    return given if set(given) <= set(names) and not set(given) <= set(names.values()) else []
