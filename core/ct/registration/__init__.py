"""Aligning the scans of one fruit, and noticing a scan that is of another."""

from core.ct.registration.series import register

__all__ = ["register"]
