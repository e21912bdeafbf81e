"""The paths that cannot act in a given town, each with the cause and the fix."""

from collections.abc import Iterator

import numpy as np

from needsim.base.advice import keyword
from needsim.errors import field_error
from needsim.model import Model
from needsim.town import Town
from needsim.town.town import world_places


def hidden_by_town(model: Model, town: Town | None, path: str) -> str | None:
    """If the town's tables leave no use for the value at `path`: why, and the fix."""
    if town is None:
        return None
    match model._core.route(path)[1]:
        case ("map", str(name)) if town.map is not None:
            return (
                f"the map gives {name} for every trip; change a parameter that multiplies "
                f"trip.{name} where it is read, or leave out {keyword('map')}"
            )
        case ("places", int(index), "parameters", str(name)) if name in town.parameters:
            place = model.places[index].name
            if place in town.places:
                own = town.parameters[name][town.venue_places == town.places.index(place)]
                if not np.isnan(own).any():
                    return (
                        f"it is only the default, and every {place} has its own {name} in the "
                        "table of venues; empty those cells, or change a parameter that multiplies "
                        f"{path} where it is read"
                    )
    return None


def venue_parameters(model: Model) -> list[str]:
    """The path of each place's parameters."""
    return [f"{place.name}.{name}" for place in model.places for name in place.parameters]


def idle_draws(model: Model, town: Town | None) -> Iterator[tuple[str, str]]:
    """The fields that would sway the draw of a venue, had it anything to choose between."""
    town = town or Town()
    fix = keyword("venues") if town.map else f"{keyword('map')} and {keyword('venues')}"
    for place in world_places(model):
        index = town.places.index(place) if place in town.places else -1
        zones = town.venue_zones[town.venue_places == index]
        if len(zones) < 2:
            for field in ("pull", "size", "keep"):
                yield (
                    f"{place}.{field}",
                    f"{place} has one venue, so none is preferred; give {fix} with several",
                )
        elif (zones == zones[0]).all():
            yield (
                f"{place}.pull",
                f"the venues of {place} are all in one zone, so all pull alike; give {fix} with "
                "several zones",
            )


def refuse_equal_weights(model: Model, path: str) -> None:
    """Raises ModelError for a `pull` or a `size`, as one number for all venues draws them alike."""
    match model._core.route(path)[1]:
        case ("places", _, "pull" | "size" as field):
            example = "exp(-decay * trip.km)" if field == "pull" else f"{path[:-5]}.area ** power"
            raise field_error(
                path,
                f"is varied, but only the ratios of {field} among venues count, so every number "
                f"would give the same result; vary a parameter that it reads, as in {example!r}",
            )
