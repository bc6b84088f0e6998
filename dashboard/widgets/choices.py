"""A choice among things that people know by other names than the library does."""

from collections.abc import Mapping
from typing import TypeVar

import streamlit as st

Choice = TypeVar("Choice", bound=str)


def choice_input(label: str, names: Mapping[Choice, str], *, key: str) -> Choice:
    """The address remembers it under `key`."""
    return st.selectbox(label, list(names), format_func=names.__getitem__, key=key, bind="query-params")
