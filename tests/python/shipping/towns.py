"""A town of three zones, for the tests that take one into a game."""

import numpy as np
import pandas as pd

import needsim as ns

ZONES = ["west", "mid", "\u00f6st"]
MAP = ns.Map(km=np.array([[1.0, 2, 4], [3, 1, 2], [5, 3, 1]]), zones=ZONES)
#: The park has no row, and so has one venue of its own.
VENUES = pd.DataFrame(
    {"place": ["pub", "office", "office", "pub"], "zone": np.take(ZONES, [0, 1, 2, 2])},
    ["crown", "mill", "bank", "caf\u00e9"],
).assign(price=[5, None, None, None])
HOUSEHOLDS = [70, -3, 70, 2**40, -3, 70]
HOMES = np.take(ZONES, [2, 0, 2, 1, 0, 2]).tolist()

CONTENT = {
    "step_minutes": 10,
    "start_hour": 7,
    "map": {"km": 1.5},
    "needs": {
        "hunger": {"decay": 0.1, "start": "uniform(0.5, 1)"},
        "social": {"decay": "0.1 - 0.05 * world_mean(at(pub))", "start": "uniform(0.5, 1)"},
    },
    "stocks": {"money": {"start": "100 * household_size", "rate": 5}},
    "places": {
        "office": {"scope": "world", "keep": 1},
        "pub": {
            "scope": "world",
            "parameters": {"price": 12},
            "pull": "exp(-0.3 * trip.km)",
            "seats": 2,
            "open": "between(hour, 15, 23)",
        },
        "park": {"scope": "world"},
        "fridge": {"approach": True},
    },
    "actions": {
        "walk": {"travel": True, "minutes": "10 * trip.km"},
        "work": {"place": "office", "forced": "between(hour, 8, 11)", "until": "hour >= 12"},
        "eat": {"place": "fridge", "when": "hunger < 0.5", "minutes": 30, "rates": {"hunger": 1}},
        "drink": {
            "place": "pub",
            "minutes": 90,
            "on_start": {"money": "-pub.price"},
            "rates": {"social": "0.2 * here_total(1)"},
        },
        "stroll": {
            "place": "park",
            "when": "social < 0.3",
            "minutes": 60,
            "rates": {"social": 0.1},
        },
    },
}
MODEL = ns.Model.from_dict(CONTENT)


def without_pubs():
    kept = {
        part: {name: own for name, own in CONTENT[part].items() if name not in ("pub", "drink")}
        for part in ("places", "actions")
    }
    return ns.Model.from_dict(CONTENT | kept | {"needs": {"hunger": {}, "social": {"decay": 0.1}}})


def town(agents=None):
    if agents is None:
        frame = pd.DataFrame({"household": HOUSEHOLDS, "lives": HOMES})
        agents = ns.Population(frame, household="household", home="lives")
    return ns.Simulation(MODEL, agents, seed=5, map=MAP, venues=VENUES, notices=True)
