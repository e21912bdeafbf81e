"""A made-up town of any size, to run `example("town")` in."""

from __future__ import annotations

from typing import TYPE_CHECKING, TypedDict

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.scalars import whole
from needsim.base.sunflower import sunflower
from needsim.population import Population
from needsim.town import Map

if TYPE_CHECKING:
    import pandas as pd

#: The shares of households with one to five people.
_HOUSEHOLD_SHARES = (0.29, 0.35, 0.16, 0.13, 0.07)


class TownTables(TypedDict):
    """The keywords that put a simulation or an experiment in a town."""

    agents: Population
    map: Map
    venues: pd.DataFrame


def made_up_town(
    people: int = 2000, *, venues: int | None = None, zones: int | None = None, seed: int = 0
) -> TownTables:
    """A round town for `example("town")`, with most of its offices and pubs near the centre.

    Parameters
    ----------
    people : int
        They live in households of one to five.
    venues : int, optional
        How many offices, shops and pubs there are in all, and at least 3. By default there is one
        for every 20 people.
    zones : int, optional
        At least 2. By default, half the square root of `people`.
    seed : int
        The same seed gives the same town, with one version of NumPy.

    Returns
    -------
    dict
        `agents`, `map` and `venues`, to pass on with ``**``. The population's columns are
        `household` and `zone`.

    Examples
    --------
    >>> import needsim as ns
    >>> town = ns.examples.made_up_town(400)
    >>> town["map"]
    <Map: 10 zones, km>
    >>> sim = ns.Simulation(ns.example("town"), **town)
    """
    people = whole(people, "people", 1)
    venues = max(people // 20, 3) if venues is None else whole(venues, "venues", 3)
    zones = max(round(people**0.5 / 2), 2) if zones is None else whole(zones, "zones", 2)
    rng = np.random.default_rng(whole(seed, "seed", 0))
    radius_km = 0.4 * people**0.25
    centres = _centres(zones, radius_km)
    return {
        "agents": _residents(people, zones, rng),
        "map": Map.from_points(centres),
        "venues": _venues(venues, people, centres, radius_km, rng),
    }


def _centres(zones: int, radius_km: float) -> pd.DataFrame:
    """Zones of equal area, laid out from the centre as a sunflower's seeds are."""
    import pandas as pd

    points = sunflower(np.arange(zones), zones, radius_km)
    return pd.DataFrame(points, columns=["x", "y"]).rename_axis("zone")


def _zones_for(count: int, zones: int, pull: float, rng: np.random.Generator) -> NDArray[np.int64]:
    """Draws zones, of which the centre is `exp(pull)` times as likely as the edge."""
    weights = np.exp(-pull * np.sqrt(np.arange(zones) / zones))
    return np.sort(rng.choice(zones, count, p=weights / weights.sum()))


def _residents(people: int, zones: int, rng: np.random.Generator) -> Population:
    import pandas as pd

    sizes = 1 + rng.choice(len(_HOUSEHOLD_SHARES), people, p=_HOUSEHOLD_SHARES)
    households = np.repeat(np.arange(people), sizes)[:people]
    homes = _zones_for(households[-1] + 1, zones, 1, rng)
    frame = pd.DataFrame({"household": households, "zone": homes[households]})
    return Population(frame, household="household", home="zone")


def _venues(
    count: int, people: int, centres: pd.DataFrame, radius_km: float, rng: np.random.Generator
) -> pd.DataFrame:
    import pandas as pd

    def table(place: str, rows: int, pull: float, **columns: object) -> pd.DataFrame:
        zone = _zones_for(rows, len(centres), pull, rng)
        ids = pd.Index([f"{place}_{row + 1}" for row in range(rows)], name="venue")
        return pd.DataFrame({"place": place, "zone": zone, **columns}, ids)

    def sizes(rows: int, total: float) -> NDArray[np.float64]:
        """Whole numbers, many small and a few large, that add up to about `total`."""
        shares = rng.lognormal(0, 0.6, rows)
        return np.ceil(total * shares / float(shares.sum()))

    shops = pubs = max(count // 8, 1)
    offices = count - shops - pubs
    jobs, area = sizes(offices, 0.6 * people), 40 + sizes(shops, 1.5 * people)
    essential = (rng.random(offices) < 0.3).astype(float)
    frame = pd.concat(
        [
            table("office", offices, 4, jobs=jobs, essential=essential),
            table("shop", shops, 1, area=area, closes=rng.choice([21, 23], shops)),
            table(
                "pub", pubs, 3, tables=2 + sizes(pubs, people / 12), price=rng.integers(8, 17, pubs)
            ),
        ]
    )
    scatter = rng.uniform(-0.6, 0.6, (count, 2)) * radius_km / np.sqrt(len(centres))
    frame[["x", "y"]] = (centres.to_numpy()[frame["zone"]] + scatter).round(3)
    return frame
