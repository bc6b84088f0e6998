"""Projection and backprojection on a GPU. Only `loading`, `memory` and `vectors` import without PyTorch."""
