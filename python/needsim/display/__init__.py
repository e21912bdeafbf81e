"""Plots, notebook displays and plain tables. Only `display.plots` loads Matplotlib."""
