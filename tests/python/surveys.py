"""Small tables of people, and a model for them in which nothing is drawn."""

import numpy as np
import pandas as pd
from comparing import farm

import needsim as ns

#: Its draws are keyed by an agent's index, so here they give way to columns and to the clock.
MODEL = farm().replace(
    {
        "appetite": 1,
        "hunger.start": 0.8,
        "fun.start": 0.6,
        "fun.decay": "0.05 * appetite + 0.05 * (1 - mood) + worry / 5000",
        "money.start": 3,
        "work.minutes": "150 + 2 * hour",
        "food.start": "0.5 * household_size",
        "food.capacity": "8 * household_size",
    }
)


def survey(sizes, seed=0):
    """Households of those sizes, with their rows shuffled and ids that say nothing of the order."""
    draw = np.random.default_rng(seed)
    homes = draw.permutation(np.repeat(np.arange(len(sizes)), sizes))
    count = len(homes)
    columns = {
        "hh": 500 - homes,
        "status": draw.choice(["adult", "child"], count),
        "wgt": draw.uniform(0, 3, count),
        "appetite": draw.uniform(0.8, 1.6, count),
        "hunger.start": draw.uniform(0.3, 1, count),
        "money.start": draw.uniform(0, 6, count),
        "food.rate": draw.uniform(0, 0.2, len(sizes))[homes],
        "region": draw.choice(["north", "south"], count),
    }
    return pd.DataFrame(columns, index=[f"p{each}" for each in draw.permutation(count)])


def five(**columns):
    """Five people in three households, which first appear in the order 30, 10, 20."""
    usual = {
        "hh": [30, 10, 30, 20, 10],
        "status": ["child", "adult", "adult", "adult", "child"],
        "wgt": [1.0, 2.0, 0.5, 0.0, 4.0],
    }
    return pd.DataFrame(usual | columns, index=list("edcba"))


def people(frame, **roles):
    return ns.Population(frame, **{"household": "hh", "type": "status", "weight": "wgt", **roles})


def simulate(frame, model=MODEL, **options):
    return ns.Simulation(model, people(frame), **options)
