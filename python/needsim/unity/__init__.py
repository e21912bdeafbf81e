"""Curves and Total AI drive types drawn in Unity, and curves to paste back into it."""

from needsim.unity.clipboard import dump_curve
from needsim.unity.loading import load_curve, load_curves, load_drive_type

__all__ = ["dump_curve", "load_curve", "load_curves", "load_drive_type"]


def __dir__() -> list[str]:
    return __all__
