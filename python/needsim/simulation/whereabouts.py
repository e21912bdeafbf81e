"""The part of a Simulation that tells where its agents are in a town."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from needsim.base.spelling import normalize, shown, suggestion
from needsim.errors import UnknownNameError
from needsim.model import Model
from needsim.population import cells
from needsim.simulation.arguments import checked_name
from needsim.simulation.readings import Readings
from needsim.town import Map, residents
from needsim.town.listing import venue_ids, venue_listing
from needsim.town.town import world_places

if TYPE_CHECKING:
    import pandas as pd


class Whereabouts(Readings):
    """What a simulation can be asked about its town."""

    _last_venue_ids: tuple[Model, NDArray[np.object_]] | None = None

    @property
    def map(self) -> Map | None:
        """The Map that it was built with, if any."""
        return self._setup.whole_town.map

    @property
    def venues(self) -> pd.DataFrame:
        """A row for each venue, by id: its `place`, its `zone` and its table's other columns.

        A place that has no row in that table has one venue, whose id is the place's name.
        """
        return venue_listing(self._setup.whole_town, self.model)

    @property
    def venue(self) -> NDArray[np.object_]:
        """For each agent, the id of the venue that it is inside, or None."""
        return self._per_agent(self._venue_ids()[self._core.venues()])

    @property
    def goal(self) -> NDArray[np.object_]:
        """For each agent, the action to which it is on its way or has just come, or None.

        A trip home has no goal.
        """
        names = np.array([*self.model.action_names, None], dtype=object)
        return self._per_agent(names[self._core.goals()])

    def venue_in_mind(self, place: str) -> NDArray[np.object_]:
        """The venue of one place to which each agent would go next, such as its workplace.

        Parameters
        ----------
        place : str
            The name of a place with `scope="world"`.

        Returns
        -------
        numpy.ndarray
            The venues' ids, in the per-agent shape.

        Examples
        --------
        >>> import needsim as ns, pandas as pd
        >>> work = ns.Action("work", place="office", rates={"purpose": 0.1}, minutes=480)
        >>> office = ns.Place("office", scope="world")
        >>> model = ns.Model(needs=[ns.Need("purpose")], places=[office], actions=[work])
        >>> venues = pd.DataFrame({"place": "office"}, index=["mill", "bank"])
        >>> people = ns.Population(pd.DataFrame({"office": ["bank", "mill", "bank"]}))
        >>> ns.Simulation(model, people, venues=venues).venue_in_mind("office").tolist()
        ['bank', 'mill', 'bank']
        """
        name, known = normalize(checked_name(place)), world_places(self.model)
        if name not in known:
            raise UnknownNameError(
                f'the model has no place {place!r} with scope = "world"{suggestion(name, known)}'
            )
        return self._per_agent(self._venue_ids()[self._core.venues_in_mind(name)])

    def _venue_ids(self) -> NDArray[np.object_]:
        """With None last, for the core's -1."""
        model = self.model
        if self._last_venue_ids is None or self._last_venue_ids[0] is not model:
            ids = venue_ids(self._setup.whole_town, model).tolist()
            self._last_venue_ids = model, np.fromiter([*ids, None], dtype=object)
        return self._last_venue_ids[1]

    def _zone_for(self, home: Hashable, household: int) -> int:
        """The zone of a `home` argument, for the household with that index, which may be new."""
        if home is None:
            return 0
        town = self._setup.whole_town
        zone = residents.zone_of(home, town)
        if household < self._core.households and (own := self._core.homes()[household]) != zone:
            raise ValueError(
                f"home: that household lives in the zone {cells.id_at(town.zones, own)}, not "
                f"{shown(cells.plain(home))}; leave it out, or found a household with a new id"
            )
        return zone
