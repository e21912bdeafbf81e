"""`plot_sweep` and `plot_sensitivity`, on a need that is start - decay * hours."""

import numpy as np
import pandas as pd
import pytest
from display.drawn import words
from matplotlib import pyplot

import needsim as ns

MODEL = ns.Model(needs=[ns.Need("fun", decay=0.01)], step_minutes=60, start_hour=6)
DECAYS = np.array([0.01, 0.02, 0.03])


def swept(grid, metrics="fun.last", **setting):
    return ns.sweep(MODEL, grid, metrics, days=0.5, **setting)


def test_lines_go_along_the_first_path_in_order():
    grid = swept({"fun.decay": DECAYS[[2, 0, 1]], "fun.weight": [2], "fun.start": [1, 0.5]})
    figure = ns.plot_sweep(grid, "fun.last")
    for line, start in zip(figure.axes[0].lines, (1, 0.5), strict=True):
        np.testing.assert_allclose(line.get_xydata().T, [DECAYS, start - 12 * DECAYS])
    assert {"fun.last", "fun.decay", "fun.start", "0.5"} <= {*words(figure)}


def test_worlds_give_a_mean_and_a_band():
    starts = np.linspace(0.5, 1, 11)[:, None]
    grid = swept({"fun.decay": DECAYS}, worlds=11, overrides={"fun.start": starts})
    (ax,) = ns.plot_sweep(grid).axes
    np.testing.assert_allclose(ax.lines[0].get_ydata(), 0.75 - 12 * DECAYS)
    band = ax.collections[0].get_paths()[0].get_extents()
    assert (band.y0, band.y1) == pytest.approx((0.55 - 0.36, 0.95 - 0.12))


def test_a_first_that_never_held_is_the_end_in_some_worlds_and_a_gap_in_all():
    setting = {"measures": {"low": "fun < 0.5"}, "overrides": {"fun.start": [[0.51], [1]]}}
    grid = swept({"fun.decay": [0, 0.02]}, "low.first", worlds=2, **setting)
    (ax,) = ns.plot_sweep(grid).axes
    np.testing.assert_array_equal(ax.lines[0].get_ydata(), [np.nan, (1 + 12) / 2])
    assert ax.get_xlim()[0] <= 0


def test_many_lines_become_a_heat_map():
    starts = np.linspace(1, 0.6, 9)
    grid = swept({"fun.decay": DECAYS, "fun.start": starts})
    cells = ns.plot_sweep(grid).axes[0].collections[0].get_array()
    np.testing.assert_allclose(cells, starts[::-1, None] - 12 * DECAYS)
    assert len(ns.plot_sweep(grid, kind="lines").axes[0].lines) == 9


def test_a_series_goes_along_the_clock_with_a_line_for_each_point_and_group():
    people = ns.Population(pd.DataFrame({"age": ["$old", "young$"], "fun.start": [0.8, 1]}))
    grid = swept({"fun.decay": DECAYS}, agents=people, by="age", bin_minutes=240)
    figure = ns.plot_sweep(grid, "fun")
    # From 06:00, the bins hold 2, 4, 4 and 2 steps, each of which is measured at its end.
    middles = np.array([1, 4, 8, 11])
    line = figure.axes[0].lines[3]
    np.testing.assert_allclose(line.get_xydata().T, [middles, 1 - 0.02 * (middles + 0.5)])
    assert {"0.02, young$", "fun.decay,\nage", "12:00"} <= {*words(figure)}
    assert "12:00" in words(ns.plot_sweep(grid.sel(group="$old"), "fun", kind="heatmap"))


def test_a_selection_may_leave_only_groups_or_no_worlds():
    people = ns.Population(pd.DataFrame({"age": [70, 7], "fun.start": [0.8, 1]}))
    grid = swept({"fun.decay": DECAYS}, agents=people, by="age")
    _, ax = pyplot.subplots()
    assert ns.plot_sweep(grid.isel({"fun.decay": 0}).mean("world"), ax=ax) is ax.figure
    np.testing.assert_allclose(ax.lines[0].get_ydata(), [0.88, 0.68])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["7", "70"]


@pytest.fixture(scope="module")
def indices():
    bounds = {"fun.start": (0.88, 1), "fun.decay": (0, 0.03)}
    return ns.sensitivity(MODEL, bounds, ["fun.last", "idle.hours_per_day"], 256, days=0.5)


def test_bars_are_the_shares_of_the_variance_with_the_largest_first(indices):
    moved, still = ns.plot_sensitivity(indices).axes
    assert [label.get_text() for label in moved.get_yticklabels()] == ["fun.decay", "fun.start"]
    # The two ranges are 0.36 and 0.12, so the variances are as 9 to 1.
    assert [bar.get_width() for bar in moved.patches] == pytest.approx([0.9, 0.1] * 2, abs=0.02)
    (low, _), (high, _) = moved.collections[0].get_segments()[0]
    assert high - low == pytest.approx(2 * indices["ST_conf"][0, 1].item())
    assert still.get_title("left") == "idle.hours_per_day: never moved"
    assert len(ns.plot_sensitivity(indices.sel(metric="fun.last")).axes) == 1


def test_bad_input_is_refused_before_a_figure_is_made(indices):
    grid = swept({"fun.decay": DECAYS}, ["fun.last", "fun.min"])
    _, ax = pyplot.subplots()
    for call, message in [
        (lambda: ns.plot_sweep(grid["fun.last"]), "Dataset that sweep returns, got DataArray"),
        (lambda: ns.plot_sweep(grid, "fun.lats"), "has no 'fun.lats'.*fun.last"),
        (lambda: ns.plot_sweep(grid, 3), "metric must be a name"),
        (lambda: ns.plot_sweep(grid, kind="bars"), "kind must be"),
        (lambda: ns.plot_sweep(grid, kind="heatmap"), "two things that vary"),
        (lambda: ns.plot_sweep(grid.isel({"fun.decay": 0})), "no path, group or time"),
        (lambda: ns.plot_sweep(grid, ax=ax), "ax holds one metric"),
        (lambda: ns.plot_sweep(indices), "plot_sensitivity"),
        (lambda: ns.plot_sensitivity(grid), "plot_sweep"),
        (lambda: ns.plot_sensitivity(indices, "mood"), "has no 'mood'"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
    assert len(pyplot.get_fignums()) == 1


def test_a_log_axis_has_its_ticks_at_the_swept_values():
    model = ns.Model(needs=[ns.Need("fun")])
    grid = ns.sweep(model, {"fun.decay": [0.003, 0.006, 0.012, 0.024]}, "fun.last", days=1)
    (ax,) = ns.plot_sweep(grid).axes
    assert ax.get_xscale() == "log"
    assert " ".join(each.get_text() for each in ax.get_xticklabels()) == "0.003 0.006 0.012 0.024"
    assert ax.get_xticks().tolist() == [0.003, 0.006, 0.012, 0.024]
    assert not len(ax.get_xticks(minor=True))
