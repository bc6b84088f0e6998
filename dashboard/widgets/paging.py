"""Long lists, a page at a time."""

import streamlit as st


def page_input(count: int, *, per_page: int) -> slice:
    """Which of `count` items to show."""
    pages = -(-count // per_page)
    page = st.number_input(f"Page, of {pages}", 1, pages, width=160) if pages > 1 else 1
    return slice((page - 1) * per_page, page * per_page)
