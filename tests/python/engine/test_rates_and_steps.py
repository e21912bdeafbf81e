"""A rate that reads its own level is right at any step, or the run names `step_minutes`."""

import math

import numpy as np
import pytest

import needsim as ns

STEPS = [1, 10, 60]
NO_MORE_AT_THE_TOP = ns.curves.Points([(0, 0.13), (1, 0.13), (1, 0)])


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(
    "rate",
    [
        "0 if energy >= 1 else 0.13",
        "0.13 * (energy < 1)",
        "0 if rested else 0.13",
        "0.13 * (1 - floor(energy))",
        "0.13 if 1 - energy else 0",
        "0.13 * between(energy, 0, 1)",
        "0.13 * (energy.urgency > 0)",
        "written(energy)",
        "drawn(energy)",
    ],
)
def test_a_rate_that_stops_at_the_top_gets_there(rate, step):
    model = ns.Model(
        parameters={"rested": "energy >= 1"},
        curves={"written": "0 if x >= 1 else 0.13", "drawn": NO_MORE_AT_THE_TOP},
        needs=[ns.Need("energy", start="uniform(0.2, 0.5)")],
        actions=[ns.Action("sleep", rates={"energy": rate}, until="energy >= 1")],
        step_minutes=step,
    )
    sim = ns.Simulation(model, 100)
    hours = np.ceil((1 - sim["energy"]) / 0.13 * 60 / step) * step / 60
    assert sim.run(days=1).summary["sleep.hours_per_day"].to_numpy() == pytest.approx(hours)


def test_a_switch_sees_its_own_level_at_the_start_and_others_at_the_midpoint():
    rate = "(own < 1.25) + 10 * (other < 1.25) + 100 * (time < 0.25) + own"
    levels = [
        ns.Attribute("own", start=1, max=1e3, rate=rate),
        ns.Attribute("other", start=1, rate=1),
    ]
    sim = ns.Simulation(ns.Model(needs=[ns.Need("fun")], attributes=levels, step_minutes=60))
    sim.run(hours=1)
    half = 1 + (1 + 10 + 100 + 1) / 2
    assert sim["own"].item() == 1 + (1 + half)


def with_levels(step, **sections):
    return ns.Model(**{"needs": [ns.Need("fun")], "step_minutes": step} | sections)


@pytest.mark.parametrize("step", [1, 10, 30, 60, 120])
def test_what_a_quick_pull_drains_from_one_level_reaches_another(step):
    gut, blood = (
        ns.Attribute("gut", start=80, rate="-5 * gut"),
        ns.Attribute("blood", rate="5 * gut"),
    )
    sim = ns.Simulation(with_levels(step, attributes=[gut, blood]))
    sim.run(hours=12)
    assert (sim["gut"], sim["blood"]) == pytest.approx((0, 80), abs=1e-9)


@pytest.mark.parametrize("minutes", [0, 1e-3, 20, 59])
def test_a_quick_pull_that_begins_in_mid_step_ends_the_step_where_it_should(minutes):
    play = ns.Action("play", rates={"fun": "5 * (0.5 - fun)"}, minutes=600, preference=0)
    sim = ns.Simulation(with_levels(60, needs=[ns.Need("fun", start=0.1)], actions=[play]))
    sim.tick(minutes / 60 * sim.clock.seconds_per_hour)
    sim.start_action("play")
    sim.step()
    assert sim["fun"] == pytest.approx(0.5 - 0.4 * math.exp(-5 * (1 - minutes / 60)))


#: Each has a mode that fades at 5 an hour, though no level's own rate does. It rests at 0.5.
LOOPS = {
    "food": {"stocks": [ns.Stock("food", start=1, rate="2.5 - total(0.5 * food)")]},
    "fun": {"needs": [ns.Need("fun", decay="0.5 * (total(fun) - 5)")]},
    "warm": {
        "needs": [
            ns.Need("warm", start=0.6, decay="2.5 * (warm - cold)"),
            ns.Need("cold", start=0.4, decay="2.5 * (cold - warm)"),
        ]
    },
}


@pytest.mark.parametrize("level", LOOPS)
def test_a_pull_through_a_total_or_another_level_settles_or_names_the_step(level):
    sim = ns.Simulation(with_levels(20, **LOOPS[level]), 10)
    sim.run(days=2)
    assert sim[level] == pytest.approx(0.5)
    for step in (24, 30, 60):
        with pytest.raises(ns.SimulationError, match=rf"{level}\.(rate|decay).*step_minutes"):
            ns.Simulation(with_levels(step, **LOOPS[level]), 10).run(days=2)


def test_a_quick_pull_is_solved_though_another_action_has_a_loop():
    play = ns.Action("play", rates={"fun": "5 * (0.5 - fun)"}, minutes=60)
    fun = ns.Need("fun", start=0.1, decay="0.01 * total(fun)")
    sim = ns.Simulation(with_levels(60, needs=[fun], actions=[play]))
    sim.step("play")
    assert sim["fun"] == pytest.approx(0.5 - 0.4 * math.exp(-5))


def test_a_total_is_as_quick_as_those_who_add_to_it():
    food = ns.Stock("food", start=3, rate="1 - total(appetite * food)")
    model = with_levels(60, stocks=[food], parameters={"appetite": 0})
    sim = ns.Simulation(model, 100, overrides={"appetite": [1] + [0] * 99})
    sim.run(days=1)
    assert sim["food"] == pytest.approx(1)


def test_a_switch_on_a_synced_drive_is_one_on_its_attribute():
    model = ns.Model(
        drive_types=[ns.DriveType("ache", sync="health", direction="opposite")],
        attributes=[ns.Attribute("health", start=97, rate="8 if ache > 0 else 0")],
        step_minutes=60,
    )
    sim = ns.Simulation(model)
    sim.run(hours=1)
    assert sim["health"].item() == 100


def pulled(decay, step=30, start=0.9, **more):
    return ns.Model(needs=[ns.Need("fun", start=start, decay=decay)], step_minutes=step, **more)


@pytest.mark.parametrize("strength", [4, 5, 50, 1e6])
@pytest.mark.parametrize("rest", [0, 0.5, 1])
def test_a_quick_linear_pull_follows_its_exact_solution(strength, rest):
    history = ns.Simulation(pulled(f"{strength} * (fun - {rest})")).run(hours=3).history
    exact = rest + (0.9 - rest) * np.exp(-strength * history.time.to_numpy())
    assert history["fun"].to_numpy().ravel() == pytest.approx(exact, abs=1e-12)


def test_each_agent_has_the_rule_that_its_own_pull_needs():
    model = pulled("k * (fun - 0.5)", parameters={"k": 0})
    sim = ns.Simulation(model, 3, overrides={"k": [0, 1, 6]})
    sim.run(hours=0.5)
    assert sim["fun"] - 0.5 == pytest.approx(0.4 * np.array([1, 1 - 0.5 + 0.125, math.exp(-3)]))


def test_a_quick_pull_is_solved_in_an_action_in_a_stock_and_in_frames():
    eat = ns.Action("eat", rates={"fun": "4 * (1 - fun)"}, minutes=60)
    tank = ns.Stock("tank", rate="30 - 6 * tank")
    sim = ns.Simulation(pulled(0, start=0.2, actions=[eat], stocks=[tank]))
    for _ in range(8):
        sim.tick(7.5)
    assert sim["fun"].item() == pytest.approx(1 - 0.8 * math.exp(-4))
    assert sim["tank"] == pytest.approx(5 * (1 - math.exp(-6)))


@pytest.mark.parametrize(
    "decay",
    [
        "50 * (fun - 0.5)**3 + 2 * (fun - 0.5)",
        "5 * (fun - 0.5 - 0.1 * sin(time))",
        "8 * (fun - mean(mood) / 2)",
        "5 * (mood - 0.5)",
        "5 * (mean(fun) - 0.5)",
        "5 * (mean(mood) - 0.5)",
        "max(0, 5 * (fun - 0.5))",
        "-9 * (1 - fun) * mood",
    ],
)
def test_any_other_quick_pull_stops_the_run_and_a_shorter_step_mends_it(decay):
    sim = ns.Simulation(pulled(decay))
    with pytest.raises(ns.SimulationError, match=r"fun\.decay: .* lower step_minutes from 30") as e:
        sim.run(days=1)
    assert (e.value.path, e.value.agent, sim.time) == ("fun.decay", 0, 0)
    with pytest.raises(ns.SimulationError, match="step_minutes"):
        sim.tick(1)
    ns.Simulation(pulled(decay, step=1)).run(days=1)


def test_a_quick_pull_is_refused_only_for_one_whom_it_moves():
    rush = ns.Action("rush", rates={"fun": "40 * fun * (0.5 - fun)"}, minutes=60, preference=0)
    sim = ns.Simulation(pulled(0.01, actions=[rush]), 3)
    sim.run(hours=2)
    sim.start_action("rush", agent=2)
    with pytest.raises(ns.SimulationError) as caught:
        sim.run(hours=1)
    assert (caught.value.path, caught.value.agent) == ("rush.rates.fun", 2)


@pytest.mark.parametrize(
    ("decay", "last"),
    [
        ("0.3 * sqrt(fun)", 0),
        ("0.2 if fun > 0.5 else -0.2", 0.5),
        ("0.1 * sin(2 * pi * time / 3) + 0.5 * (fun - 0.5) * mood", 0.5),
    ],
)
def test_a_rate_that_ends_switches_or_turns_with_the_time_is_no_quick_pull(decay, last):
    sim = ns.Simulation(pulled(decay, step=5))
    sim.run(days=3)
    assert sim["fun"].item() == pytest.approx(last, abs=0.06)
