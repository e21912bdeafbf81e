"""The Town: a map and venues as one model reads them, with their labels."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.model import Model
from needsim.town.labels import as_text
from needsim.town.map import Map
from needsim.town.venues import Venues

if TYPE_CHECKING:
    import pandas as pd


def world_places(model: Model) -> list[str]:
    """The names of the places that have venues."""
    return [place.name for place in model.places if place.scope == "world"]


def has_town(model: Model) -> bool:
    """Whether its agents can go anywhere, so that its results have visits and trips."""
    return bool(world_places(model)) or any(action.travel for action in model.actions)


def _none() -> NDArray[np.int32]:
    return np.empty(0, dtype=np.int32)


@dataclass(frozen=True, eq=False, repr=False)
class Town:
    """What `read_town` gives. All but the first two fields are as in needsim/town.hpp.

    Attributes
    ----------
    map
        None for one zone.
    table
        None for one venue of each place.
    """

    map: Map | None = None
    table: Venues | None = None
    places: tuple[str, ...] = ()
    venue_places: NDArray[np.int32] = field(default_factory=_none)
    venue_zones: NDArray[np.int32] = field(default_factory=_none)
    parameters: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    first_venues: Mapping[str, NDArray[np.int32]] = field(default_factory=dict)

    @property
    def venues(self) -> pd.DataFrame | None:
        """A copy of the table of venues, as it was given."""
        return None if self.table is None else self.table.frame

    @property
    def zones(self) -> pd.Index[Any]:
        """The zones' labels. Without a map the one zone is 0."""
        import pandas as pd

        return pd.RangeIndex(1) if self.map is None else self.map.zones

    @property
    def ids(self) -> pd.Index[Any]:
        """The ids of the table's venues."""
        import pandas as pd

        return pd.Index([], dtype=object) if self.table is None else self.table._frame.index.view()

    @cached_property
    def core(self) -> _core.Town:
        """The core's copy, which all of this town's simulations share."""
        return _core.Town(
            [] if self.map is None else as_text(self.zones),
            {} if self.map is None else self.map._matrices,
            list(self.places),
            as_text(self.ids),
            self.venue_places,
            self.venue_zones,
            dict(self.parameters),
            dict(self.first_venues),
        )

    @cached_property
    def fingerprint(self) -> str:
        """A hex digest of all that results depend on, which is the same in every process."""
        digest = hashlib.sha256()

        def describe(array: NDArray[Any]) -> tuple[int, ...]:
            digest.update(np.ascontiguousarray(array).data)
            return array.shape

        content = [
            as_text(self.zones),
            {} if self.map is None else self.map._matrices,
            as_text(self.ids),
            *(self.places, self.venue_places, self.venue_zones, self.parameters, self.first_venues),
        ]
        digest.update(json.dumps(content, default=describe, sort_keys=True).encode())
        return digest.hexdigest()

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def __repr__(self) -> str:
        return f"<Town: {self.map!r}, {self.table!r}>"
