"""The core's arrays of where everybody went in one run."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from needsim.simulation.series import Binned

_Floats = NDArray[np.float64]


class Trips(NamedTuple):
    """Columns with a row for each world, origin, destination, goal and mode that any trip had.

    Attributes
    ----------
    origin
        The index in `Town.zones`, as is `destination`.
    goal
        The index in `model.action_names`, or -1 on the way home.
    mode
        The index of the travel action.
    counts
        The sum of the travellers' weights.
    measures
        (rows, the measures in `model.map`).
    """

    world: NDArray[np.int64]
    origin: NDArray[np.int32]
    destination: NDArray[np.int32]
    goal: NDArray[np.int16]
    mode: NDArray[np.int16]
    counts: _Floats
    measures: _Floats


@dataclass(frozen=True, eq=False)
class Outings:
    """One run's trips and visits.

    Attributes
    ----------
    visits
        "present", "entered" and "turned_away", each as (bins, worlds, venues), with the venues as
        `venue_ids` lists them. Empty without `bin_minutes`.
    """

    trips: Trips
    visits: dict[str, _Floats]

    @classmethod
    def from_core(cls, raw: Mapping[str, Any], binned: Binned | None) -> Outings:
        """Views of what the core's `run` gave with `town=True`."""
        trips = Trips(*(raw[f"trip_{name}"] for name in Trips._fields))
        if binned is None:
            return cls(trips, {})
        bins, worlds = binned.values.shape[:2]
        flat = {name: raw[f"visits_{name}"] for name in ("present", "entered", "turned_away")}
        shape = (bins, worlds, len(flat["present"]) // max(bins * worlds, 1))
        return cls(trips, {name: each.reshape(shape) for name, each in flat.items()})
