"""The tempogram's plot, and that of one series."""

import numpy as np
import pandas as pd
import pytest
from display.drawn import collection, words
from matplotlib import pyplot
from matplotlib.figure import Figure

import needsim as ns

SHIFTS = pd.DataFrame(
    {"job": ["$shop", "farm", "$shop"], "work.minutes": [60, 120, 180], "count": [3, 1, 1]}
)


def run(model, **options):
    sim = ns.Simulation(model, ns.Population(SHIFTS, weight="count"))
    return sim.run(**{"days": 2, "bin_minutes": 60, "by": "job", **options})


def height(ax, name, hour):
    """The share that an action's area has in the middle of that hour."""
    points = np.column_stack([np.full(1000, hour + 0.5), np.arange(0.0005, 1, 0.001)])
    return collection(ax, name).get_paths()[0].contains_points(points).mean()


def test_a_tempogram_has_a_stacked_day_for_each_group(timetable):
    figure = run(timetable).plot_tempogram()
    shop, farm = figure.axes
    assert [ax.get_title("left") for ax in figure.axes] == ["job = $shop", "job = farm"]
    assert [height(shop, "work", hour) for hour in (8, 9, 10, 12)] == [0, 1, 0.25, 0]
    assert (height(shop, "idle", 10), height(farm, "work", 10), height(farm, "sleep", 3)) == (
        0.75,
        1,
        1,
    )
    assert {"work", "sleep", "idle", "3 agents, weighted"} <= set(words(figure))


def test_the_observed_day_stands_beside_each_group_in_its_own_slots(timetable):
    observed = pd.DataFrame(
        {
            "Sleep": [0.1, 0.5, 0.2, 0.6],
            "job": ["farm", "farm", "$shop", "$shop"],
            "hour": ["12:00", "00:00", "12:00", "00:00"],
            "mood": 0.5,
        }
    )
    figure = run(timetable).plot_tempogram(observed, weekdays=range(5))
    titles = [ax.get_title("left") for ax in figure.axes]
    assert titles[:2] == ["job = $shop, simulated", "job = $shop, observed"]
    seen = [height(ax, "sleep", hour) for ax in figure.axes[1::2] for hour in (11, 12)]
    assert seen == [0.6, 0.2, 0.5, 0.1]
    assert "3 agents, weighted, Monday to Friday" in words(figure)


@pytest.mark.parametrize(("hours", "share"), [(range(24), 0), (range(4, 28), 1)])
def test_the_simulated_day_has_the_night_that_the_diary_has(timetable, hours, share):
    fridays = timetable.replace({"sleep.when": "hour == 22 and weekday == 4"})
    observed = pd.DataFrame({"hour": hours, "sleep": 0.5})
    ax = run(fridays, by=None, days=6).plot_tempogram(observed, weekdays=[4]).axes[0]
    assert [height(ax, "sleep", hour) for hour in (23, 3, 4)] == [1, share, 0]


def test_observed_slots_may_run_over_midnight(timetable):
    observed = pd.DataFrame({"hour": [4, 16], "sleep": [0.2, 0.7]})
    ax = run(timetable, by=None).plot_tempogram(observed).axes[1]
    assert [height(ax, "sleep", hour) for hour in (3, 4, 15, 16, 23)] == [0.7, 0.2, 0.2, 0.7, 0.7]


@pytest.mark.parametrize("by", [None, "job"])
def test_a_tempogram_can_be_the_observed_day_of_another(timetable, by):
    result = run(timetable, by=by)
    simulated, observed = result.plot_tempogram(result.tempogram()).axes[:2]
    assert height(observed, "work", 10) == height(simulated, "work", 10) > 0


def test_daily_mood_is_a_line_for_each_group_with_a_band_over_worlds():
    model = ns.Model(needs=[ns.Need("fun")], step_minutes=60, start_hour=0)
    decay = np.linspace(0, 0.01, 11)[:, None] * [0.5, 1]
    people = ns.Population(pd.DataFrame({"job": ["a", "b"]}))
    sim = ns.Simulation(model, people, worlds=11, overrides={"fun.decay": decay})
    (ax,) = sim.run(days=2, bin_minutes=1440, by="job").plot_series("mood").axes
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "b"]
    # A day's samples end the hours 1 to 24, whose mean is 12.5.
    for line, band, pace in zip(ax.lines, ax.collections, (0.5, 1), strict=True):
        assert line.get_xdata().tolist() == [12, 36]
        assert line.get_ydata() == pytest.approx(1 - pace * 0.005 * np.array([12.5, 36.5]))
        corners = band.get_paths()[0].vertices
        edges = np.unique(corners[corners[:, 0] == 36, 1])
        assert edges == pytest.approx(1 - pace * 36.5 * np.array([0.009, 0.001]))


def test_a_day_that_the_run_covers_in_part_is_marked(timetable):
    ax = Figure().subplots()
    assert run(timetable, by=None, bin_minutes=1440).plot_series("sleep", ax=ax) is ax.figure
    assert ax.lines[0].get_ydata() == pytest.approx([2 / 16, 8 / 24, 6 / 8])
    assert ax.collections[0].get_offsets()[:, 0].tolist() == [8, 44]
    assert "hollow" in ax.get_title("left")


@pytest.mark.parametrize(
    ("options", "plot", "message"),
    [
        ({}, lambda result: result.plot_series("mod"), "did you mean 'mood'"),
        ({}, lambda result: result.plot_series("food"), "food is a stock.*measures="),
        ({"bin_minutes": None}, lambda result: result.plot_series("mood"), "`bin_minutes`"),
        ({"bin_minutes": None}, lambda result: result.plot_tempogram(), "`bin_minutes`"),
        ({"hours": 0.01}, lambda result: result.plot_series("mood"), "no step ended"),
        ({"hours": 0.01}, lambda result: result.plot_tempogram(), "nobody lived a step"),
        (
            {},
            lambda result: result.plot_tempogram(pd.DataFrame({"hour": [0, 12], "mood": 0.5})),
            "no action's share",
        ),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_what_to_change(household, options, plot, message):
    result = ns.Simulation(household).run(**{"hours": 2, "bin_minutes": 60, **options})
    with pytest.raises(ValueError, match=message):
        plot(result)
    assert pyplot.get_fignums() == []
