"""Zones and venues, where an agent is, and the names that read them. A zone is its index."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass
class Layout:
    """A scenario's tables. Without `zones` there is no map, and `venues` has each id's row."""

    zones: list = field(default_factory=list)
    measures: dict = field(default_factory=dict)
    venues: dict = field(default_factory=dict)

    def zone(self, label):
        return 0 if label is None else self.zones.index(label)

    def venues_of(self, place):
        own = [
            Venue(name, place, self.zone(row.get("zone")), row)
            for name, row in self.venues.items()
            if row["place"] == place
        ]
        return own or [Venue(place, place, 0, {})]


@dataclass(frozen=True)
class Venue:
    id: str | int
    place: str
    zone: int
    cells: dict = field(compare=False, repr=False)


class Trip(NamedTuple):
    """An end that is None is the home. `zones` has those of both ends."""

    origin: Venue | None
    destination: Venue | None
    zones: tuple
    goal: str | None = None


class Where(NamedTuple):
    """`venue` is None at home. `sums` has the standing value of each of the model's sums.

    `prospect` is a trip that is only thought of, which `trip.km` reads and nothing else.
    """

    in_mind: dict
    sums: dict
    venue: Venue | None = None
    is_inside: bool = False
    trip: Trip | None = None
    prospect: Trip | None = None

    @property
    def is_at_home(self):
        return not self.venue and not (self.trip and self.trip.destination)

    @property
    def inside(self):
        return self.venue if self.is_inside else None


def is_at(view, place):
    if place in view.model.venues:
        return view.where.is_inside and view.where.venue.place == place
    return view.where.is_at_home


def trip_to(view, destination, goal=None):
    ends = view.where.venue, destination
    return Trip(*ends, tuple(end.zone if end else view.home_zone for end in ends), goal)


def of_venue(view, venue, name):
    """A field of any venue, as that agent would read it with the venue in mind."""
    thinking = view.supposing(in_mind={**view.where.in_mind, venue.place: venue})
    return thinking.field(f"{venue.place}.{name}")


def read(view, path):
    """One of the model's `town_paths`."""
    model, where, (owner, name) = view.model, view.where, path.split(".")
    venue = where.in_mind.get(owner)
    if owner == "trip":
        trip = where.prospect or where.trip
        return model.distance(name, *trip.zones) if trip else 0.0
    if name in model.measures:
        return 0.0 if venue == where.venue else model.distance(name, *trip_to(view, venue).zones)
    if name == "pull":
        from_home = Trip(None, venue, (view.home_zone, venue.zone))
        return view.supposing(prospect=from_home).as_given(path)
    return float(venue.cells[name]) if name in venue.cells else view.as_given(path)
