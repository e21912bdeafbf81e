"""Fitting a model to observed days."""
