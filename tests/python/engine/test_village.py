"""The shipped village lives a believable life, small or large, with agent types or without."""

import pytest

import needsim as ns

POPULATIONS = {
    "4 untyped": 4,
    "2 + 2": {"adult": 2, "child": 2},
    "40 untyped": 40,
    "24 + 16": {"adult": 24, "child": 16},
}
VILLAGE = ns.example("village")
MEASURES = {
    "asleep": "doing(sleep)",
    "asleep_at_night": "doing(sleep) and between(hour, 21, 7)",
    **{f"{s.name}_full": f"{s.name} > 0.95 * {s.name}.capacity" for s in VILLAGE.stocks},
}


@pytest.fixture(scope="module", params=POPULATIONS.values(), ids=POPULATIONS)
def summary(request):
    sim = ns.Simulation(VILLAGE, request.param, worlds=20, threads=1)
    return sim.run(days=60, measures=MEASURES, record=0).summary


def test_nobody_starves_or_is_turned_away_from_a_meal(summary):
    assert summary["hunger.min"].min() > 0.1
    assert summary["eat.refused_hours_per_day"].max() == 0
    assert summary["eat.starts_per_day"].between(2.5, 3.5).all()


def test_every_action_is_used_in_every_world(summary):
    for action in VILLAGE.action_names:
        assert summary[f"{action}.starts_per_day"].groupby("world").mean().min() > 0.1, action


def test_everyone_sleeps_seven_to_ten_hours_a_day_mostly_at_night(summary):
    assert summary["sleep.hours_per_day"].between(7, 10).all()
    assert (summary["asleep_at_night.mean"] / summary["asleep.mean"]).min() > 0.75


def test_the_stocks_neither_run_dry_nor_stay_full(summary):
    for stock in VILLAGE.stocks:
        assert summary[f"{stock.name}.min"].min() >= 1, stock.name
        assert summary[f"{stock.name}_full.mean"].max() < 0.05, stock.name


@pytest.mark.parametrize("agents", POPULATIONS.values(), ids=POPULATIONS)
@pytest.mark.parametrize("days", [7, 30])
def test_the_diagnosis_finds_nothing_wrong(agents, days):
    assert ns.Simulation(VILLAGE, agents).run(days=days).diagnose() == []


def test_an_agent_without_a_type_lives_as_an_adult():
    untyped, adults = (ns.Simulation(VILLAGE, n).run(days=3) for n in (4, {"adult": 4}))
    assert untyped.summary.equals(adults.summary)


def test_children_sleep_and_play_more_and_leave_the_work_to_adults():
    summary = ns.Simulation(VILLAGE, {"adult": 2, "child": 2}).run(days=14).summary
    adults, children = summary.iloc[:2], summary.iloc[2:]
    for metric in ("sleep.hours_per_day", "play.hours_per_day"):
        assert children[metric].mean() > adults[metric].mean()
    for task in ("reap", "mill", "bake", "chop"):
        assert children[f"{task}.hours_per_day"].max() == 0


def test_low_stores_put_people_to_work_before_they_are_hungry():
    sim = ns.Simulation(VILLAGE, 4)
    sim["hunger"], sim["bread"] = 1, 20
    first = sim.run(hours=1).episodes.groupby("agent").first()
    assert first.drive.tolist() == ["stores"] * 4


def test_a_starving_villager_with_empty_stores_works_the_whole_chain_for_a_loaf():
    sim = ns.Simulation(VILLAGE)
    sim["hunger"], sim["grain"], sim["flour"], sim["bread"] = 0.1, 0, 0, 0
    episodes = sim.run(hours=5).episodes[:5]
    assert episodes.action.tolist() == ["reap", "mill", "chop", "bake", "eat"]
    assert set(episodes.drive) == {"hunger"}
