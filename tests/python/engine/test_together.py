"""Living together, against queueing theory, models of opinion, and an independent program."""

import math

import numpy as np
import pandas as pd
import pytest
import social_workloads

import needsim as ns

W = np.array(
    [
        [0.220, 0.120, 0.360, 0.300],
        [0.147, 0.215, 0.344, 0.294],
        [0, 0, 1, 0],
        [0.090, 0.178, 0.446, 0.286],
    ]
)
FIRST = np.array([0, 0.4, 0.8, 1])


@pytest.mark.parametrize(
    ("agents", "urges", "stays", "known"), [(3, 0.5, 0.7, 0.398), (10, 0.25, 1, 0.773)]
)
def test_two_seats_are_as_full_as_in_the_finite_source_queue(agents, urges, stays, known):
    ratios = [
        (agents - waiting) * urges / (min(waiting + 1, 2) * stays) for waiting in range(agents)
    ]
    odds = np.cumprod([1, *ratios])
    assert odds[2:].sum() / odds.sum() == pytest.approx(known, abs=1e-3)

    stay = f"-60 / {stays} * log(1 - random())"
    model = ns.Model(
        needs=[ns.Need("ease")],
        places=[ns.Place("stall", seats=2)],
        actions=[ns.Action("visit", place="stall", minutes=stay, on_finish={"ease": 1})],
        events=[ns.Event("urge", per_hour=urges, changes={"ease": -1})],
    )
    sim = ns.Simulation(model, agents, worlds=64)
    sim.run(days=1, metrics=[], record=0)
    result = sim.run(days=20, measures={"full": "count(doing(visit)) == 2"}, record=0)
    assert result.summary["full.mean"].mean() == pytest.approx(known, abs=0.01)


def settled_opinions(openness):
    pull = "s * network_mean(opinion) + (1 - s) * first - opinion"
    model = ns.Model(
        needs=[ns.Need("calm")],
        attributes=[ns.Attribute("opinion", start="first", rate=pull)],
        parameters={"s": 1, "first": 0},
        step_minutes=10,
    )
    sim = ns.Simulation(model, 4, network=W, overrides={"s": openness, "first": FIRST})
    sim.run(days=5)
    return sim["opinion"]


def test_stubborn_opinions_settle_where_friedkin_and_johnsen_say():
    s = 1 - np.diag(W)
    expected = np.linalg.solve(np.eye(4) - s[:, None] * W, (1 - s) * FIRST)
    np.testing.assert_allclose(expected, [0.583308, 0.676059, 0.8, 0.834586], atol=1e-6)
    np.testing.assert_allclose(settled_opinions(s), expected, atol=1e-9)


def test_open_minds_all_follow_the_one_who_listens_to_nobody_as_degroot_says():
    np.testing.assert_allclose(settled_opinions(1), 0.8, atol=1e-9)


def test_a_chat_always_takes_two_and_nobody_chats_alone():
    sizes = np.random.default_rng(0).permutation(np.repeat([1, 2, 3, 5], [1, 2, 3, 5]))
    people = ns.Population(pd.DataFrame({"home": sizes}), household="home")
    sim = ns.Simulation(ns.example("house"), people, worlds=10)
    summary = sim.run(days=14, measures={"odd": "count(doing(chat)) % 2"}).summary
    assert (summary["odd.max"] == 0).all()
    hours = summary["chat.hours_per_day"].to_numpy().reshape(10, -1)
    assert (hours[:, sizes == 1] == 0).all()
    assert (hours[:, sizes > 1] > 0).all()


def one_seat(**fields):
    """40 equal agents who want far more of one seat than there is."""
    wash = ns.Action("wash", place="basin", minutes=15, on_finish={"clean": 1})
    drink = ns.Action("drink", minutes=5, on_finish={"water": 1})
    water = ns.Need("water", decay=fields.pop("thirst", 0), utility="0 * x", critical=0.5)
    needs = [ns.Need("clean", start=0, decay=2), water]
    places = [ns.Place("basin", seats=1)]
    model = ns.Model(needs=needs, places=places, actions=[wash, drink], step_minutes=5, **fields)
    return ns.Simulation(model, 40, seed=3)


def test_equal_agents_share_one_seat_equally():
    hours = one_seat().run(days=60).summary["wash.hours_per_day"].to_numpy()
    quarters = hours.reshape(4, 10).sum(axis=1)
    assert quarters.sum() == pytest.approx(24)
    assert quarters.max() < 1.05 * quarters.min()


def test_a_seat_is_never_overfull_or_lost_through_interruptions_orders_and_deaths():
    ends = "doing(wash) and chance(0.005)"
    sim = one_seat(thirst="0.3 + 0.3 * random()", life=ns.Life(ends=ends))
    random, outcomes, used = np.random.default_rng(0), set(), []
    for day in range(60):
        sim.run(hours=random.uniform(0, 0.5), record=0)
        if day % 3 == 0:
            sim.stop_action(sim.action == "wash")
        elif day % 10 == 1:
            sim.remove_agent(sim.action == "wash")
        else:
            sim.start_action("drink", sim.action == "wash")
        assert sim.start_action("wash", random.random(40) < 0.2).sum() <= 1
        assert (sim.action == "wash").sum() <= 1
        result = sim.run(days=1, record="all", measures={"users": "count(doing(wash))"})
        assert result.summary["users.max"].max() == 1
        washes = result.episodes.query("action == 'wash'").sort_values("start")
        gaps = washes["start"].to_numpy()[1:] - washes["end"].to_numpy()[:-1]
        assert gaps.min() > -1e-9
        assert gaps.max() < 5 / 60 + 1e-9  # A seat given up in Decide is free from the next step.
        outcomes |= set(washes["outcome"])
        used.append(math.fsum(washes["end"] - washes["start"]))
    assert "interrupted" in outcomes
    assert 20 < sim.alive.sum() < 36
    assert min(used) > 20


def test_the_house_has_its_known_day():
    means = ns.Simulation(ns.example("house"), 4, worlds=20).run(days=14).summary.mean()
    hours = {"work": 5.7, "sleep": 8.3, "watch_tv": 1.7, "eat": 0.9, "chat": 0.7, "shower": 0.3}
    assert {name: means[f"{name}.hours_per_day"] for name in hours} == pytest.approx(
        hours, abs=0.15
    )
    assert means["mood.mean"] == pytest.approx(0.91, abs=0.01)


def test_the_house_agrees_with_an_independent_program_over_14_days():
    numba_social_peer = pytest.importorskip("numba_social_peer")
    ours = social_workloads.house(250, 14)
    theirs = numba_social_peer.house(*social_workloads.house_people(250), 14 * 288)
    # The others meet a tie within rounding.
    assert (np.abs(ours - theirs) <= 1e-9).all(axis=0).mean() >= 0.95
    np.testing.assert_allclose(ours.mean(axis=(1, 2)), theirs.mean(axis=(1, 2)), rtol=0.01)


def test_contagion_agrees_with_an_independent_program_over_7_days():
    numba_social_peer = pytest.importorskip("numba_social_peer")
    network = social_workloads.friends(1000, 3)
    assert (np.diff(network.indptr) == 0).any()
    theirs = numba_social_peer.contagion(*social_workloads.contagion_people(network), 7 * 144)
    np.testing.assert_allclose(social_workloads.contagion(network, 7), theirs, rtol=0, atol=1e-9)
