"""Points along curves, for plots and for notebook displays."""

import numpy as np
from numpy.typing import NDArray

from needsim.model.curves import Curve, Keyframes, Points

_Floats = NDArray[np.float64]
_SAMPLES = 401


def knots(curve: object) -> _Floats:
    """The (x, y) of the points or keys that define a curve, as (n, 2). Most curves have none."""
    if isinstance(curve, Points):
        return np.array(curve.points, dtype=float)
    keys = curve.keys if isinstance(curve, Keyframes) else ()
    return np.array([(key["time"], key["value"]) for key in keys], dtype=float).reshape(-1, 2)


def domain(curve: object) -> _Floats:
    """Where to sample a curve: 0..1 and all its knots, or only their range if 0..1 is far off."""
    at = knots(curve)[:, 0]
    low, high = at.min(initial=0), at.max(initial=1)
    if len(at) > 1 and np.ptp(at) > 1 and np.ptp(at) < (high - low) / 2:
        low, high = at.min(), at.max()
    return np.union1d(np.linspace(low, high, _SAMPLES), at)


def sample(curve: Curve) -> tuple[_Floats, _Floats]:
    """The x and y of a curve that stands alone. Raises ModelError if it reads a model's names."""
    x = domain(curve)
    return x, finite(curve(x))


def finite(y: _Floats) -> _Floats:
    """`y` with NaN, which leaves a gap in a line, wherever it is infinite."""
    return np.where(np.isfinite(y), y, np.nan)
