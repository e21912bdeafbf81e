"""Lends the classes of lower packages the methods that higher packages implement.

A class declares such a method with its signature and docstring alone. The module that implements
it is imported at the first call, so `import needsim` loads neither Matplotlib nor pandas.
"""

import functools
import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

from needsim.curves import Curve
from needsim.diaries import Diaries
from needsim.experiments import Tuning
from needsim.fitting import Fit
from needsim.model import Model
from needsim.moods import MoodFit
from needsim.population import Population
from needsim.simulation import Result, Simulation
from needsim.town import Map

#: The function behind each method. It is given all of the method's arguments, by position.
LENT: dict[tuple[type, str], str] = {
    (Curve, "plot"): "needsim.display.plots.curves:plot_curve",
    (Curve, "_repr_html_"): "needsim.display.html.model:curve_html",
    (Model, "_trace_equations"): "needsim.tracing:trace_equations",
    (Model, "_fields_read"): "needsim.tracing:fields_read",
    (Model, "plot_curves"): "needsim.display.plots.curves:plot_curves",
    (Model, "_repr_html_"): "needsim.display.html.model:model_html",
    (Diaries, "plot"): "needsim.display.plots.diaries:plot_diaries",
    (MoodFit, "plot"): "needsim.display.plots.moods:plot_mood_fit",
    (Population, "_repr_html_"): "needsim.display.html.population:population_html",
    (Map, "_repr_html_"): "needsim.display.html.map:map_html",
    (Simulation, "_repr_html_"): "needsim.display.html.simulation:simulation_html",
    (Result, "diagnose"): "needsim.diagnosis:diagnose",
    (Result, "plot"): "needsim.display.plots.history:plot_history",
    (Result, "plot_actogram"): "needsim.display.plots.actions:plot_actogram",
    (Result, "plot_budget"): "needsim.display.plots.actions:plot_budget",
    (Result, "plot_map"): "needsim.display.plots.maps:plot_map",
    (Result, "plot_series"): "needsim.display.plots.series:plot_series",
    (Result, "plot_tempogram"): "needsim.display.plots.tempogram:plot_tempogram",
    (Result, "_repr_html_"): "needsim.display.html.runs:result_html",
    (Tuning, "_repr_html_"): "needsim.display.html.runs:tuning_html",
    (Fit, "plot"): "needsim.display.plots.fits:plot_fit",
    (Fit, "_repr_html_"): "needsim.display.html.runs:fit_html",
}


def lend_methods() -> None:
    """Gives each method in `LENT` its body."""
    for (owner, name), function in LENT.items():
        setattr(owner, name, _implemented(getattr(owner, name), function))


def _implemented(declared: Callable[..., object], function: str) -> Callable[..., object]:
    @functools.wraps(declared)
    def method(*args: Any, **kwargs: Any) -> object:
        declared(*args, **kwargs)  # For wrong arguments, Python's own error names the method.
        call = inspect.signature(declared).bind(*args, **kwargs)
        call.apply_defaults()
        return pkgutil.resolve_name(function)(*call.arguments.values())

    return method
