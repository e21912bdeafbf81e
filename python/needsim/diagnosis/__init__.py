"""Finds the common ways in which a model misbehaves, and says which field to change."""

from needsim.diagnosis.checks import diagnose

__all__ = ["diagnose"]
