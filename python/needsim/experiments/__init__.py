"""Experiments on a model: sweeps, tuning and sensitivity analysis."""
