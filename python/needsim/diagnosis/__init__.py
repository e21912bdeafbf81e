"""Finds the common ways in which a model misbehaves, and says which field to change."""

from needsim.diagnosis.checks import diagnose
from needsim.diagnosis.finding import Finding

__all__ = ["Finding", "diagnose"]
