"""Points spread evenly over a disc, as a sunflower's seeds are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


def sunflower(
    rank: NDArray[Any], count: int | NDArray[Any], radius: float | NDArray[Any]
) -> NDArray[np.float64]:
    """The x and y of each `rank` among `count` points around the origin, from the centre out."""
    points = radius * np.sqrt((rank + 0.5) / count) * np.exp(1j * _GOLDEN_ANGLE * rank)
    return np.column_stack([points.real, points.imag])
