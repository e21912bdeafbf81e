"""The displays of a notebook. They take the page's own text colour, so any theme suits them."""

from needsim.display.html.model import curve_html, model_html
from needsim.display.html.runs import result_html, tuning_html
from needsim.display.html.simulation import simulation_html

__all__ = ["curve_html", "model_html", "result_html", "simulation_html", "tuning_html"]
