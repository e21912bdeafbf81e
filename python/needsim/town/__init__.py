"""A town from tables: its map, its venues, and where people live and work in it."""

from needsim.town.map import Map
from needsim.town.reading import read_town
from needsim.town.town import Town, has_town
from needsim.town.venues import Venues

__all__ = ["Map", "Town", "Venues", "has_town", "read_town"]
