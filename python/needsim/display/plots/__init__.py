"""Matplotlib plots of runs and curves. They follow the style in force, light or dark."""
