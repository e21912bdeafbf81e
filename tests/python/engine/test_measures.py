"""A measure describes the step just ended."""

import numpy as np
import pytest

import needsim as ns


def office(step, **more):
    work = ns.Action("work", forced="at_work", until="hour >= 17")
    return ns.Model(
        **{"needs": [ns.Need("fun")]} | more,
        parameters={"at_work": "weekday < 5 and between(hour, 9, 17)"},
        actions=[work],
        start_hour=0,
        step_minutes=step,
    )


@pytest.mark.parametrize("step", [1, 30, 60])
def test_it_pairs_an_action_with_the_clock_of_its_own_step(step):
    measures = {"apart": "doing(work) != at_work", "all": "count(at_work)", "days": "day"}
    result = ns.Simulation(office(step), 3).run(days=7, bin_minutes=1440, measures=measures)
    assert (result.summary["apart.max"] == 0).all()
    assert result.series["all"].to_numpy() == pytest.approx([3 * 8 / 24] * 5 + [0] * 2)
    assert result.series["days"].to_numpy().tolist() == list(range(7))


def test_the_time_mood_and_levels_are_those_of_the_steps_end():
    worry = ns.DriveType("worry", equation=ns.ExpressionEquation(raw="hour", min=0, max=24))
    model = office(60, needs=[ns.Need("fun", decay=0.1, weight="1 + hour")], drive_types=[worry])
    measures = {"t": "time", "h": "hour", "m": "mood", "w": "mean(worry)", "f": "fun"}
    history = ns.Simulation(model).run(hours=3, measures=measures).history.squeeze()
    assert history["t"].to_numpy().tolist() == [0, 1, 2, 3]
    assert history["h"].to_numpy().tolist() == [0, 0, 1, 2]
    for measure, level in {"m": "mood", "w": "worry", "f": "fun"}.items():
        assert history[measure].to_numpy().tolist() == history[level].to_numpy().tolist()


def test_a_history_in_mid_step_has_the_clock_of_the_step_under_way():
    sim = ns.Simulation(office(60))
    sim.run(hours=2)
    history = sim.run(hours=1.5, measures={"h": "hour"}).history
    assert history["h"].to_numpy().ravel().tolist() == [1, 2, 3]


def test_its_aggregates_cover_those_for_whom_the_step_counts():
    model = ns.Model(
        parameters={"born": 0, "dies": 0, "size": 0},
        needs=[ns.Need("fun")],
        life=ns.Life(begins="time >= born", ends="time >= dies"),
        step_minutes=60,
    )
    lives = {"born": [0, 0, 1], "dies": [1, 2, 3], "size": [1, 10, 100]}
    sim = ns.Simulation(model, 3, overrides=lives, network=np.ones((3, 3)))
    measures = {
        "sum": "total(size * alive)",
        "heads": "count(alive)",
        "linked": "network_total(size)",
        "self": "alive",
    }
    summary = sim.run(hours=4, measures=measures).summary
    # The three steps count for agents 0 and 1, for 1 and 2, and for 2.
    assert summary["sum.mean"].tolist() == [11, (11 + 110) / 2, (110 + 100) / 2]
    assert summary["linked.mean"].tolist() == summary["sum.mean"].tolist()
    assert summary["heads.last"].tolist() == [2, 2, 1]
    assert summary["self.last"].tolist() == [0, 0, 0]
