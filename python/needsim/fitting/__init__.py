"""Fitting a model to observed days.

`observed` reads the table, and an `objective` compares simulated days with it, through the
machinery of `needsim.experiments`. The `solver` searches, and `intervals` says how sure it can be.
Both take their slopes from `differences`.
"""

from needsim.fitting.fitter import fit
from needsim.fitting.result import Fit

__all__ = ["Fit", "fit"]
