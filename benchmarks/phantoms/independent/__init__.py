"""Phantoms of stored apples, written without sight of the code that measures them."""
