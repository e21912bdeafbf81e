import pytest
from display.drawn import parsed, rows_of, text_of

import needsim as ns


def test_a_model_shows_every_declaration_and_expression():
    village = ns.example("village")
    text = text_of(village)
    for name in (*village.level_names, *village.action_names, *village.parameters, "child"):
        assert name in text.split()
    assert f"until {village.get('eat.until')}" in text
    assert "warning" not in text


def test_a_model_shows_its_warnings(household):
    assert "fun: no action can relieve" in text_of(household.replace({"play.rates.fun": -1}))


def test_a_comment_does_not_swallow_the_rest_of_an_expression():
    assert "decay 1 + 2" in text_of(ns.Model(needs=[ns.Need("a", decay="1  # one\n + 2")]))


def test_a_simulation_shows_a_gauge_and_bars_for_its_first_agents():
    model = ns.Model(
        needs=[ns.Need("fun", start=0.9, decay=0.1)],
        drive_types=[ns.DriveType("dread", start=30)],
        stocks=[ns.Stock("food", start=12)],
    )
    simulation = ns.Simulation(model, 1000, worlds=2)
    simulation.run(hours=1.5)
    simulation["dread", 0, 1] = 85
    tree, text = parsed(simulation), text_of(simulation)
    moods = [gauge.get("aria-label") for gauge in tree.iter("svg")]
    assert (len(moods), moods[1]) == (4, f"mood {(0.75 + 0.15) / 2:.2f}")
    styles = "".join(span.get("style", "") for span in tree.iter("span"))
    assert [styles.count(f"width:{percent}.0%") for percent in (75, 30, 85)] == [4, 3, 1]
    assert "2 worlds of 1,000 agents, day 0, 09:30" in text
    assert "food 12" in text


def test_a_simulation_without_agents_shows_its_stocks(household):
    assert "food 14" in text_of(ns.Simulation(household, 0))


def test_a_simulation_that_has_faulted_says_so():
    simulation = ns.Simulation(ns.Model(needs=[ns.Need("a", weight="sqrt(a - 0.5)")]))
    simulation["a"] = 0
    assert "cannot be read" in text_of(simulation)


def test_a_result_shows_the_metrics_that_it_has(timetable):
    simulation = ns.Simulation(timetable, 2)
    rows = rows_of(simulation.run(days=1, measures={"late": "hour >= 23", "lost": "fun < 0"}))
    assert rows["fun"][1:] == ["0.76", "0.99", "0.76"]
    assert rows["sleep"] == ["8.00", "1.00", "0.00"]
    assert (rows["late"][-1], rows["lost"][-1]) == ("15.50", "never")  # The step from 23:00.
    some = simulation.run(days=1, metrics="work.hours_per_day", record=0)
    assert rows_of(some) == {"action": ["hours/day"], "work": ["3.00"]}
    assert "from hour 24" in text_of(some)


def test_a_level_on_a_tiny_scale_is_not_rounded_away():
    model = ns.Model(needs=[ns.Need("a", start=1e-5)])
    assert rows_of(ns.Simulation(model).run(hours=1))["a"] == ["1e-05"] * 4


def test_an_empty_result_says_why(timetable):
    assert "no agents" in text_of(ns.Simulation(timetable, 0).run(days=1))
    assert "No step ended" in text_of(ns.Simulation(timetable).run(hours=0.1))


@pytest.mark.parametrize(
    ("curve", "marks"),
    [
        (ns.curves.Logistic(10, 0.5), ["1", "0", "0", "1"]),
        (ns.curves.Points([(0, -5), (24, 20)]), ["20", "-5", "0", "24"]),
        (ns.curves.Points([(0, 0), (1, 0)]), ["1", "0", "0", "1"]),
        (ns.curves.Power("k"), []),
    ],
)
def test_a_curve_shows_a_chart_with_its_ranges(curve, marks):
    assert [text.text for text in parsed(curve).iter("text")] == marks
    assert repr(curve) in text_of(curve)


def test_a_tuning_shows_which_targets_are_met():
    targets = {"hunger.last": (0.4, 0.6), "fun.last": (0.9, 1)}
    tuning = ns.tune(ns.example("basic"), {"hunger.decay": (0, 0.04)}, targets, budget=60, days=1)
    rows = rows_of(tuning)
    assert (rows["hunger.last"][-1], rows["fun.last"][-1]) == ("met", "not met")
    assert 0.4 / 24 <= float(rows["hunger.decay"][0]) <= 0.6 / 24
    assert "1 of 2 targets met" in text_of(tuning)


def test_users_text_is_never_markup(household):
    name = '<i title="x">Ann & $b$</i>'
    simulation = ns.Simulation(household.replace({"eat.when": "hunger <energy> 0"}), 0)
    simulation.add_agent(name)
    curve = ns.curves.Power(f"2 # {name}")
    assert name in text_of(simulation)
    assert name in text_of(curve)
    assert name in parsed(curve).find("svg").get("aria-label")
    assert "hunger <energy> 0" in text_of(simulation.model)
    assert "mathjax_ignore" in parsed(simulation).get("class")
