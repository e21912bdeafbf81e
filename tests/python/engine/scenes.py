"""Small models for the engine's tests, and short ways to tell what happened in them."""

import pickle

import needsim as ns

#: Wanted from the first step, and never changing unless an action changes it.
HUNGER = ns.Need("hunger", start=0.5)
#: Calm until it turns critical at the boundary of minute 30, with a margin on either side.
THIRST = ns.Need("thirst", start=0.945, decay=0.6, critical=0.65, utility="0.1 * x")
DRINK = ns.Action("drink", on_finish={"thirst": 1}, minutes=10)


def scene(*actions, needs=(HUNGER,), stocks=None, agents=1, overrides=None, **fields):
    """A simulation at one-minute steps. `stocks` gives each stock's start."""
    shared = [ns.Stock(name, start=start) for name, start in (stocks or {}).items()]
    model = ns.Model(needs=needs, actions=actions, stocks=shared, **fields)
    return ns.Simulation(model, agents, overrides=overrides)


def hourly(*needs, **sections):
    """A model at one-hour steps. A real second is a game minute, so `tick(30)` is half a step."""
    return ns.Model(needs=needs or [ns.Need("n")], step_minutes=60, **sections)


def copied(sim):
    return pickle.loads(pickle.dumps(sim))


def meal(name="eat", **fields):
    """An action that ends all hunger after ten minutes."""
    return ns.Action(name, **{"on_finish": {"hunger": 1}, "minutes": 10, **fields})


def story(sim, minutes, agent=0):
    """Runs, and gives one agent's episodes as (action, start, end, outcome), in minutes."""
    episodes = sim.run(hours=minutes / 60).episodes
    return [
        (e.action, round(e.start * 60, 6), round(e.end * 60, 6), e.outcome)
        for e in episodes[episodes.agent == agent].itertuples()
    ]


def deeds(sim, minutes, agent=0):
    """Runs, and gives the names of one agent's actions in order."""
    return [action for action, *_ in story(sim, minutes, agent)]


def first_actions(sim):
    """Runs one minute, and gives what each agent did in it."""
    sim.run(hours=1 / 60)
    return sim.action.tolist()
