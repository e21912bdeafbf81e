"""Shops that draw people by Huff's law, for the tests of experiments."""

import numpy as np
import pandas as pd

import needsim as ns

#: From "home" to each shop, which has a zone of its own.
DISTANCES, AREAS = np.array([5.0, 10, 15]), np.array([1.0, 2, 4])
_AT = np.array([0, *DISTANCES])
MAP = ns.Map(km=np.abs(_AT[:, None] - _AT) + np.eye(4), zones=["home", "a", "b", "c"])
VENUES = pd.DataFrame({"place": "shop", "zone": [*"abc"], "area": AREAS}, ["s", "m", "l"])
TOWN = {"map": MAP, "venues": VENUES}

#: Nobody goes anywhere, so `shop.km` stays the way to the shop that was drawn first.
STILL = ns.Model(
    step_minutes=60,
    start_hour=0,
    map={"km": 1},
    parameters={"decay": 2, "scale": 1},
    needs=[ns.Need("calm", decay=0.01)],
    places=[
        ns.Place(
            "shop",
            scope="world",
            parameters={"area": 1, "price": 3},
            size="shop.area ** scale",
            pull="trip.km ** -decay",
        )
    ],
)

#: People walk to shops of few seats when they are hungry, and cheer each other up there.
BUSY = ns.Model.from_dict(
    STILL.to_dict()
    | {
        "step_minutes": 30,
        "needs": {
            "hunger": {"decay": 0.1, "start": "uniform(0.2, 1)"},
            "calm": {"decay": "0.02 * (1.5 - world_mean(hunger))"},
        },
        "stocks": {"money": {"start": 1000}},
        "actions": {
            "walk": {"travel": True, "minutes": "6 * trip.km"},
            "eat": {
                "place": "shop",
                "when": "hunger < 0.5",
                "minutes": 60,
                "on_start": {"money": "-shop.price"},
                "rates": {"hunger": 0.5, "calm": "0.05 * here_total(1)"},
            },
        },
    }
).replace({"shop.seats": 2, "shop.keep": 0.3, "shop.open": "between(hour, 2, 22)"})


def people(count=24, shift=0):
    """In households of two, spread over the zones."""
    homes = np.arange(count) // 2
    table = pd.DataFrame({"hh": homes, "zone": MAP.zones[(homes + shift) % 4]})
    return ns.Population(table, household="hh", home="zone")


def shares(decay=2.0, scale=1.0, areas=AREAS):
    """Of each shop, among those who live in "home"."""
    weights = areas**scale * DISTANCES**-decay
    return weights / weights.sum()


def mean_and_error(numbers, chances, count):
    """The mean of `count` draws among those numbers, and its standard error."""
    mean = chances @ numbers
    return mean, np.sqrt(chances @ (numbers - mean) ** 2 / count)
