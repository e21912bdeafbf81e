"""`fit` finds the numbers behind a day. Most days here come from a formula, not from a run."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from scipy.stats import norm

import needsim as ns

HOURS = np.arange(24.0)
RUN = {"days": 1, "threads": 1, "progress": False}


def shift(hours="between(hour - normal(0, spread), begin, begin + 8)", **more):
    """People work while `hours` holds, and are otherwise idle."""
    return ns.Model(
        needs=[ns.Need("duty", start=0)],
        actions=[ns.Action("work", when="on", until="not on", rates={"duty": 1e-3})],
        parameters={"begin": 6, "spread": 1, "extra": 0, "on": hours},
        step_minutes=15,
        start_hour=0,
        **more,
    )


def shares(begin, spread=1.0, hours=HOURS, width=1):
    """The share at work in each slot, when people decide at the start of each step."""
    steps = (np.asarray(hours)[:, None] + np.arange(0, width, 0.25)) % 24
    at_work = norm.cdf(steps, begin, spread) - norm.cdf(steps, begin + 8, spread)
    return pd.DataFrame({"hour": hours, "work": at_work.mean(axis=1)})


def waves(**more):
    """Nobody acts, and nothing is random, so measures are plain functions of the hour."""
    parameters = {"a": 0.5, "b": 0.5, "c": 0.5}
    needs = [ns.Need("calm")]
    return ns.Model(needs=needs, parameters=parameters, step_minutes=60, start_hour=0, **more)


def fit_wave(expression, observed, bounds, model=None, **more):
    """A measure is taken as each step ends, so the slot at hour h holds its value at h + 1."""
    frame = pd.DataFrame({"hour": HOURS, "wave": observed(HOURS + 1)})
    return ns.fit(model or waves(), bounds, frame, measures={"wave": expression}, **RUN, **more)


BOUNDS = {"begin": (4, 12), "spread": (0.2, 3)}


@pytest.fixture(scope="module")
def fitted():
    observed = shares(9, 1.5).sample(frac=1, random_state=0).set_index("hour")
    observed.iloc[3] = np.nan
    return observed, ns.fit(shift(), BOUNDS, observed, agents=200, budget=80, **RUN)


def test_it_recovers_the_numbers_behind_a_day(fitted):
    _, fit = fitted
    assert fit.values == pytest.approx({"begin": 9, "spread": 1.5}, abs=0.1)
    assert fit.model == shift().replace(fit.values)
    assert fit.rmse < 0.015
    assert fit.intervals.identified.all()
    assert fit.intervals.value.to_dict() == fit.values
    assert fit.met


def test_the_prediction_has_the_tables_form_and_is_that_of_new_people(fitted):
    observed, fit = fitted
    assert fit.check_seed != fit.attrs["seed"]
    simulation = ns.Simulation(fit.model, 200, worlds=fit.check_worlds, seed=fit.check_seed)
    day = simulation.run(days=1, record=0, bin_minutes=60).tempogram()
    pd.testing.assert_frame_equal(
        fit.predicted, day.loc[observed.index, ["work"]], check_names=False
    )
    assert fit.rmse == pytest.approx(((fit.predicted - observed) ** 2).mean().iloc[0] ** 0.5)
    assert fit.errors.to_dict() == {"work": fit.rmse}


def test_the_plot_draws_observed_against_fitted(fitted):
    observed, fit = fitted
    figure = fit.plot()
    line, dots = figure.axes[0].lines
    np.testing.assert_equal(line.get_xdata(), HOURS + 0.5)
    np.testing.assert_equal(line.get_ydata(), fit.predicted.sort_index().work.to_numpy())
    np.testing.assert_equal(dots.get_ydata(), observed.sort_index().work.to_numpy())
    pyplot.close(figure)


def test_its_displays_give_each_value(fitted):
    _, fit = fitted
    for text in (repr(fit), fit._repr_html_()):
        assert "2 of 2 paths identified" in text
        assert f"{fit.values['begin']:.4g}" in text


def test_it_goes_on_with_more_people_only_where_chance_matters(fitted):
    assert fitted[1].history.worlds.unique().tolist() == [1, 4, 16]
    exact = fit_wave("a * time / 24", lambda t: 0.3 * t / 24, {"a": (0, 1)})
    assert exact.stopped == "settled"
    assert exact.values["a"] == pytest.approx(0.3, abs=1e-4)
    assert (exact.history.worlds > 1).sum() == 1


@pytest.mark.parametrize("budget", [1, 2, 3, 7, 30])
def test_the_budget_is_kept_and_the_answer_is_never_worse_than_the_start(budget):
    fit = ns.fit(shift(), BOUNDS, shares(9), agents=50, budget=budget, **RUN)
    assert (len(fit.history), fit.stopped) == (budget, "budget")
    assert fit.history.iloc[0][list(BOUNDS)].tolist() == [6, 1]
    last = fit.history[fit.history.worlds == fit.check_worlds // 16]
    assert fit.values == last.loc[last.loss.idxmin(), list(BOUNDS)].to_dict()


def test_it_leaves_a_plateau_where_least_squares_has_no_slope():
    fit = fit_wave("max(a - 0.8, 0) * time / 24", lambda t: 0.1 * t / 24, {"a": (0, 1)})
    assert fit.values["a"] == pytest.approx(0.9, abs=1e-3)


def test_it_leaves_a_start_on_a_bound():
    fit = fit_wave("a * time / 24", lambda t: 0.9 * t / 24, {"a": (0.5, 1)}, budget=12)
    assert fit.values["a"] == pytest.approx(0.9, abs=1e-3)


def test_a_log_bound_finds_a_small_number():
    bounds = {"a": ns.log(1e-6, 1)}
    fit = fit_wave("exp(-1000 * a * time)", lambda t: np.exp(-0.2 * t), bounds)
    assert fit.values["a"] == pytest.approx(2e-4, rel=1e-2)


def test_groups_are_fitted_at_once_with_their_own_and_shared_paths():
    model = shift(agent_types=[ns.AgentType("lark"), ns.AgentType("owl"), ns.AgentType("other")])
    people = pd.DataFrame({"kind": ["owl", "lark", "other"] * 150})
    observed = pd.concat([shares(5, 1.5).assign(Kind="Lark"), shares(11, 1.5).assign(Kind="owl")])
    bounds = {"lark:begin": (4, 12), "owl:begin": (4, 12), "spread": (0.2, 3)}
    agents = ns.Population(people, type="kind")
    fit = ns.fit(model, bounds, observed, agents=agents, by="kind", budget=70, **RUN)
    assert list(fit.values.values()) == pytest.approx([5, 11, 1.5], abs=0.15)
    assert fit.predicted.Kind.tolist() == observed.Kind.tolist()
    assert np.abs(fit.predicted.work.to_numpy() - observed.work.to_numpy()).max() < 0.05


@pytest.mark.parametrize(
    "hours",
    [
        [22, 23, 24, 25],
        ["22:00", "23:00", "00:00", "01:00"],
        ["22:00", "23:00", "24:00", "01:00"],
        ["20:00", "21:00", "00:00", "01:00"],
        [str(pd.Timedelta(hours=hour)) for hour in (22, 23, 24, 25)],
        [str(time) for time in pd.date_range("2020-01-03 22:00", periods=4, freq="h")],
    ],
)
def test_the_small_hours_of_a_fridays_diary_are_on_saturday(hours):
    observed = pd.DataFrame({"hour": hours, "wave": [0.4, 0.4, 0.5, 0.5]})
    run = {**RUN, "measures": {"wave": "a * floor((time - 0.01) / 24)"}, "weekdays": [4]}
    fit = ns.fit(waves(), {"a": (0, 1)}, observed, **{**run, "days": 7})
    assert fit.predicted["wave"].tolist() == pytest.approx(observed["wave"].tolist(), abs=1e-3)
    with pytest.raises(ValueError, match="slot at 00:00.*never reach it"):
        ns.fit(waves(), {"a": (0, 1)}, observed, **{**run, "days": 5})


def test_only_the_chosen_weekdays_count():
    def fit(weekdays):
        observed = pd.DataFrame({"hour": [6, 7], "wave": 0.6})
        run = {**RUN, "days": 7, "measures": {"wave": "a if day < 5 else 2 * a"}}
        return ns.fit(waves(), {"a": (0, 1)}, observed, weekdays=weekdays, **run).values["a"]

    found = [fit(range(5)), fit([5, 6]), fit(None)]
    assert found == pytest.approx([0.6, 0.3, 0.6 * 7 / 9], abs=1e-3)


def test_slots_may_be_wide_and_run_over_midnight():
    observed = shares(10, hours=np.arange(4, 28, 3), width=3)
    fit = ns.fit(shift(), {"begin": (4, 12)}, observed, agents=400, budget=30, **RUN)
    assert fit.values["begin"] == pytest.approx(10, abs=0.1)


def test_a_level_of_0_to_100_weighs_no_more_than_one_of_0_to_1():
    model = ns.Model(
        needs=[ns.Need("calm", start="a")],
        drive_types=[ns.DriveType("worry", start="100 * a")],
        parameters={"a": 0.9},
        step_minutes=60,
    )
    observed = pd.DataFrame({"hour": HOURS, "calm": 0.2, "worry": 60, "mood": 0.5})
    fit = ns.fit(model, {"a": (0, 1)}, observed, **RUN)
    assert fit.values["a"] == pytest.approx(0.4, abs=1e-3)
    assert fit.errors.tolist() == pytest.approx([0.2, 20, 0], abs=0.1)


@pytest.mark.parametrize(
    ("target", "low", "high"), [((None, 0.2), 0.18, 0.2), ((0, 0.9), 0.599, 0.601)]
)
def test_a_target_is_met_too_and_costs_nothing_if_the_best_fit_meets_it(target, low, high):
    fit = fit_wave("a", lambda t: 0.6 + 0 * t, {"a": (0, 1)}, targets={"wave.mean": target})
    assert fit.met == {"wave.mean": True}
    assert low < fit.values["a"] < high
    assert fit.achieved["wave.mean"] == pytest.approx(fit.values["a"])


def test_a_target_out_of_reach_is_reported():
    fit = fit_wave("a", lambda t: 0.6 + 0 * t, {"a": (0, 1)}, targets={"wave.mean": 5}, budget=60)
    assert not fit.met
    assert "NOT met" in repr(fit)


def test_an_executor_and_a_checkpoint_change_nothing(tmp_path):
    def fit(observed=None, **more):
        observed = shares(9) if observed is None else observed
        return ns.fit(shift(), BOUNDS, observed, agents=20, budget=25, **{**RUN, **more})

    def stop_half_way(done):
        if done > 0.5:
            raise KeyboardInterrupt

    plain, path = fit(), tmp_path / "fit.checkpoint"
    with pytest.raises(KeyboardInterrupt):
        fit(checkpoint=path, progress=stop_half_way)
    seen = []
    with ThreadPoolExecutor(2) as executor:
        resumed = fit(checkpoint=path, executor=executor, progress=seen.append)
    size = path.stat().st_size
    for other in (resumed, fit(checkpoint=path)):
        for part in ("history", "intervals", "predicted"):
            pd.testing.assert_frame_equal(
                getattr(other, part), getattr(plain, part), check_exact=True
            )
    assert path.stat().st_size == size
    assert seen == sorted(seen)
    assert seen[-1] == 1
    with pytest.raises(ValueError, match="differs in its observed"):
        fit(shares(10), checkpoint=path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"days": 0.5}, "slot at 12:00, but the 0.5 days measured from 00:00 of day 0 never"),
        ({"weekdays": [5, 6]}, r"never reach it on the weekdays \[5, 6\]"),
        ({"observed": shares(9, hours=np.arange(72) / 3)}, "slots of 20 minutes.*steps of 15"),
        ({"bounds": {"step_minutes": (5, 30)}}, "step_minutes: cannot be fitted"),
        ({"bounds": {"begn": (4, 12)}}, "did you mean 'begin'"),
        ({"overrides": {"begin": 5}}, "begin: is varied"),
        ({"budget": 0}, "budget must be 1 or more"),
    ],
)
def test_a_fit_that_cannot_work_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        ns.fit(shift(), **{"bounds": BOUNDS, "observed": shares(9), **RUN, **change})


@pytest.mark.parametrize(
    ("run", "slot"),
    [
        ({"days": 23.5 / 24}, "23:00"),  # Its one step begins, and does not end.
        ({"days": 0.01}, "00:00"),
        ({"days": 23 / 24, "warmup_days": 700.5}, "11:00"),
    ],
)
def test_a_slot_in_which_no_measured_step_begins_is_refused(run, slot):
    observed = pd.DataFrame({"hour": HOURS, "calm": 1.0})
    with pytest.raises(ValueError, match=f"has the slot at {slot}, .* never reach it"):
        ns.fit(waves(), {"a": (0, 1)}, observed, budget=2, **{**RUN, **run})


NOISE = np.random.default_rng(0).normal(0, 0.01, 24)


def test_an_interval_is_about_that_of_linear_regression():
    slope = (HOURS + 1) / 24
    fit = fit_wave("a * time / 24", lambda t: 0.6 * t / 24 + NOISE, {"a": (0, 1)})
    (found,), (squares,), *_ = np.linalg.lstsq(slope[:, None], 0.6 * slope + NOISE, rcond=None)
    reach = 2.069 * np.sqrt(squares / 23 / (slope @ slope))
    row = fit.intervals.loc["a"]
    assert row.value == pytest.approx(found, abs=1e-4)
    assert 0.8 * reach < row.high - row.value < 2 * reach


def test_residuals_that_run_on_over_slots_widen_the_interval():
    def width(errors):
        row = fit_wave("a", lambda _: 0.6 + errors, {"a": (0, 1)}, budget=20).intervals.loc["a"]
        return row.high - row.low

    assert width(np.sort(NOISE)) > 2 * width(NOISE)


def test_a_search_that_was_cut_short_gives_an_interval_that_reaches_the_truth():
    fit = fit_wave("a * time / 24", lambda t: 0.6 * t / 24 + NOISE, {"a": (0, 1)}, budget=1)
    assert fit.intervals.low["a"] < 0.5 < 0.6 < fit.intervals.high["a"]


@pytest.mark.parametrize("pair", ["(a + b) / 2", "a * b"])
def test_paths_that_trade_off_are_not_identified_and_spoil_no_other(pair):
    bounds = {"a": (0, 2), "b": (0.4, 0.6), "c": (0, 1)}
    fit = fit_wave(
        f"{pair} * time / 24 + c", lambda t: 0.3 * t / 24 + 0.2 + NOISE, bounds, budget=60
    )
    assert fit.intervals.note.tolist() == ["trades off against b", "trades off against a", ""]
    assert fit.intervals.identified.tolist() == [False, False, True]
    assert fit.intervals.loc["a", ["low", "high"]].tolist() == [0, 2]
    assert 0.17 < fit.intervals.low["c"] < 0.2 < fit.intervals.high["c"] < 0.23


def test_a_path_on_a_bound_is_flagged():
    row = fit_wave("a", lambda _: 0.8 + NOISE, {"a": (0, 0.6)}, budget=30).intervals.loc["a"]
    assert (row.at_bound, row.identified, row.note) == (True, False, "lies on a bound")


def test_a_path_that_only_stirs_the_draws_is_not_identified():
    model = shift("between(hour - 4 * ((uniform(0, 1) + 10 * extra) % 1), begin, begin + 8)")
    model = model.replace({"on": model.get("on") + " and random() < 0.9"})
    observed = ns.Simulation(model, 2000, seed=9).run(days=1, record=0, bin_minutes=60).tempogram()
    bounds, run = {"begin": (4, 12), "extra": (0, 1)}, {"agents": 100, "budget": 15, **RUN}
    fits = [ns.fit(model, bounds, observed, seed=seed, **run) for seed in range(10)]
    times_identified = sum(fit.intervals.identified for fit in fits)
    assert times_identified["extra"] == 0
    assert times_identified["begin"] >= 9  # Now and then, noise passes for an effect.


def test_a_time_that_acts_only_from_step_to_step_is_found_within_its_step():
    model = shift("between(hour, begin, begin + 8)")
    row = ns.fit(model, {"begin": (4, 12)}, shares(9.9, 1e-6), **RUN).intervals.loc["begin"]
    assert row.identified
    assert 9.75 < row.value <= 10
    assert row.low < 9.9 < row.high


def test_it_finds_its_way_from_a_start_at_which_everybody_dies():
    model = waves(life=ns.Life(ends="a < 0.55 and time >= 3"))
    fit = fit_wave("a * time / 24", lambda t: 0.8 * t / 24, {"a": (0, 1)}, model)
    assert fit.values["a"] == pytest.approx(0.8, abs=1e-3)


@pytest.mark.parametrize(("targets", "named"), [(None, "observed"), ({"calm.min": 1}, "calm.min")])
def test_it_warns_if_its_check_has_worlds_in_which_nobody_lived(targets, named):
    model = waves(life=ns.Life(begins="uniform(0, 1) < 0.5"))
    with pytest.warns(UserWarning, match=f"{named}: in .* worlds .* nobody") as caught:
        fit = fit_wave("a", lambda t: 0.8 + 0 * t, {"a": (0, 1)}, model, targets=targets, worlds=8)
    assert [warning.filename for warning in caught] == [__file__]
    assert fit.values["a"] == pytest.approx(0.8, abs=1e-3)


def test_people_count_by_their_weights():
    people = ns.Population(pd.DataFrame({"b": [1, 0], "weight": [1, 3]}), weight="weight")
    fit = fit_wave("a * b", lambda t: 0.2 + 0 * t, {"a": (0, 1)}, agents=people)
    assert fit.values["a"] == pytest.approx(0.8, abs=1e-3)
