"""A town of three zones, small enough to work out by hand."""

from pathlib import Path

import numpy as np
import pandas as pd

import needsim as ns

SHARED = Path(__file__).parents[4] / "shared"
ZONES = ["west", "mid", "east"]
#: In steps of 10 minutes at 10 minutes a km, a walk takes as many steps as it has km.
KM = np.array([[1.0, 2.0, 4.0], [3.0, 1.0, 2.0], [5.0, 3.0, 1.0]])

#: Everybody sets out for work at 8:00, leaves at 12:00, and may drink from 18:00.
MODEL = ns.Model(
    step_minutes=10,
    start_hour=7,
    map={"km": 1.5},
    needs=[ns.Need("social", start=0.2)],
    stocks=[ns.Stock("money", start=100)],
    places=[
        ns.Place("office", scope="world", parameters={"jobs": 1}, size="office.jobs", keep=1),
        ns.Place(
            "pub",
            scope="world",
            parameters={"price": 12, "licensed": True},
            pull="exp(-0.3 * trip.km)",
            open="pub.licensed",
        ),
        ns.Place("bath"),
    ],
    actions=[
        ns.Action("walk", travel=True, minutes="10 * trip.km"),
        ns.Action("work", place="office", forced="between(hour, 8, 11)", until="hour >= 12"),
        ns.Action(
            "drink",
            place="pub",
            when="between(hour, 18, 19)",
            minutes=60,
            on_start={"money": "-pub.price"},
            rates={"social": 0.1},
        ),
    ],
)


def town_map(zones=ZONES):
    points = pd.DataFrame({"x": [0, 2, 4], "y": 1}, pd.Index(zones, tupleize_cols=False))
    return ns.Map(km=KM, zones=points.index, points=points)


def venues(**columns):
    usual = {
        "place": ["pub", "office", "office", "pub"],
        "zone": ["west", "mid", "east", "east"],
        "price": [5, None, None, None],
    }
    return pd.DataFrame(usual | columns, ["crown", "mill", "bank", "ship"])


def frame(**columns):
    """Four people in three households."""
    usual = {
        "hh": [30, 10, 30, 20],
        "lives": ["east", "west", "east", "mid"],
        "office": ["mill", "bank", "bank", "mill"],
        "wgt": [1.0, 2.0, 0.5, 4.0],
    }
    return pd.DataFrame(usual | columns, list("abcd"))


def people(**columns):
    return ns.Population(frame(**columns), household="hh", home="lives", weight="wgt")


def simulation(model=MODEL, agents=None, **options):
    given = {"map": town_map(), "venues": venues()} | options
    return ns.Simulation(model, people() if agents is None else agents, **given)
