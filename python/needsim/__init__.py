"""Simulate, sweep and tune agents that are driven by needs.

Start from `example("household")` or a `Model` of your own, and run it in a `Simulation`.
"""

from needsim import curves, examples, lending, testing, unity
from needsim._core import Agent, AgentBatch, GameClock, GameSpeed
from needsim.base.version import __version__, build_info
from needsim.diaries import Diaries
from needsim.equation import DriveTypeEquation, ExpressionEquation, Mapping, OutputChange
from needsim.errors import ModelError, ModelWarning, SimulationError
from needsim.examples import example
from needsim.experiments import Tuning, contrast, log, sensitivity, sweep, sweep_points, tune
from needsim.exploring import explore
from needsim.fitting import Fit, fit
from needsim.model import (
    Action,
    AgentType,
    Attribute,
    Decider,
    DriveType,
    Event,
    Life,
    Model,
    Need,
    Place,
    Stock,
    TimeOfDay,
)
from needsim.moods import MoodFit, fit_mood, follow
from needsim.plotting import plot_sensitivity, plot_sweep
from needsim.population import Population
from needsim.simulation import Result, Simulation
from needsim.simulation.finding import Finding
from needsim.simulation.mood import weighted_mood
from needsim.simulation.notice import Notice
from needsim.town import Map, Venues

__all__ = [
    "Action",
    "Agent",
    "AgentBatch",
    "AgentType",
    "Attribute",
    "Decider",
    "Diaries",
    "DriveType",
    "DriveTypeEquation",
    "Event",
    "ExpressionEquation",
    "Finding",
    "Fit",
    "GameClock",
    "GameSpeed",
    "Life",
    "Map",
    "Mapping",
    "Model",
    "ModelError",
    "ModelWarning",
    "MoodFit",
    "Need",
    "Notice",
    "OutputChange",
    "Place",
    "Population",
    "Result",
    "Simulation",
    "SimulationError",
    "Stock",
    "TimeOfDay",
    "Tuning",
    "Venues",
    "__version__",
    "build_info",
    "contrast",
    "curves",
    "example",
    "examples",
    "explore",
    "fit",
    "fit_mood",
    "follow",
    "log",
    "plot_sensitivity",
    "plot_sweep",
    "sensitivity",
    "sweep",
    "sweep_points",
    "testing",
    "tune",
    "unity",
    "weighted_mood",
]

lending.lend_methods()


def __dir__() -> list[str]:
    return __all__
