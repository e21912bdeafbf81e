"""Running a model: the Simulation, and the Result of a run."""

from needsim.simulation.result import Result
from needsim.simulation.simulation import Simulation

__all__ = ["Result", "Simulation"]
