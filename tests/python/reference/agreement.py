"""Plays one scenario on the engine and on the reference, and holds each to the other."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from reference import measuring, outings
from reference.arithmetic import NearTie
from reference.pulls import TooQuick
from reference.scenario import MEASURES, perform
from reference.worlds import Worlds

import needsim as ns

_TOLERANCE = 1e-9


def check(scenario):
    """Asserts that the two agree, up to the first near tie. Returns what came into play."""
    # A read may put right what a call has left undone, so a twin is read only at the end. It also
    # keeps no notices.
    sim, twin, worlds = scenario.simulation(notices=True), scenario.simulation(), None
    try:
        worlds = Worlds(scenario)
        _compare_state(sim, worlds, "at the start")
        _compare_notices(sim.poll(), worlds, "at the start")
        for number, (call, households) in enumerate(scenario.calls()):
            try:
                sim, answer = perform(sim, call, households)
            except ns.SimulationError as error:
                return _follow_refusal(worlds, call, error)
            _follow(worlds, call, answer, f"call {number}, {call}")
            _compare_state(sim, worlds, f"after call {number}, {call}")
            _compare_notices(sim.poll(), worlds, f"in call {number}, {call}")
            twin, _ = perform(twin, call, households)
        _compare_state(twin, worlds, "at the end, with no reads on the way")
        worlds.seen.update(_surveys(scenario))
    except NearTie:
        return {"stopped at a near tie", *(+worlds.seen if worlds else ())}
    return {"compared in full", *+worlds.seen}


def _follow_refusal(worlds, call, error):
    """The only error that a scenario can earn ends it."""
    if "step_minutes" not in str(error):
        raise error
    if call[0] == "aside":
        return {"stopped in a copy", *+worlds.seen}
    with pytest.raises(TooQuick):
        worlds.step(*call[1:]) if call[0] == "step" else worlds.go(call[1])
    return {"compared in full", "quick pull refused", *+worlds.seen}


def _surveys(scenario):
    """The aggregates that runs measured, if the model itself gives agents nothing to share."""
    runs = [call[2] for call in scenario.script if call[0] == "run" and scenario.shares_nothing]
    texts = [text for run in runs for text in run.get("measures", {}).values() if "(" in text]
    kinds = ["network" if "network" in text else "household" for text in texts]
    return [f"{kind} measured where nothing is shared" for kind in kinds]


def _follow(worlds, call, answer, place):
    def picked(world, agents):
        among = range(len(worlds.agents)) if world is None else [world]
        return [(each, agent) for each in among for agent in agents]

    assert worlds.obstacle(call) is None, f"{place}: the engine did not refuse it"
    match call:
        case "refused", attempt:
            words = worlds.obstacle(attempt)
            assert words, f"{place}: only the engine refuses it"
            assert words in answer, f"{place}: the engine says {answer}"
            worlds.seen[f"refused: {words}"] += 1
        case "reset", indices:
            worlds.reset(indices)
        case "tick", minutes:
            worlds.go(minutes)
        case "run", minutes, arguments:
            _follow_run(worlds, minutes, arguments, answer, place)
        case "order", action, *whom:
            assert answer.tolist() == worlds.order(action, picked(*whom)), place
        case "step", *arguments:
            obeyed = worlds.step(*arguments)
            assert (answer if answer is None else answer.tolist()) == obeyed, place
        case "finish", *whom:
            worlds.finish(picked(*whom))
        case "move", *arguments:
            worlds.move(*arguments)
        case "override", overrides:
            worlds.change_rules(overrides, "override")
        case "reload", model:
            worlds.reload(model)
        case ("can_start",):
            assert answer.tolist() == worlds.can_start(), place
        case "evaluate", text:
            _compare_views(worlds, worlds.views(), {text: answer}, place)
        case "trigger", event, *whom:
            worlds.trigger(event, picked(*whom))
        case "stop", *whom:
            worlds.stop(picked(*whom))
        case "remove", *whom:
            worlds.remove(picked(*whom))
        case "add", kind, home, own:
            assert answer == worlds.add(kind, home, **own), place
        case "fork", overrides if overrides:
            worlds.change_rules(overrides)
        case "set", level, number, world, agent:
            worlds.set(level, number, world, agent)
        case "change", level, amount, world, agent:
            _same(answer, worlds.change(level, amount, world, agent), place)


def _follow_run(worlds, minutes, arguments, result, place):
    start, first_step = worlds.views(), worlds.clock.step
    running = [[measuring.so_far(view.agent) for view in views] for views in start]
    samples, measures = worlds.go(minutes), arguments.get("measures", MEASURES)
    steps = range(first_step, worlds.clock.step)
    assert result.steps == len(steps), place
    if arguments.get("record") != 0:
        _compare_history(result.history, worlds, start, samples, measures, place)
        _compare_episodes(result.episodes, worlds.model, running, samples, place)
        _compare_calendar(result.episodes, "start", start, place)
        if worlds.model.events:
            _compare_events(result.events, samples, place)
            _compare_calendar(result.events, "time", start, place)
    if steps:
        _compare_metrics(result.summary, worlds, samples, measures, arguments.get("metrics"), place)
    if "bin_minutes" in arguments:
        _compare_series(result.series, worlds, steps, samples, measures, arguments, place)
    if worlds.model.modes:
        _compare_trips(result.trips, worlds, samples, place)
    if worlds.model.venues and "bin_minutes" in arguments:
        _compare_visits(result.visits, worlds, steps, samples, arguments["bin_minutes"], place)


def _same(engine, reference, place):
    close = math.isclose(engine, reference, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE)
    assert close or (math.isnan(engine) and math.isnan(reference)), (
        f"{place}: the engine has {engine!r}, the reference {reference!r}"
    )


def _same_rows(engine, reference, place):
    assert sorted(engine) == sorted(reference), (
        f"{place}: only the engine has {set(engine) - set(reference)}, "
        f"and only the reference {set(reference) - set(engine)}"
    )


def _each(by_world):
    for world, by_agent in enumerate(by_world):
        for agent, own in enumerate(by_agent):
            yield world, agent, own


def _read(view, name):
    return view.doing if name == "action" else view.evaluate(name)


def _compare_views(worlds, views, arrays, place, expected=_read):
    """`arrays` has the engine's values by world and then agent, or household for a stock."""
    numbers = worlds.people.household_numbers
    for world, agent, view in _each(views):
        for name, array in arrays.items():
            where = f"{place}, world {world}, agent {agent}, {name}"
            if name == "action":
                doing = expected(view, name)
                assert array[world, agent] == doing, f"{where}: not {doing}"
            elif name in worlds.model.stocks:
                _same(array[world, numbers[agent]] if numbers else array[world], view[name], where)
            else:
                _same(array[world, agent], expected(view, name), where)


def _compare_state(sim, worlds, place):
    _same(sim.time, worlds.clock.now / 60, place)
    day, minute = worlds.views()[0][0].calendar(worlds.clock.now)
    _same(24 * sim.day + sim.hour, 24 * day + minute / 60, place)
    if worlds.model.has_town:
        _compare_town(sim, worlds, place)
    arrays = {"action": sim.action, "mood": sim.mood, "alive": sim.alive}
    arrays |= {name: sim.evaluate(name) for name in ("time", "hour", "day")}
    arrays |= {name: sim[name] for name in (*worlds.model.levels, "noted")}
    _compare_views(worlds, worlds.views(), arrays, place)
    differing = np.argwhere(sim.can_start != worlds.can_start()).tolist()
    assert not differing, f"{place}, can_start by world, agent and action: {differing}"
    assert sim.numbers.tolist() == [agent.drawer.number for agent in worlds.agents[0]], place
    if worlds.people.household_numbers:
        assert list(sim.households) == worlds.people.homes, place


def _compare_town(sim, worlds, place):
    model, views = worlds.model, worlds.views()

    def each(read):
        return [[read(view) for view in own] for own in views]

    inside = each(lambda view: view.where.inside and view.where.inside.id)
    assert sim.venue.tolist() == inside, f"{place}, venue"
    assert sim.goal.tolist() == each(lambda view: view.goal and view.goal.action), f"{place}, goal"
    texts = ["at(home)", *sorted(model.sums), *(f"{e}.km" for e in ("home", "trip"))]
    for name in model.venues:
        in_mind = each(lambda view, name=name: view.where.in_mind[name].id)
        assert sim.venue_in_mind(name).tolist() == in_mind, f"{place}, {name} in mind"
        others = " + ".join(f"{name}.{field}" for field in ("tag", "size", "pull", "km"))
        texts += [f"at({name}) + 2 * {name}.open", f"{name}.seats", others]
    _compare_views(worlds, views, {text: sim.evaluate(text) for text in texts}, place)


def _compare_notices(notices, worlds, place):
    def unless_gone(name):
        return name if name in (*worlds.model.drives, *worlds.model.actions) else None

    engine = [
        (round(n.time * 60, 6), n.world, n.agent, n.kind, n.name, n.drive, n.goal, n.number)
        for n in notices
    ]
    reference = [
        (round(minute, 6), *who, unless_gone(drive), unless_gone(goal), number)
        for minute, *who, drive, goal, number in worlds.clock.poll()
    ]
    for own, expected in itertools.zip_longest(engine, reference):
        assert own == expected, f"{place}: the engine tells {own}, the reference {expected}"


def _compare_history(history, worlds, start, samples, measures, place):
    def expected(view, name):
        if view.alive or name == "alive":
            return view.measure(measures[name]) if name in measures else _read(view, name)
        return "" if name == "action" else math.nan

    names = {*worlds.model.levels, "mood", "action", *measures}
    assert set(history) == names | ({"alive"} if worlds.can_die() else set()), place
    if worlds.people.household_numbers and worlds.model.stocks:
        assert history.household.to_numpy().tolist() == worlds.people.homes, place
    arrays, times = {name: history[name].to_numpy() for name in history}, history.time.to_numpy()
    later = (
        [[own[step].view for own in world] for world in samples]
        for step in range(len(samples[0][0]))
    )
    for at, views in enumerate([start, *later]):
        _same(times[at], views[0][0].minute / 60, place)
        now = {name: array[at] for name, array in arrays.items()}
        _compare_views(worlds, views, now, f"{place}, sample {at}", expected)


def _compare_episodes(table, model, running, samples, place):
    def told(episode):
        cells = episode.venue, episode.origin, episode.destination, episode.goal
        return tuple("" if pd.isna(cell) else str(cell) for cell in cells)

    def expected(episode):
        ends = outings.ends(episode.trip, model.layout) if episode.trip else ("", "", "")
        return str(episode.venue.id) if episode.venue else "", *map(str, ends)

    def row(world, agent, episode, minutes, host):
        drive = episode.drive if isinstance(episode.drive, str) else ""
        times = round(episode.start * minutes, 6), round(episode.end * minutes, 6)
        town = (expected if minutes == 1 else told)(episode) if model.has_town else ()
        return world, agent, *times, episode.action, drive, episode.outcome, host, *town

    hosts = table.host.fillna(-1) if "host" in table else [-1] * len(table)
    engine = [
        row(e.world, e.agent, e, 60, h) for e, h in zip(table.itertuples(), hosts, strict=True)
    ]
    reference = [
        row(world, agent, episode, 1, episode.host)
        for world, agent, own in _each(samples)
        for episode in measuring.episodes(own, running[world][agent])
    ]
    _same_rows(engine, reference, f"{place}, episodes")


def _compare_trips(table, worlds, samples, place):
    reference = outings.trips(worlds.model, samples, worlds.people.persons)
    keys = ["world", "origin", "destination", "goal", "mode"]
    rows = [(tuple(row.pop(key) for key in keys), row) for row in table.to_dict("records")]
    _same_rows(
        [key for key, row in rows if row["trips"]],
        [key for key, row in reference.items() if row["trips"]],
        f"{place}, trips",
    )
    for key, row in rows:
        for name, number in reference[key].items():
            _same(row[name], number, f"{place}, trips, {key}, {name}")
    worlds.seen["table of trips"] += bool(rows)


def _compare_visits(visits, worlds, steps, samples, bin_minutes, place):
    own_steps = [step - worlds.worlds[0].first_step for step in steps]
    bins = measuring.bins(worlds.model, own_steps, bin_minutes).values()
    ids = {str(venue.id): venue.id for own in worlds.model.venues.values() for venue in own}
    labels = [str(label) for label in visits.venue.to_numpy().tolist()]
    assert len(visits.time) == len(bins), place
    assert set(ids) <= set(labels), place
    arrays = {name: visits[name].to_numpy() for name in ("present", "entered", "turned_away")}
    for at, own in enumerate(bins):
        reference = outings.visits(samples, own)
        for name, array in arrays.items():
            for (world, venue), number in np.ndenumerate(array[at]):
                key = name, world, ids.get(labels[venue])
                _same(number, reference[key], f"{place}, bin {at}, {key}")
        worlds.seen["table of visits"] += bool(reference)


def _compare_events(table, samples, place):
    engine = [(e.world, e.agent, round(e.time * 60, 6), e.event) for e in table.itertuples()]
    reference = [
        (world, agent, round(minute, 6), event)
        for world, agent, own in _each(samples)
        for event, minute in measuring.firings(own)
    ]
    _same_rows(engine, reference, f"{place}, events")


def _compare_calendar(table, column, views, place):
    """The `day` and `hour` are those of the time in `column`, on the world's own clock."""
    for row in table.itertuples():
        day, minute = views[row.world][0].calendar(round(getattr(row, column) * 60, 6))
        assert (row.day, row.hour) == (day, pytest.approx(minute / 60)), f"{place}, {row}"


def _compare_metrics(summary, worlds, samples, measures, asked, place):
    names, rows = list(summary), summary.to_numpy().tolist()
    for world, agent, own in _each(samples):
        reference = measuring.metrics(own, measures)
        engine = dict(zip(names, rows[summary.index.get_loc((world, agent))], strict=True))
        defaults = [name for name in reference if worlds.has_life() or "alive" not in name]
        assert set(engine) == set(defaults if asked is None else asked), place
        for name, number in engine.items():
            _same(number, reference[name], f"{place}, world {world}, agent {agent}, {name}")
        worlds.seen["metrics of no step"] += not any(sample.counts for sample in own)


def _groups(persons, by):
    """The agents of each group, by its label."""
    groups = {}
    for agent, person in enumerate(persons):
        labels = {None: None, "type": person.kind or "no type", "side": person.side or "newcomer"}
        groups.setdefault(labels[by], []).append(agent)
    return groups


def _compare_series(series, worlds, steps, samples, measures, arguments, place):
    model, persons, by = worlds.model, worlds.people.persons, arguments.get("by")
    first_step = worlds.worlds[0].first_step
    worlds.seen["series after a reset"] += first_step > 0
    bins = measuring.bins(model, [step - first_step for step in steps], arguments["bin_minutes"])
    starts = np.array(list(bins), dtype=float)
    minutes = starts - model.start_hour * 60 + first_step * model.step_minutes
    np.testing.assert_allclose(series.time * 60, minutes, atol=1e-6)
    np.testing.assert_allclose(series.day * 1440 + series.hour * 60, starts, atol=1e-6)
    groups = _groups(persons, by)
    labels = series.group.to_numpy().tolist() if by else [None]
    assert sorted(labels, key=str) == sorted(groups, key=str), place
    arrays = {name: series[name].to_numpy() for name in series}
    for at, world, group in np.ndindex(len(bins), len(samples), len(labels)):
        weighted = [
            (persons[agent].weight, samples[world][agent][step])
            for agent in groups[labels[group]]
            for step in bins[starts[at]]
        ]
        reference = measuring.series(model, weighted, measures, len(worlds.worlds[0].households))
        assert set(arrays) == set(reference) - (set() if worlds.can_die() else {"alive"}), place
        for name, array in arrays.items():
            number = array[at, world, group] if by else array[at, world]
            where = f"{place}, bin {at}, world {world}, group {labels[group]}, {name}"
            _same(number, reference[name], where)
        worlds.seen["series by group" if by else "series"] += 1
        worlds.seen["bin without weight"] += not reference["agent.hours"]
