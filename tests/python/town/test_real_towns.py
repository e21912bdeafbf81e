"""San Francisco and Leeds from their own files, where those lie beside the project.

The expected figures are those of the folder's README, which come from the tables alone.
"""

import numpy as np
import pandas as pd
import pytest
from town.hamlet import SHARED

import needsim as ns

FOLDER = SHARED / "town"
pytestmark = pytest.mark.skipif(not FOLDER.exists(), reason="the real towns are not here")


def errand(measure, decay):
    """Everybody sets out at once for a venue, drawn by its jobs and its distance."""
    place = ns.Place(
        "site",
        scope="world",
        parameters={"jobs": 1},
        size="site.jobs",
        pull=f"exp(-{decay} * trip.{measure})",
    )
    actions = [
        ns.Action("go", travel=True, minutes=60),
        ns.Action("visit", place="site", forced=True, minutes=60),
    ]
    return ns.Model(
        step_minutes=60, needs=[ns.Need("fun")], map={measure: 1}, places=[place], actions=actions
    )


def test_san_franciscos_shopping_trips():
    table = pd.read_csv(FOLDER / "sf_people.csv", index_col="PERID")
    zones = pd.read_csv(FOLDER / "sf_zones.csv", index_col="TAZ")
    miles = ns.Map(miles=pd.read_csv(FOLDER / "sf_miles.csv", index_col="TAZ"))
    shops = pd.DataFrame({"place": "site", "zone": zones.index, "jobs": zones.RETEMPN})
    # The figures are for households, so its members share each one's weight.
    table["share"] = 1 / table.groupby("household_id").TAZ.transform("size")
    people = ns.Population(table, household="household_id", home="TAZ", weight="share")
    sim = ns.Simulation(errand("miles", 0.5609), people, worlds=40, map=miles, venues=shops)
    trips = sim.run(hours=1, record=0, metrics=[]).trips
    assert trips.trips.sum() == pytest.approx(40 * 5000)
    # Miles have a spread of 0.5, so the mean of 200,000 has an error of 0.001.
    assert np.average(trips.miles, weights=trips.trips) == pytest.approx(0.913, abs=0.004)

    first = ns.Population(pd.DataFrame({"TAZ": [1] * 200_000}), home="TAZ")
    sim = ns.Simulation(errand("miles", 0.5609), first, map=miles, venues=shops)
    shares = pd.Series(sim.venue_in_mind("site")).value_counts(normalize=True)[:3]
    assert shares.to_dict() == pytest.approx({16: 0.212, 5: 0.166, 11: 0.134}, abs=0.004)


def test_leedss_commuters():
    flows = pd.read_csv(FOLDER / "leeds_commuters.csv")
    town = ns.Map.from_points(pd.read_csv(FOLDER / "leeds_zones.csv", index_col="zone"))
    jobs = flows.groupby("work").commuters.sum()
    sites = pd.DataFrame({"place": "site", "zone": jobs.index, "jobs": jobs})
    table = flows.loc[flows.index.repeat(flows.commuters)].reset_index(drop=True)
    table = table.assign(hh=table.index, site=table.work)[["hh", "home", "site"]]
    observed = flows.set_index(["home", "work"]).commuters

    def commute(decay, labels, worlds):
        people = ns.Population(table, household="hh", home="home", labels=labels)
        sim = ns.Simulation(errand("km", decay), people, worlds=worlds, map=town, venues=sites)
        trips = sim.run(hours=1, record=0, metrics=[]).trips
        modelled = trips.groupby(["origin", "destination"], observed=True).trips.sum() / worlds
        shared = np.minimum(modelled.reindex(observed.index, fill_value=0), observed)
        return np.average(trips.km, weights=trips.trips), shared.sum() / observed.sum()

    assert commute(0.25, None, 1) == pytest.approx((5.527, 1), abs=0.0005)
    km, common = commute(0.25, "site", 6)
    assert km == pytest.approx(5.527, abs=0.015)
    # The noise of drawn flows lowers their common part a little.
    assert common == pytest.approx(0.807, abs=0.005)
    assert commute(0, "site", 6)[1] == pytest.approx(0.688, abs=0.005)
