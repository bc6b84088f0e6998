"""Projection and backprojection on a GPU. Only `choice` and `memory` import without PyTorch."""
