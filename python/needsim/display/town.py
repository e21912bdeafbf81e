"""Where a run's venues lie and how busy they were, and the flows between its zones."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from needsim.base.sunflower import sunflower
from needsim.population import cells
from needsim.town import matrices

if TYPE_CHECKING:
    import pandas as pd

    from needsim.simulation import Result

_Floats = NDArray[np.float64]

#: Venues are spread over this part of the way from their zone's point to the nearest other.
_REACH = 0.42


class Traffic(NamedTuple):
    """What a map shows. Counts are for a day, and are means over worlds.

    Attributes
    ----------
    sites
        `place`, `x`, `y` and `count`, for each venue or, unless `is_by_venue`, for each place in
        each zone that has it.
    flows
        `origin`, `destination` (indices of zones) and `count`, the largest first.
    is_by_venue
        Whether `sites` counts admissions, and not trips.
    """

    sites: pd.DataFrame
    flows: pd.DataFrame
    is_by_venue: bool


def traffic(result: Result, places: Sequence[str], worlds: slice) -> Traffic:
    """That of the venues of those places. Raises ValueError if there is nowhere to draw one."""
    outings, every = result._outings("visits or trips"), _venues(result)
    if result.steps == 0:
        raise ValueError("no step ended in this run, so nobody went anywhere; run for longer")
    numbers = range(result._setup.worlds or 1)[worlds]
    days = (result.span[1] - result.span[0]) / 24 * len(numbers)
    trips = _trips_to_places(result)
    trips = trips[trips["world"].isin(numbers) & trips["place"].isin(places)]
    if outings.visits:
        sites = every.assign(count=outings.visits["entered"][:, worlds].sum(axis=(0, 1)))
    elif any(action.travel for action in result.model.actions):
        sites = every.groupby(["zone", "place"])[["x", "y"]].mean()
        arrivals = trips.groupby(["destination", "place"])["count"].sum()
        sites = sites.assign(count=arrivals.reindex(sites.index, fill_value=0)).reset_index()
    else:
        raise ValueError(
            "this model has no travel action and this run kept no visits, so nothing was counted; "
            "give it `bin_minutes`, as in run(days=7, bin_minutes=1440)"
        )
    if result.map is not None and (points := result.map.points) is not None:
        sites = _spread(sites, points.to_numpy())
    else:
        _require_points(every[every["place"].isin(places)])
        trips = trips[:0]
    between = trips[trips["origin"] != trips["destination"]]
    flows = between.groupby(["origin", "destination"])["count"].sum()
    flows = flows[flows > 0].sort_values(ascending=False, kind="stable") / days
    sites = sites.assign(count=sites["count"] / days)[sites["place"].isin(places)]
    return Traffic(sites, flows.reset_index(), bool(outings.visits))


def _venues(result: Result) -> pd.DataFrame:
    """By id: `place`, `zone` as an index, and `x` and `y`, which may be NaN."""
    import pandas as pd

    listing, zones = result.venues, result._setup.whole_town.venue_zones
    given = listing.reindex(columns=["x", "y"]).items()
    own = pd.DataFrame({axis: pd.to_numeric(each, errors="coerce") for axis, each in given})
    return own.astype(float).assign(
        place=listing["place"].astype(str), zone=np.pad(zones, (0, len(listing) - len(zones)))
    )


def _trips_to_places(result: Result) -> pd.DataFrame:
    """With the `place` of each row's goal. It is None for a trip home."""
    import pandas as pd

    trips = result._outings("trips").trips
    places = np.array([*(action.place for action in result.model.actions), None], dtype=object)
    ends = {"world": trips.world, "origin": trips.origin, "destination": trips.destination}
    return pd.DataFrame(ends | {"place": places[trips.goal], "count": trips.counts})


def _require_points(venues: pd.DataFrame) -> None:
    lacks = venues[["x", "y"]].isna().any(axis=1).to_numpy()
    fix = "give the map points, as in Map(km=matrix, points=zones) or Map.from_points(zones)"
    if lacks.all():
        raise ValueError(
            f"there are no points at which to draw; {fix}, or give the venues the columns x and y"
        )
    if lacks.any():
        raise ValueError(
            f"the venue {cells.id_at(venues.index, int(lacks.argmax()))} has no point at which to "
            f"draw it; give it an x and a y, or {fix}"
        )


def _spread(sites: pd.DataFrame, points: _Floats) -> pd.DataFrame:
    """Puts those that have no point of their own around their zone's, as a sunflower its seeds."""
    lacks = sites[["x", "y"]].isna().any(axis=1).to_numpy()
    zones = sites["zone"][lacks]
    by_zone = zones.groupby(zones.to_numpy())
    rank, count = by_zone.cumcount().to_numpy(), by_zone.transform("size").to_numpy()
    at = sites[["x", "y"]].to_numpy(copy=True)
    at[lacks] = points[zones] + sunflower(rank, count, reaches(points)[zones])
    return sites.assign(x=at[:, 0], y=at[:, 1])


def reaches(points: _Floats) -> _Floats:
    """For each of (zones, 2) points, the radius within which its venues are spread."""
    distinct, zones = np.unique(points, axis=0, return_inverse=True)
    nearest = 2 * matrices.from_points(distinct).diagonal() if len(distinct) > 1 else np.ones(1)
    return np.asarray(_REACH * nearest[zones.ravel()])
