"""Experiments on a model: sweeps, tuning and sensitivity analysis.

A call becomes an `Experiment` and some `Points`. `evaluation` cuts those into `batches`, in which
points are the worlds of one simulation, and `executors` runs them.
"""

from needsim.experiments.sobol import sensitivity
from needsim.experiments.sweeps import sweep, sweep_points
from needsim.experiments.tuning import Tuning, tune

__all__ = ["Tuning", "sensitivity", "sweep", "sweep_points", "tune"]
