"""Towns whose answers are known from theory, and the traps that a town's rules must avoid."""

import math

import numpy as np
import pandas as pd
import pytest

import needsim as ns

UNMOVED = [ns.Need("calm")]
WALK = ns.Action("walk", travel=True, minutes="12 * trip.km")


def apart(size):
    """People who each live alone, in the first zone."""
    return ns.Population(pd.DataFrame({"hh": range(size)}), household="hh")


def four_errors(share, count):
    """Four standard errors of a share of independent trials."""
    return 4 * math.sqrt(share * (1 - share) / count)


def shopping(size, keep=0.0, shut=(0, 0, 0)):
    """The shop of each visit, by person, with shops of sizes 1, 2 and 4 at 5, 10 and 15 km."""
    shop = ns.Place(
        "shop",
        scope="world",
        parameters={"area": 1, "shut": 0},
        size="shop.area",
        pull="trip.km ** -2",
        keep=keep,
        open="not shop.shut",
    )
    buy = ns.Action("buy", place="shop", forced=True, minutes=60, cooldown_minutes=60)
    model = ns.Model(needs=UNMOVED, map={"km": 1}, places=[shop], actions=[buy], step_minutes=60)
    km = np.ones((4, 4))
    km[0, 1:] = 5, 10, 15
    venues = pd.DataFrame({"place": "shop", "zone": [1, 2, 3], "area": [1, 2, 4], "shut": shut})
    sim = ns.Simulation(model, apart(size), map=ns.Map(km=km), venues=venues, seed=1, threads=1)
    visits = sim.run(hours=40, record="all").episodes.sort_values(["agent", "start"])
    return visits.venue.astype(int).set_axis(visits.agent)


@pytest.mark.parametrize(
    ("shut", "shares"), [((0, 0, 0), [18 / 35, 9 / 35, 8 / 35]), ((0, 1, 0), [9 / 13, 0, 4 / 13])]
)
def test_shops_have_the_shares_of_huffs_law(shut, shares):
    shops = shopping(3000, shut=shut)
    assert len(shops) > 45_000
    for shop, share in enumerate(shares):
        assert (shops == shop).mean() == pytest.approx(share, abs=four_errors(share, len(shops)))


def test_loyalty_keeps_those_shares_and_repeats_visits():
    keep, shares = 0.8, np.array([18, 9, 8]) / 35
    shops = shopping(3000, keep).to_numpy().reshape(3000, 20)
    # A chain that forgets with the chance 1 - keep is worth so many independent visits.
    independent = shops.size * (1 - keep) / (1 + keep)
    for shop, share in enumerate(shares):
        assert (shops == shop).mean() == pytest.approx(share, abs=four_errors(share, independent))
    repeats, expected = shops[:, 1:] == shops[:, :-1], keep + (1 - keep) * (shares**2).sum()
    assert expected == pytest.approx(0.87657, abs=5e-6)
    assert repeats.mean() == pytest.approx(expected, abs=four_errors(expected, repeats.size))


def test_a_full_venue_turns_away_the_share_of_erlang_b():
    terms = [7**k / math.factorial(k) for k in range(11)]
    expected = terms[-1] / sum(terms)
    assert expected == pytest.approx(0.07874, abs=5e-6)
    # The formula is for endless people in continuous time. With 500 the share is 0.001 lower
    # (Engset's formula), and whole minutes take off about 0.002 more.
    people, worlds = 500, 16
    rate = 7 / (people - 7 * (1 - expected))
    visit = ns.Action("visit", place="pub", forced=f"chance({rate})", minutes=60)
    model = ns.Model(
        needs=UNMOVED, places=[ns.Place("pub", scope="world", seats=10)], actions=[visit]
    )
    sim = ns.Simulation(model, apart(people), worlds=worlds, seed=2, threads=1)
    sim.run(hours=4, record=0, metrics=[])
    visits = sim.run(days=12, bin_minutes=1440, record=0, metrics=[]).visits.sum(["time", "venue"])
    arrivals = (visits.entered + visits.turned_away).to_numpy()
    shares = visits.turned_away.to_numpy() / arrivals
    assert arrivals.mean() == pytest.approx(7 * 24 * 12, rel=0.03)
    assert shares.mean() == pytest.approx(
        expected, abs=0.003 + 3 * shares.std(ddof=1) / worlds**0.5
    )


@pytest.mark.parametrize("step", [5, 60, 240])
@pytest.mark.parametrize("opening", [True, "time < 4"], ids=["open", "closes as the stay ends"])
def test_a_room_infects_the_share_of_wells_and_riley(step, opening):
    expected, size = 1 - math.exp(-20 * 0.5 * 4 / 200), 20_000
    assert expected == pytest.approx(0.18127, abs=5e-6)
    per_hour = "20 * 0.5 * here_total(source) / 200"
    model = ns.Model(
        needs=UNMOVED,
        step_minutes=step,
        parameters={"source": 0},
        attributes=[ns.Attribute("caught"), ns.Attribute("dose", rate=per_hour)],
        places=[ns.Place("room", scope="world", open=opening)],
        actions=[ns.Action("stay", place="room", forced="time < 1", minutes=240)],
        events=[ns.Event("catch", when="caught == 0", per_hour=per_hour, changes={"caught": 1})],
    )
    sim = ns.Simulation(model, apart(size), overrides={"source": np.arange(size) == 0}, threads=1)
    sim.run(hours=12, record=0, metrics=[])
    np.testing.assert_allclose(sim["dose"][1:], 0.2)
    assert sim["caught"][1:].mean() == pytest.approx(expected, abs=four_errors(expected, size))


def test_an_epidemic_in_one_venue_has_the_final_size_of_kermack_and_mckendrick():
    expected = 0.5
    for _ in range(100):
        expected = 1 - math.exp(-2 * expected)
    assert expected == pytest.approx(0.79681, abs=5e-6)
    size, hours = 40_000, 4
    model = ns.Model(
        needs=UNMOVED,
        step_minutes=60,
        attributes=[ns.Attribute("since", max=1000, start=0, rate="since > 0")],
        places=[ns.Place("hall", scope="world")],
        actions=[ns.Action("stay", place="hall", forced=True, minutes=1e6)],
        events=[
            ns.Event(
                "catch",
                when="since == 0",
                per_hour=f"2 / {hours} * here_mean(0 < since < {hours})",
                changes={"since": 0.5},
            )
        ],
    )
    sim = ns.Simulation(model, apart(size), seed=3, threads=1)
    sim["since"] = 0.5 * (np.arange(size) < 20)
    sim.run(hours=150, record=0, metrics=[])
    assert not ((sim["since"] > 0) & (sim["since"] < hours)).any()
    # The variance of the final size, for a fixed infectious period.
    error = math.sqrt(expected * (1 - expected) / size) / (1 - 2 * (1 - expected))
    assert (sim["since"] > 0).mean() == pytest.approx(expected, abs=4 * error)


def test_a_worker_leaves_in_time_and_walks_home_in_whole_steps():
    due = "between(hour + 12 * office.km / 60, 9, 16)"
    model = ns.Model(
        needs=UNMOVED,
        step_minutes=10,
        start_hour=6,
        map={"km": 1},
        places=[ns.Place("office", scope="world")],
        actions=[WALK, ns.Action("work", place="office", forced=due, until="hour >= 17")],
    )
    venues = pd.DataFrame({"place": ["office"], "zone": [1]})
    sim = ns.Simulation(model, map=ns.Map(km=np.array([[1, 2.5], [3, 1]])), venues=venues)
    episodes = sim.run(hours=14).episodes
    assert episodes.action.tolist() == ["walk", "work", "walk"]
    times = 6 + episodes[["start", "end"]].to_numpy()
    np.testing.assert_allclose(times, [[8.5, 9], [9, 17], [17, 17 + 40 / 60]])
    assert sim.evaluate("at(home)") == 1


def test_nobody_starves_when_one_of_three_shops_is_shut():
    model = ns.Model(
        step_minutes=10,
        map={"km": 1},
        needs=[ns.Need("hunger", decay=0.1)],
        stocks=[ns.Stock("food", start=0)],
        places=[ns.Place("shop", scope="world", parameters={"shut": 0}, open="not shop.shut")],
        actions=[
            WALK,
            ns.Action("eat", place="home", on_start={"food": -1, "hunger": 1}, minutes=20),
            ns.Action("buy", place="shop", on_finish={"food": 1}, minutes=20),
        ],
    )
    venues = pd.DataFrame({"place": "shop", "shut": [0, 1, 0]})
    sim = ns.Simulation(model, apart(300), venues=venues, threads=1)
    assert (sim.venue_in_mind("shop") == 1).sum() > 50
    result = sim.run(days=3, bin_minutes=1440)
    assert result.summary["hunger.min"].min() > 0.3
    assert result.visits.entered.sel(venue=1).sum() == 0


def evening(pub, **drink):
    """A model in which people are drawn to a pub from 18:00 to 22:00."""
    return ns.Model(
        step_minutes=10,
        start_hour=18,
        map={"km": 1},
        needs=[ns.Need("social", start=0.2, decay=0)],
        attributes=[ns.Attribute("cheer", start=0), ns.Attribute("cash", start=50)],
        stocks=[ns.Stock("money", start=50), ns.Stock("points", start=0)],
        places=[ns.Place("pub", scope="world", **pub)],
        actions=[
            WALK,
            ns.Action(
                "drink",
                place="pub",
                when="between(hour, 18, 22)",
                rates={"social": 0.1},
                minutes=60,
                **drink,
            ),
        ],
    )


def test_somebody_who_is_turned_away_does_not_tour_the_pubs_without_end():
    venues = pd.DataFrame({"place": ["pub"] * 5})
    sim = ns.Simulation(evening({"seats": 0}), apart(50), venues=venues, threads=1)
    result = sim.run(hours=12, bin_minutes=60, record="all")
    assert result.visits.turned_away.sum() > 50 * 4
    # The last trip to a pub starts before 22:00, and the one after it is for home.
    trips = result.episodes
    assert trips.start[trips.goal == "drink"].max() < 4
    assert trips.end.max() < 5
    assert sim.evaluate("at(home)").all()


@pytest.mark.parametrize("pubs", [[1], [1, 0]], ids=["the only pub", "the one in mind"])
def test_a_worker_whose_pub_is_shut_goes_home(pubs):
    model = evening({"parameters": {"shut": 0}, "open": "not pub.shut", "keep": 1}).to_dict()
    model["places"]["office"] = {"scope": "world"}
    model["actions"]["work"] = {"place": "office", "forced": "time < 0.1", "minutes": 60}
    people = ns.Population(pd.DataFrame({"pub": [0]}))
    venues = pd.DataFrame({"place": "pub", "shut": pubs})
    sim = ns.Simulation(ns.Model.from_dict(model), people, venues=venues)
    episodes = sim.run(hours=3).episodes
    assert episodes.action.tolist() == ["walk", "work", "walk"]
    np.testing.assert_allclose(episodes.end * 60, [20, 80, 100])
    assert sim.evaluate("at(home)").all()


def test_an_order_at_every_step_does_not_restart_its_trip():
    sim = ns.Simulation(evening({}, preference=0), 1, notices=True)
    for _ in range(5):
        assert sim.step(np.array([sim.model.action_names.index("drink")]), decide=False).all()
    told = [(round(60 * n.time), n.kind, n.name) for n in sim.poll() if n.name]
    assert told == [(0, "started", "walk"), (20, "finished", "walk"), (20, "started", "drink")]


def test_a_gain_in_on_start_does_not_pile_up_at_a_full_door():
    on_start = {"cheer": 1, "cash": -5, "points": 1, "money": -5}
    sim = ns.Simulation(evening({"seats": 0}, on_start=on_start), 2)
    assert sim.run(hours=3, bin_minutes=60).visits.turned_away.sum() == 2 * 16
    assert [sim["cheer"].tolist(), sim["cash"].tolist()] == [[0, 0], [50, 50]]
    assert (sim["points"], sim["money"]) == (0, 50)
