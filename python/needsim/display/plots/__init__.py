"""Matplotlib plots of runs and curves. They follow the style in force, light or dark."""

from needsim.display.plots.actions import plot_actogram, plot_budget
from needsim.display.plots.curves import plot_curve, plot_curves
from needsim.display.plots.history import plot_history
from needsim.display.plots.series import plot_series
from needsim.display.plots.tempogram import plot_tempogram

__all__ = [
    "plot_actogram",
    "plot_budget",
    "plot_curve",
    "plot_curves",
    "plot_history",
    "plot_series",
    "plot_tempogram",
]
