"""Networks, places and joint actions in experiments."""

from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import needsim as ns
from needsim.experiments.experiment import Experiment
from needsim.experiments.points import Points
from needsim.experiments.sizes import Cost

IDS = list("gfedcba")
FRAME = pd.DataFrame({"home": [1, 2, 1, 3, 2, 1, 1], "wgt": [1, 2, 1, 3, 1, 1, 2]}, index=IDS)
PEOPLE = ns.Population(FRAME, household="home", weight="wgt")
FRIENDS = nx.path_graph("abcdefg")
HOUSE = ns.example("house")
SOCIABLE = HOUSE.replace({"social.decay": "0.03 + 0.2 * (mood - network_mean(mood))"})
#: Each purse gains `gift` an hour from each friend, so the mean gains 12/7 of it.
GIVING = ns.Model(
    needs=[ns.Need("fun", decay="0.1 * gift * network_total(1)")],
    attributes=[ns.Attribute("purse", max=1000, rate="network_total(gift)")],
    parameters={"gift": 0.1},
    start_hour=0,
    step_minutes=60,
)
LINKED = {"days": 1, "agents": ns.Population(FRAME), "network": FRIENDS}
A_DAY = 24 * 12 / 7


def test_a_point_with_a_network_equals_its_simulation(check_sweep):
    grid = {"fun.decay": [0.02, 0.1], "bathroom.seats": [0, 1], "chat.participants": [2, 3]}
    metrics = ["mood.mean", "chat.hours_per_day"]
    options = {"days": 1, "warmup_days": 0.3, "worlds": 2, "agents": PEOPLE, "network": FRIENDS}
    swept = check_sweep(SOCIABLE, grid, metrics, 1e-14, **options)
    assert len(np.unique(swept["mood.mean"])) == swept["mood.mean"].size
    with ThreadPoolExecutor(2) as pool:
        assert ns.sweep(SOCIABLE, grid, metrics, executor=pool, **options).identical(swept)


@pytest.mark.parametrize("aggregate", ["mean(mood)", "network_mean(mood)", "count(mood > 0.8) / 4"])
def test_weights_that_reach_others_through_an_aggregate_are_each_run(check_sweep, aggregate):
    model = ns.example("household").replace({"fun.decay": f"0.4 * (1 - {aggregate})"})
    model = model.replace({f"{name}.utility": "x**2" for name in model.drive_names})
    grid = {"hunger.weight": [0.1, 1, 3, 9]}
    options = {"days": 1, "agents": PEOPLE, "network": FRIENDS}
    swept = check_sweep(model, grid, ["mood.mean", "fun.mean"], 1e-14, **options)
    assert len(np.unique(swept["fun.mean"])) == 4


def test_weights_still_share_one_run_where_an_aggregate_reads_no_mood(runs):
    model = ns.example("basic").replace({"fun.decay": "0.1 * network_mean(hunger)"})
    ns.sweep(model, {"hunger.weight": [0.1, 1, 3, 9]}, "mood.mean", **LINKED)
    assert runs == [(1, 7)]


def test_points_and_sensitivity_read_the_network():
    table = ns.sweep_points(GIVING, {"gift": [1, 2]}, "purse.last", **LINKED)
    np.testing.assert_allclose(table["purse.last"], [A_DAY, 2 * A_DAY])
    assert table.attrs["network"].startswith("12 links")
    bounds = {"gift": (0, 1), "purse.start": (0, A_DAY)}  # Each adds as much as the other.
    indices = ns.sensitivity(GIVING, bounds, "purse.last", 128, **LINKED)
    np.testing.assert_allclose(indices["ST"], 0.5, atol=0.05)


def test_tune_and_fit_read_the_network():
    tuned = ns.tune(GIVING, {"gift": (0, 5)}, {"purse.last": 3 * A_DAY}, **LINKED)
    assert tuned.values["gift"] == pytest.approx(3, rel=0.02)
    observed = pd.DataFrame({"hour": range(24), "purse": 3 * A_DAY * np.arange(1, 25) / 24})
    fitted = ns.fit(GIVING, {"gift": (0, 5)}, observed, budget=200, **LINKED)
    assert fitted.values["gift"] == pytest.approx(3, rel=1e-3)


def test_explore_keeps_the_network_that_it_was_given():
    graph = FRIENDS.copy()
    widget = ns.explore(GIVING, {"gift": (0, 5)}, **{**LINKED, "network": graph})
    graph.clear_edges()
    widget.sliders["gift"].value = 2
    assert widget.result.summary["purse.last"].mean() == pytest.approx(2 * A_DAY)


def test_assertions_read_the_network_and_their_replay_names_it():
    ns.testing.assert_always(GIVING, "network_total(1) <= 2", **LINKED)
    ns.testing.assert_metric(GIVING, "purse.last", 0.099 * A_DAY, 0.101 * A_DAY, **LINKED)
    with pytest.raises(AssertionError, match="(?s)id 'g'.*network=network"):
        ns.testing.assert_never(GIVING, "network_total(1) == 1", **LINKED)


def test_an_experiment_without_the_network_that_its_model_reads_is_refused():
    with pytest.raises(ns.ModelError, match="there is no network"):
        ns.sweep(GIVING, {"gift": [1, 2]}, "purse.last", days=1)


def test_a_checkpoint_knows_its_links_in_any_form_and_refuses_others(tmp_path, runs):
    def sweep(network):
        options = {**LINKED, "network": network, "checkpoint": tmp_path / "kept"}
        return ns.sweep(GIVING, {"gift": [1, 2]}, "purse.last", **options)

    first = sweep(FRIENDS)
    runs.clear()
    matrix = nx.to_numpy_array(FRIENDS, IDS)
    assert sweep(matrix).identical(first)
    assert runs == []
    for other in (2 * matrix, np.roll(matrix, 1, axis=1), None):
        with pytest.raises(ValueError, match="differs in its network"):
            sweep(other)


def test_a_task_holds_fewer_worlds_where_each_has_many_links():
    def task_worlds(network):
        experiment = Experiment.of(GIVING, None, 1, 300, 1, 0, 0, None, 1).with_network(network)
        return Cost.of(experiment, GIVING, Points.of({})).task_worlds

    assert task_worlds(np.ones((300, 300))) < task_worlds(np.eye(300)) / 10


def test_the_network_travels_once_to_a_worker(python):
    python(
        """
        import pickle
        from concurrent.futures import ProcessPoolExecutor
        import numpy as np
        import needsim as ns

        class Weighing(ProcessPoolExecutor):
            def submit(self, *task):
                sizes.append(len(pickle.dumps(task)))
                return super().submit(*task)

        sizes, links = [], np.random.default_rng(0).random((200, 200))
        need = ns.Need("n", start="uniform(0, 1)", decay="0.1 * network_mean(n)")
        call = ns.Model(needs=[need], step_minutes=60), {"n.weight": [1]}, "n.min"
        options = {"days": 1, "agents": 200, "worlds": 8, "network": links}
        with Weighing(1) as pool:
            assert ns.sweep(*call, executor=pool, **options).identical(ns.sweep(*call, **options))
        assert len(sizes) >= 4 and sum(sizes) < 1.2 * 12 * links.size, sizes
        """
    )


def test_tune_searches_the_whole_numbers_of_seats():
    wash = ns.Action("wash", forced=True, minutes=60, place="bath")
    model = ns.Model(needs=[ns.Need("fun")], places=[ns.Place("bath")], actions=[wash])
    tuning = ns.tune(
        model, {"bath.seats": (1, 8)}, {"wash.hours_per_day": 24 * 5 / 8}, days=1, agents=8
    )
    assert tuning.values == {"bath.seats": 5}
