"""An action that starts or ends in mid-step gives the levels in its `rates` their present rates."""

import numpy as np
import pytest
from engine.scenes import copied, hourly

import needsim as ns


def ordered(name, rates, **fields):
    return ns.Action(name, rates=rates, minutes=600, preference=0, **fields)


@pytest.mark.parametrize("copy", [lambda sim: sim, copied])
def test_a_start_gives_the_rate_of_that_moment_with_no_midpoint(copy):
    play = ordered("play", {"n": "1 - n + (hour - 8) / 10"})
    sim = ns.Simulation(hourly(ns.Need("n", start=0.5, decay=0.2), actions=[play]), 2)
    sim.tick(30)
    sim.start_action("play", 0)
    sim = copy(sim)
    for hours in (0.25, 0.5):
        sim.tick(15)
        assert sim["n"] == pytest.approx([0.4 + (0.6 + 0.05) * hours, 0.4 - 0.2 * hours])


def test_a_stop_gives_back_the_levels_own_rate_of_that_moment():
    play = ordered("play", {"n": 0.4})
    sim = ns.Simulation(hourly(ns.Need("n", start=0.5, decay="n"), actions=[play]))
    sim.start_action("play")
    sim.tick(30)
    sim.stop_action()
    sim.tick(30)
    assert sim["n"] == pytest.approx(0.7 - 0.7 / 2)


def test_a_switch_renews_the_levels_of_both_actions_and_no_other():
    needs = [ns.Need(name, start=0.5, decay=f"0.4 * {name}") for name in "abc"]
    actions = [ordered("first", {"a": 0.2}), ordered("second", {"b": "b"}, on_start={"c": 0.25})]
    sim = ns.Simulation(hourly(*needs, actions=actions))
    sim.start_action("first")
    sim.tick(30)
    sim.start_action("second")
    sim.tick(30)
    # An idle level's slope is -0.4 * 0.4.
    expected = [0.6 - 0.4 * 0.6 / 2, 0.42 + 0.42 / 2, 0.5 - 0.16 + 0.25]
    assert [sim[name][0] for name in "abc"] == pytest.approx(expected)


def test_a_synced_drive_renews_the_whole_net_rate_of_its_attribute():
    model = hourly(
        drive_types=[
            ns.DriveType("injury", sync="health", direction="opposite", rate=5),
            ns.DriveType("vigour", sync="health", rate="8 * time"),
        ],
        attributes=[ns.Attribute("health", max=200, start=100, rate="4 * time")],
        actions=[ordered("heal", {"injury": -10})],
    )
    sim = ns.Simulation(model)
    sim.tick(15)
    sim.start_action("heal")
    sim.tick(45)
    before, after = 4 * 0.5 + 2 * 8 * 0.5 - 2 * 5, 4 * 0.25 + 2 * 8 * 0.25 + 2 * 10
    assert sim["health"] == pytest.approx(100 + before / 4 + after * 3 / 4)


@pytest.mark.parametrize(
    ("rate", "expected"),
    [
        ("n", 0.75),
        ("mood", 0.75 - 0.125),
        ("worry / 100", 1 - 2 / 8),
        ("s", 2),
        ("active(news)", 1),
        ("doing(work)", 1),
        ("count(doing(work))", 2),
        ("total(n)", 0.75 + 0.75 + 0.25),
        ("network_total(n)", 2 * 0.75),
    ],
)
def test_the_rate_is_read_once_after_all_of_the_calls_effects(rate, expected):
    model = hourly(
        ns.Need("n", start=0.5, decay=0.5),
        drive_types=[
            ns.DriveType("worry", equation=ns.ExpressionEquation(raw="s", max=8), weight=0)
        ],
        attributes=[ns.Attribute("a")],
        stocks=[ns.Stock("s", start=4)],
        actions=[ordered("work", {"a": rate}, on_start={"n": 0.5, "s": -1})],
        events=[ns.Event("news", hours=0.1, mood=-0.125)],
    )
    sim = ns.Simulation(model, 3, network=np.array([[0, 2, 0], [0, 0, 0], [0, 0, 0]]))
    sim.tick(30)
    sim.trigger("news")
    sim.start_action("work", [0, 1])
    sim["n"], sim["s"] = 0, 0
    sim.tick(30)
    assert sim["a"][0] == pytest.approx(expected / 2)


def test_the_rate_has_the_present_steps_draw():
    work = ordered("work", {"a": "luck"})
    model = hourly(attributes=[ns.Attribute("a")], actions=[work], parameters={"luck": "random()"})
    sim = ns.Simulation(model, 3)
    sim.tick(60)
    luck = sim["luck"]
    sim.tick(30)
    sim.start_action("work")
    sim.tick(30)
    assert sim["a"] == pytest.approx(luck / 2)


def test_housemates_and_stocks_that_count_the_workers_keep_their_slopes():
    workers = "count(doing(work))"
    model = hourly(
        attributes=[ns.Attribute("a", rate=workers)],
        stocks=[ns.Stock("s", rate=workers)],
        actions=[ordered("work", {"a": 4})],
    )
    sim = ns.Simulation(model, 2)
    sim.tick(30)
    sim.start_action("work", 0)
    sim.tick(60)
    assert (*sim["a"], sim["s"]) == pytest.approx((4, 0.5, 0.5))


def test_only_the_rates_of_the_agents_own_type_count():
    child = ns.AgentType("child", overrides={"rest.rates.n": 0.25})
    model = hourly(
        ns.Need("n", decay="n"),
        actions=[ordered("rest", {})],
        agent_types=[ns.AgentType("adult"), child],
    )
    sim = ns.Simulation(model, {"adult": 1, "child": 1})
    sim.tick(30)
    sim.start_action("rest")
    sim.tick(30)
    assert sim["n"] == pytest.approx([0.5, 0.75 + 0.25 / 2])


@pytest.mark.parametrize(
    "leave",
    [
        lambda sim: sim.stop_action(0),
        lambda sim: sim.remove_agent(0),
        lambda sim: sim.start_action("rest", 0),
    ],
)
def test_a_partner_who_is_left_goes_on_at_its_own_rate(leave):
    chat = ordered("chat", {"n": 0.4}, participants=2, on_interrupt={"n": -0.1})
    model = hourly(ns.Need("n", start=0.5, decay="n"), actions=[chat, ordered("rest", {})])
    sim = ns.Simulation(model, 2)
    sim.start_action("chat")
    sim.tick(30)
    leave(sim)
    sim.tick(30)
    assert sim["n", 1] == pytest.approx(0.6 - 0.6 / 2)


def test_a_call_that_starts_and_ends_nothing_for_an_agent_moves_no_bit_of_it():
    play = ordered("play", {"n": "1 - n"}, when="n < 0.6")
    model = hourly(ns.Need("n", decay="0.3 * n"), actions=[play])
    called, left = (ns.Simulation(model, 3, overrides={"n.start": [0.1, 1, 0.3]}) for _ in range(2))
    for sim in (called, left):
        sim.start_action("play", 0)
        sim.tick(7)
    assert called.start_action("play").tolist() == [True, False, True]
    called.stop_action(1)
    for sim in (called, left):
        sim.tick(53)
    assert (called["n"] == left["n"]).tolist() == [True, True, False]


def test_a_step_in_mid_step_renews_the_slopes_after_all_its_orders():
    busy = "count(not doing(first) and not doing(second))"
    actions = [ordered("first", {"a": busy}), ordered("second", {"a": busy})]
    sim = ns.Simulation(hourly(attributes=[ns.Attribute("a")], actions=actions), 3)
    sim.tick(30)
    sim.step(["second", "first", None])
    assert sim["a"] == pytest.approx([1 / 2, 1 / 2, 0])


def test_a_start_in_a_step_that_has_not_ended_counts_in_the_run_that_ends_it():
    eat = ns.Action("eat", on_start={"s": -1}, on_finish={"n": 1}, minutes=120)
    model = hourly(ns.Need("n", start=0.5), stocks=[ns.Stock("s", start=1)], actions=[eat])
    sim = ns.Simulation(model, 2)
    assert sim.run(hours=0.25).episodes.empty
    assert sim.run(hours=0.25).episodes[["start", "end"]].to_numpy().tolist() == [[0, 0.25]]
    summary = copied(sim).run(hours=0.5).summary
    assert summary["eat.starts_per_day"].tolist() == [24, 0]
    assert summary["eat.refused_hours_per_day"].tolist() == [0, 24]


def test_a_run_that_ends_in_mid_step_has_the_episodes_of_its_last_boundary():
    drink = ns.Action("drink", forced="time >= 1", minutes=600)
    sim = ns.Simulation(hourly(actions=[ordered("rest", {}), drink]))
    sim.start_action("rest")
    columns = ["action", "start", "end", "outcome"]
    first = sim.run(hours=1.5)
    assert first.episodes[columns].to_numpy().tolist() == [["rest", 0, 1, "running"]]
    assert first.summary["drink.starts_per_day"].item() == 0
    assert sim.action.tolist() == ["drink"]
    second = sim.run(hours=0.5).episodes[columns].to_numpy().tolist()
    assert second == [["rest", 0, 1, "interrupted"], ["drink", 1, 2, "running"]]
