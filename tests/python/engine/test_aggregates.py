"""Who can read an aggregate, and what it gives."""

import numpy as np
import pandas as pd
import pytest

import needsim as ns

HOMES = np.array(["a", "b", "a", "c", "a", "b"])
SKILL = np.array([1.0, 2, 4, 8, 16, 32])
PEOPLE = ns.Population(pd.DataFrame({"home": HOMES, "skill": SKILL}), household="home")
TOGETHER = (HOMES[:, None] == HOMES).astype(float)
#: Agent 3 has no links, and agent 5 gives a weight to itself.
LINKS = np.zeros((6, 6))
LINKS[[0, 0, 1, 2, 4, 5, 5], [1, 3, 0, 5, 2, 4, 5]] = [1, 3, 2, 1, 0.5, 1, 1]


def total(values):
    return TOGETHER @ values


def mean(values):
    return total(values) / TOGETHER.sum(axis=1)


def network_mean(values):
    sums = LINKS.sum(axis=1)
    return np.divide(LINKS @ values, sums, out=values.copy(), where=sums > 0)


EXPECTED = {
    "count(skill > 3)": total(SKILL > 3),
    "total(skill)": total(SKILL),
    "mean(skill)": mean(SKILL),
    "network_total(skill)": LINKS @ SKILL,
    "network_mean(skill)": network_mean(SKILL),
    "mean((skill - mean(skill))**2)": mean((SKILL - mean(SKILL)) ** 2),
    "network_mean(network_mean(skill))": network_mean(network_mean(SKILL)),
    "network_total(total(skill))": LINKS @ total(SKILL),
    "total(network_mean(skill))": total(network_mean(SKILL)),
}
each_aggregate = pytest.mark.parametrize("aggregate", EXPECTED)
each_of_a_household = pytest.mark.parametrize(
    "aggregate", [text for text in EXPECTED if not text.startswith("network")]
)


def living(parameters=None, **fields):
    fields = {"needs": [ns.Need("rest")], "step_minutes": 30, **fields}
    model = ns.Model(parameters={"skill": 0, **(parameters or {})}, **fields)
    return ns.Simulation(model, PEOPLE, network=LINKS)


def purse(**fields):
    return [ns.Attribute("purse", max=1000, **fields)]


@each_aggregate
def test_a_rate_and_a_measure_read_it(aggregate):
    sim = living(attributes=purse(rate=aggregate))
    summary = sim.run(hours=2, measures={"seen": aggregate}).summary
    np.testing.assert_allclose(sim["purse"], 2 * EXPECTED[aggregate])
    np.testing.assert_allclose(summary["seen.mean"], EXPECTED[aggregate])


@each_of_a_household
def test_a_stock_and_a_households_event_read_it_once_a_household(aggregate):
    gift = ns.Event("gift", scope="household", when=f"{aggregate} > 0", changes={"pot": aggregate})
    sim = living(stocks=[ns.Stock("pot", rate=aggregate)], events=[gift])
    sim.run(hours=2)
    np.testing.assert_allclose(sim["pot"], 3 * EXPECTED[aggregate][[0, 1, 3]])


@each_aggregate
def test_an_agents_event_reads_it(aggregate):
    expected = EXPECTED[aggregate]
    gift = ns.Event("gift", when=f"{aggregate} > {expected.mean()}", changes={"purse": aggregate})
    sim = living(attributes=purse(), events=[gift])
    sim.run(hours=2)
    np.testing.assert_allclose(sim["purse"], expected * (expected > expected.mean()))


@each_aggregate
def test_life_reads_it_before_anybody_goes(aggregate):
    expected = EXPECTED[aggregate]
    sim = living(life=ns.Life(ends=f"{aggregate} > {expected.mean()}"))
    sim.run(hours=0.5)
    np.testing.assert_array_equal(sim.alive, expected <= expected.mean())


class Envy(ns.DriveTypeEquation):
    def get_equation_raw_level(self, agent):
        return agent["others"]

    def get_equation_min(self, agent):
        return 0

    def get_equation_max(self, agent):
        return 1000

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        return 0


class VectorizedEnvy(Envy):
    vectorized = True


@each_aggregate
@pytest.mark.parametrize(
    "equation", [ns.ExpressionEquation(raw="others", min=0, max=1000), Envy(), VectorizedEnvy()]
)
def test_an_equation_reads_it(aggregate, equation):
    sim = living({"others": aggregate}, drive_types=[ns.DriveType("envy", equation=equation)])
    summary = sim.run(hours=1).summary
    np.testing.assert_allclose(summary["envy.mean"], 100 - EXPECTED[aggregate] / 10)


def test_only_the_living_are_in_an_aggregate():
    sim = living(stocks=[ns.Stock("pot", rate="1 + mean(skill)")])
    sim.remove_agent([1, 3])
    np.testing.assert_array_equal(sim.evaluate("total(skill)")[[0, 5]], [21, 32])
    np.testing.assert_array_equal(sim.evaluate("network_mean(skill)")[[0, 2]], [1, 32])
    sim.run(hours=1)
    np.testing.assert_allclose(sim["pot"], [8, 33, 1])


def test_a_stock_is_paid_for_exactly_the_time_worked():
    farm = ns.Action("farm", forced="skill < 5 and between(hour, 9, 11)", until="hour >= 11")
    sim = living(stocks=[ns.Stock("pot", rate="2 * count(doing(farm))")], actions=[farm])
    sim.run(days=1)
    np.testing.assert_allclose(sim["pot"], [8, 4, 0])


@pytest.mark.parametrize("function", ["mean", "total", "network_mean"])
@pytest.mark.parametrize("through", ["parameters", "mood"])
def test_a_cycle_through_an_aggregate_is_refused(function, through):
    fields = {
        "parameters": {"parameters": {"a": f"{function}(b)", "b": "a + 1"}},
        "mood": {"needs": [ns.Need("rest", weight=f"1 + {function}(mood)")]},
    }[through]
    with pytest.raises(ns.ModelError, match="cycle|itself"):
        living(**fields)


@pytest.mark.parametrize(
    "fields",
    [
        {"stocks": [ns.Stock("pot", rate="network_total(skill)")]},
        {"needs": [ns.Need("rest", start="mean(skill) / 100")]},
    ],
)
def test_a_field_that_cannot_read_an_aggregate_is_named(fields):
    with pytest.raises(ns.ModelError, match=r"^(pot\.rate|rest\.start)"):
        living(**fields)


@each_aggregate
def test_an_override_a_save_and_a_sweep_bring_it_to_a_model_that_had_none(aggregate, tmp_path):
    plain = living(attributes=purse())
    plain.fork({"purse.rate": aggregate}).save(tmp_path / "saved")
    sim = ns.Simulation.load(tmp_path / "saved")
    sim.run(hours=3)
    np.testing.assert_allclose(sim["purse"], 3 * EXPECTED[aggregate])
    grid, options = {"purse.rate": [1, aggregate]}, {"agents": PEOPLE, "network": LINKS}
    swept = ns.sweep(plain.model, grid, "purse.last", days=1 / 8, **options)
    np.testing.assert_allclose(swept["purse.last"][:, 0], [3, 3 * EXPECTED[aggregate].mean()])


def test_a_read_aggregate_has_the_draws_of_those_who_were_not_deciding():
    def luck(*actions):
        need = ns.Need("fun", start=0)
        parameters = {"luck": "mean(random())", "brief": 1}
        model = ns.Model(step_minutes=60, parameters=parameters, needs=[need], actions=actions)
        sim = ns.Simulation(model, 4, overrides={"brief": [0, 1, 1, 1]})
        sim.tick(2 * sim.clock.seconds_per_hour)
        return sim["luck"].tolist()

    reward = {"fun": "0.1 + 0.05 * sin(hour + fun)"}
    play = ns.Action("play", on_finish=reward, minutes="30 if brief else 600")
    assert luck(play) == luck()


@pytest.mark.parametrize("agents", [4, 300])
def test_a_measure_counts_a_household_that_shares_nothing(agents):
    sim = ns.Simulation(ns.example("basic"), agents, worlds=3)
    summary = sim.run(hours=1, measures={"present": "count(alive)"}).summary
    assert (summary["present.mean"] == agents).all()
