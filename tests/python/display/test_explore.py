"""Sliders over a plot. Without actions, a need is 1 - decay * hours."""

import dataclasses
import io
import math
import subprocess
import sys
from itertools import pairwise

import ipywidgets
import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from matplotlib import image, pyplot

import needsim as ns

PET = ns.Model(
    needs=[ns.Need("fun", decay="0.02 * pace")],
    stocks=[ns.Stock("food", start=1, rate=1)],
    parameters={"pace": 1},
    step_minutes=10,
)
WORKER = ns.Model(
    needs=[ns.Need("fun", decay=0.5, start=0)],
    actions=[
        ns.Action("play", rates={"fun": 0.001}, when="hour < ends", until="hour >= ends"),
    ],
    parameters={"ends": 6},
    start_hour=0,
    step_minutes=30,
)
PACE = {"pace": (0, 4)}


def pixels(explorer):
    return image.imread(io.BytesIO(explorer.image.value))


def words(explorer):
    return "".join(each.value for each in explorer.children if isinstance(each, ipywidgets.HTML))


def test_the_model_the_run_and_the_one_picture_follow_a_slider():
    explorer = ns.explore(PET, PACE, hours=10, metrics=["fun.last"])
    picture, before = explorer.image, explorer.image.value
    explorer.sliders["pace"].value = 3
    assert explorer.model == explorer.result.model == PET.replace({"pace": 3})
    assert explorer.result.summary["fun.last"].item() == pytest.approx(1 - 0.06 * 10)
    assert picture.value != before
    assert [each for each in explorer.children if isinstance(each, ipywidgets.Image)] == [picture]
    assert ">0.4<" in words(explorer)
    assert ">0.8<" in words(explorer)
    assert pyplot.get_fignums() == []


def test_a_picture_holds_nothing_of_earlier_moves_and_reset_runs_once():
    explorer = ns.explore(PET, {**PACE, "fun.start": (0, 1)}, hours=10)
    first, drawn = explorer.image.value, []
    explorer.sliders["pace"].value = 3
    explorer.sliders["fun.start"].value = 0.5
    explorer.image.observe(drawn.append, "value")
    explorer.reset()
    assert [change.new for change in drawn] == [first]
    assert explorer.model == PET


def test_an_axis_grows_to_hold_its_line_and_does_not_shrink_again():
    explorer = ns.explore(PET, {"food.rate": (0, 10)}, hours=10, levels="food")
    frames = []
    for rate in (1, 0.5, 10, 1):
        explorer.sliders["food.rate"].value = rate
        frames.append(pixels(explorer)[:, :30])  # The axis's numbers.
    assert [np.array_equal(*pair) for pair in pairwise(frames)] == [True, False, True]


def test_the_rows_of_events_are_those_of_the_run_that_is_drawn():
    """Of 13 events the rarest has no row, so a slider can change which rows there are."""
    events = [ns.Event(f"e{index}", per_hour=3) for index in range(12)]
    model = dataclasses.replace(PET, events=[*events, ns.Event("last", per_hour=0)])
    bounds = {"last.per_hour": (0, 9)}
    explorer = ns.explore(model, bounds, hours=12, levels="fun")
    explorer.sliders["last.per_hour"].value = 9
    assert (
        explorer.image.value
        == ns.explore(explorer.model, bounds, hours=12, levels="fun").image.value
    )


def test_the_tempogram_follows_and_the_observed_day_stays():
    observed = pd.DataFrame({"hour": [0, 12], "play": [0.25, 0]})
    explorer = ns.explore(WORKER, {"ends": (1, 23)}, days=1, bin_minutes=60, observed=observed)

    def play_areas():
        is_play = np.isclose(pixels(explorer)[..., :3], mpl.colors.to_rgb("#e69f00")).all(axis=-1)
        middle = round(0.47 * is_play.shape[1])
        return is_play[:, :middle].sum(), is_play[:, middle:].sum()

    simulated, seen = play_areas()
    explorer.sliders["ends"].value = 12
    assert play_areas() == (pytest.approx(2 * simulated, rel=0.02), seen)
    assert seen == pytest.approx(simulated * (0.25 * 12) / 6, rel=0.05)


def test_each_slider_suits_its_field_and_starts_at_the_models_number():
    bounds = {
        "pace": ns.log(0.03, 100),
        "fun.decay": (0, 0.5),
        "fun.start": (0, 0.5),
        "food.start": (0.0123, 7),
        "decider.plan_depth": (1, 8),
        "step_minutes": (5, 12),
    }
    explorer = ns.explore(PET, bounds, hours=2)
    sliders = explorer.sliders
    assert [*explorer.values.values()] == [1, 0.25, 0.5, 1, 5, 10]
    assert isinstance(sliders["decider.plan_depth"], ipywidgets.IntSlider)
    assert [step for _, step in sliders["step_minutes"].options] == [5, 6, 8, 9, 10, 12]
    assert (10 ** sliders["pace"].min, sliders["pace"].max) == pytest.approx((0.03, 2))
    # A browser keeps only values that lie on a step.
    for slider, start in [(sliders["pace"], math.log10(1)), (sliders["food.start"], 1)]:
        steps = (start - slider.min) / slider.step
        assert steps == pytest.approx(round(steps))


@pytest.mark.parametrize(
    ("path", "bad", "message"), [("fun.start", 2, "must lie in 0..1"), ("pace", -2, "NaN")]
)
def test_a_value_that_fails_is_told_and_loses_nothing(path, bad, message):
    model = PET.replace({"fun.decay": "sqrt(pace + fun) / 100"})
    explorer = ns.explore(model, {path: (-2, 2)}, hours=2)
    picture, result = explorer.image.value, explorer.result
    explorer.sliders[path].value = bad
    assert message in str(explorer.error)
    assert message in words(explorer)
    assert (explorer.image.value, explorer.result) == (picture, result)
    explorer.sliders[path].value = 0.5
    assert (explorer.error, explorer.result.model.get(path)) == (None, 0.5)
    assert message not in words(explorer)


def test_a_plot_of_your_own_is_drawn_and_its_fault_is_shown_as_text():
    def plot(result):
        ax = pyplot.subplots(figsize=(2, 1))[1]
        if result.model.get("pace") > 2:
            raise KeyError("<b>fast</b>")
        return ax

    explorer = ns.explore(PET, PACE, hours=1, plot=plot)
    assert pixels(explorer).shape[:2] == (144, 288)
    explorer.sliders["pace"].value = 3
    assert "KeyError: &#x27;&lt;b&gt;fast" in words(explorer)
    assert pyplot.get_fignums() == []


def test_it_runs_what_a_simulation_of_the_same_arguments_runs():
    people = ns.Population(pd.DataFrame({"pace": [1, 2, 3], "home": [0, 1, 0]}), household="home")
    given = {"worlds": 2, "seed": 4, "overrides": {"fun.start": "uniform(0.8, 1)"}, "threads": 1}
    measured = {"hours": 3, "measures": {"lack": "1 - fun"}}
    bounds = {"food.rate": (0, 2)}
    explorer = ns.explore(PET, bounds, agents=people, warmup_days=0.25, **given, **measured)
    explorer.sliders["food.rate"].value = 2
    simulation = ns.Simulation(PET.replace({"food.rate": 2}), people, **given)
    simulation.run(hours=6)
    assert explorer.result.summary.equals(simulation.run(**measured).summary)


def test_the_style_in_force_at_first_stays_when_the_frame_is_made_anew():
    with pyplot.style.context("dark_background"):
        explorer = ns.explore(PET, {"start_hour": (0, 23)}, hours=4, levels=["fun"])
    before = pixels(explorer)
    explorer.sliders["start_hour"].value = 20
    assert not np.array_equal(pixels(explorer), before)
    assert pixels(explorer)[0, 0].tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"dyas": 3}, "did you mean 'days'"),
        ({"overrides": {"pace": 2}}, "the override of pace would hide every value"),
        ({"agents": ns.Population(pd.DataFrame({"pace": [1]}))}, "column for pace would hide"),
        ({"weekdays": [0]}, "give bin_minutes"),
        ({"levels": "fun", "plot": print}, "give one"),
        ({"plot": lambda result: None}, "must return a Matplotlib figure"),
        ({"hours": 0.01}, "no step of 10 minutes"),
    ],
)
def test_a_bad_argument_is_raised_at_once(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        ns.explore(PET, PACE, **arguments)


def test_without_ipywidgets_only_explore_fails_and_says_how_to_get_it():
    code = "import sys; sys.modules['ipywidgets'] = None; import needsim; needsim.explore(0, 0)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=120)
    assert "ImportError: explore needs ipywidgets; run `pip install ipywidgets`" in done.stderr
