"""What is recorded beside each released save. A change here must keep every number's meaning."""

import math

import numpy as np

COUNTS = ("starts_per_day", "refused_hours_per_day", "times_per_day")


def reading(sim):
    names = [*sim.model.level_names, "mood", *(f"active({e})" for e in sim.model.event_names)]
    stocks = {stock.name: np.asarray(sim[stock.name]).tolist() for stock in sim.model.stocks}
    return {
        "time": sim.time,
        **{name: getattr(sim, name).tolist() for name in ("action", "busy", "alive")},
        **{name: sim.evaluate(name).tolist() for name in names},
        **stocks,
    }


def identity(sim, paths):
    """All that does not change as it runs."""
    clock, people, links = sim.clock, sim.population, sim.network
    agents = [sim.agent(index) for index in range(sim.shape[-1])]
    return {
        "shape": list(sim.shape),
        "seed": sim.seed,
        "clock": [clock.speed.name, clock.fast_multiplier, clock.seconds_per_hour],
        "agents": [[agent.name, agent.type] for agent in agents],
        "ids": people and list(sim.ids),
        "households": people and list(sim.households),
        "table": people and {name: list(map(str, cells)) for name, cells in people.frame.items()},
        "links": None if links is None else links.toarray().tolist(),
        "traits": {path: sim.evaluate(path).tolist() for path in paths},
    }


def to_the_next_boundary(sim):
    """Runs that far. Its episodes and counts include those that the save had waiting."""
    hours = sim.model.step_minutes / 60
    result = sim.run(hours=(math.floor(sim.time / hours) + 1) * hours - sim.time, record="all")
    episodes = result.episodes[["world", "agent", "action", "start", "end", "outcome"]]
    counts = {name: own for name, own in result.summary.items() if name.endswith(COUNTS)}
    return {
        **reading(sim),
        "episodes": sorted(episodes.to_numpy().tolist()),
        "counts": {name: own.fillna(-1).tolist() for name, own in counts.items() if own.any()},
    }


def three_days_later(sim):
    """Runs that far."""
    summary = sim.run(days=3, metrics="mood.mean", record=0).summary
    return {**reading(sim), "mood.mean": summary["mood.mean"].fillna(-1).tolist()}
