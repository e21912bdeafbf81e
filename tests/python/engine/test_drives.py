import math

import numpy as np
import pytest

import needsim as ns

NIGHT = ns.curves.Points([(0, 1), (0.25, 0), (0.75, 0), (1, 1)])


def body(*actions, rates=(None, None, 0), low=0):
    return ns.Model(
        drive_types=[
            ns.DriveType("vigour", sync="health", rate=rates[0]),
            ns.DriveType("injury", sync="health", direction="opposite", rate=rates[1]),
        ],
        attributes=[ns.Attribute("health", min=low, max=low + 200, start=low + 150, rate=rates[2])],
        actions=actions,
    )


def test_a_change_is_clamped_and_reports_what_happened():
    sim = ns.Simulation(ns.Model(drive_types=[ns.DriveType("anger", start=10)]))
    assert sim.change("anger", -30).tolist() == [-10]
    assert sim["anger"].tolist() == [0]


def test_an_hourly_rate_rises_until_the_drive_is_maxed_out():
    sim = ns.Simulation(ns.Model(drive_types=[ns.DriveType("anger", rate=5)]))
    history = sim.run(days=1, record_minutes=60).history
    assert history["anger"].values[:, 0] == pytest.approx(np.minimum(5 * np.arange(25), 100))


@pytest.mark.parametrize("low", [0, -50])
def test_a_synced_drive_and_its_attribute_are_one_store(low):
    sim = ns.Simulation(body(low=low))
    assert (sim["vigour"].item(), sim["injury"].item()) == (75, 25)
    sim["injury"] = 60
    assert (sim["health"].item(), sim["vigour"].item()) == pytest.approx((low + 80, 40))
    assert sim.change("injury", 70) == pytest.approx([40])
    assert sim["health"].item() == low


def test_the_rates_of_an_attribute_and_its_synced_drives_add_up():
    sim = ns.Simulation(body(rates=(1, 5, 3)))
    sim.run(hours=2)
    assert sim["health"] == pytest.approx([150 + 2 * (2 * 1 - 2 * 5 + 3)])


def test_an_action_on_the_attribute_relieves_the_synced_drive():
    heal = ns.Action("heal", rates={"health": 25}, until="injury <= 0")
    model = body(heal).replace({"vigour.utility": 0})
    episode = ns.Simulation(model).run(hours=3).episodes.iloc[0]
    assert (episode.action, episode.drive, episode.end) == ("heal", "injury", 2)


@pytest.mark.parametrize("step_minutes", [1, 15, 360])
def test_a_rate_by_time_of_day_adds_the_integral_of_its_curve(step_minutes):
    drive = ns.DriveType("sleepiness", rate=ns.TimeOfDay(NIGHT, min=0, max=10))
    model = ns.Model(drive_types=[drive], step_minutes=step_minutes, start_hour=0)
    level = ns.Simulation(model).run(days=1).history["sleepiness"].isel(agent=0)
    assert level.sel(time=[6, 24]).values == pytest.approx([30, 60], abs=1e-10)
    assert np.ptp(level.sel(time=slice(6, 18)).values) == 0


def test_noon_is_the_middle_of_a_needs_decay_curve():
    need = ns.Need("fun", decay=ns.TimeOfDay("x", min=0.01, max=0.05))
    assert ns.Simulation(ns.Model(needs=[need], start_hour=12))["fun.decay"] == pytest.approx(
        [0.03]
    )


def test_a_rate_that_reads_its_level_follows_the_midpoint_rule():
    model = ns.Model(needs=[ns.Need("fun", decay="0.5 * fun")], step_minutes=60)
    sim = ns.Simulation(model)
    sim.run(hours=3)
    assert sim["fun"] == pytest.approx([(1 - 0.5 + 0.5**2 / 2) ** 3])


def test_an_action_is_not_a_step_late_through_rounding():
    eat = ns.Action("eat", rates={"hunger": 1.2}, until="hunger >= 1")
    model = ns.Model(needs=[ns.Need("hunger", start=0.4)], actions=[eat])
    episodes = ns.Simulation(model).run(hours=1).episodes
    assert episodes[["start", "end", "outcome"]].values.tolist() == [[0, 0.5, "finished"]]


def test_needs_and_drive_types_mix_in_mood_and_utilities():
    model = ns.Model(
        drive_types=[ns.DriveType("anger", start=30, weight=3, utility=ns.curves.Power(2))],
        needs=[ns.Need("fun", start=0.2, utility="2 * x")],
    )
    sim = ns.Simulation(model)
    assert model.drive_names == ["fun", "anger"]
    assert sim.satisfaction[0] == pytest.approx([0.2, 0.7])
    assert sim.utilities[0] == pytest.approx([1, 0.09])
    assert sim.utility("anger") == pytest.approx([0.09])
    assert sim.mood == pytest.approx([(0.2 + 3 * 0.7) / 4])


def test_agent_types_override_rates_and_curves_in_one_world():
    model = ns.Model(
        drive_types=[ns.DriveType("anger", rate=5)],
        agent_types=[
            ns.AgentType("monk", overrides={"anger.rate": 1, "anger.utility": "x**2"}),
            ns.AgentType("child", overrides={"anger.start": 20, "anger.utility": "sqrt(x)"}),
            ns.AgentType("adult"),
        ],
    )
    sim = ns.Simulation(model, {"child": 70, "adult": 1, "monk": 2})
    sim.run(hours=10)
    assert sim["anger"] == pytest.approx([70] * 70 + [50, 10, 10])
    assert sim.utility("anger") == pytest.approx([math.sqrt(0.7)] * 70 + [0.5, 0.01, 0.01])
    assert [sim.agent(index).type for index in (69, 70, 71)] == ["child", "adult", "monk"]
    with pytest.raises(ValueError, match="'chld'.*'child'"):
        ns.Simulation(model, {"chld": 1})
