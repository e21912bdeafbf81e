"""A scenario, and how it is played on the engine."""

import pickle
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest
from reference.town import Layout

import needsim as ns

#: The measures that every run has. Each reads a parameter.
MEASURES = {"alarm": "worried", "tally": "noted"}


@dataclass
class Hoard(ns.DriveTypeEquation):
    """A weighted sum of levels, which trusts a promise less than what it gets at once."""

    weights: dict
    low: float
    high: float

    def get_equation_min(self, agent):
        return self.low

    def get_equation_max(self, agent):
        return self.high

    def get_equation_raw_level(self, agent):
        return sum(weight * agent[name] for name, weight in self.weights.items())

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        trust = {"on_start": 1, "on_finish": 0.75, "rates": 0.5}[output_change.timing]
        return trust * self.weights.get(output_change.target, 0) * output_change.amount


class VectorHoard(Hoard):
    vectorized = True


class CompiledHoard(Hoard):
    compiled = True


class FussyHoard(CompiledHoard):
    """It has branches on its fields, the state, the time and the amount."""

    def get_equation_max(self, agent):
        return super().get_equation_max(agent) + (0.25 if agent["hour"] > 17.7183 else 0)

    def get_equation_raw_level(self, agent):
        raw = super().get_equation_raw_level(agent)
        if raw < self.low or raw > 2 * self.high:
            return min(raw, 2 * self.high)
        return self.low + (raw - self.low) * 2 ** (-abs(raw - self.low) / 8)

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        change = super().change_in_output_change(agent, drive_type, output_change, mapping)
        return change if output_change.amount > 0 else change / 2


@dataclass
class ByHome:
    """An override with a number for each household's id."""

    numbers: dict


def _for_engine(overrides):
    return {
        path: pd.Series(given.numbers).rename_axis("home") if isinstance(given, ByHome) else given
        for path, given in overrides.items()
    }


@dataclass
class Scenario:
    """A model in its file form, its people, and what is done to them.

    `table` has a population's columns, if there is one, and `agents` is then its length.

    `script` holds ("tick", minutes), ("run", minutes, arguments), ("set" or "change", level,
    number, world, agent), ("order", action, *whom), ("trigger", event, *whom), ("stop" or "remove",
    *whom), ("add", type, household, its traits and weight), ("step", orders or None, steps,
    decide), ("can_start",),
    ("evaluate", expression), ("fork", overrides), ("pickle",) and ("aside", whether to go on with
    the fork). A steered one also has ("finish", *whom), ("move", household, agents), ("override",
    overrides), ("reload", model) and an "add" that has `replace`. `whom` is a world, or None for
    all, and a list of agents. One with resets also has ("reset", worlds or None), ("reset aside",
    whether to go on with the fork) and ("refused", a call that must be).

    In a town, a "move" may end with the zone of the household that it founds.
    """

    model: dict
    equations: dict
    agents: int | dict
    worlds: int
    seed: int
    overrides: dict
    script: list
    table: dict = field(default_factory=dict)
    network: list | None = None
    shares_nothing: bool = False
    layout: Layout = field(default_factory=Layout)

    def simulation(self, **arguments):
        model = ns.Model.from_dict(self.model, self.equations)
        agents = self._population() if self.table else self.agents
        if self.network:
            arguments["network"] = np.array(self.network)
        if zones := self.layout.zones:
            matrices = self.layout.measures.items()
            arguments["map"] = ns.Map(
                **{n: pd.DataFrame(rows, zones, zones) for n, rows in matrices}
            )
        if rows := self.layout.venues:
            arguments["venues"] = pd.DataFrame(list(rows.values()), list(rows))
        return ns.Simulation(
            model,
            agents,
            worlds=self.worlds,
            seed=self.seed,
            overrides=_for_engine(self.overrides),
            **arguments,
        )

    def calls(self):
        """Each call of the script, with the `households` that `perform` takes once it is made."""
        homes = self.table.get("home", [])
        for call in self.script:
            match call:
                case "add", _, home, own if homes:
                    at = own.get("replace", len(homes))
                    homes = [*homes[:at], home, *homes[at + 1 :]]
                case "move", home, agents, *_:
                    homes = [home if at in agents else old for at, old in enumerate(homes)]
            yield call, pd.factorize(np.array(homes))[0].tolist()

    def _population(self):
        roles = {"household": "home", "type": "kind", "weight": "weight", "home": "zone"}
        frame = pd.DataFrame(self.table, index=range(self.agents, 0, -1))
        return ns.Population(frame, **{role: name for role, name in roles.items() if name in frame})


def _index(world, agents):
    return slice(None) if world is None else world, agents


def perform(sim, call, households=None):
    """Makes one call of a script. Returns the simulation to go on with, and the call's answer.

    `households` has each agent's household number, where stocks are indexed by that.
    """
    match call:
        case "run", minutes, arguments:
            arguments = {"measures": MEASURES, "record": "all", **arguments}
            return sim, sim.run(hours=minutes / 60, **arguments)
        case "tick", minutes:
            return sim, sim.tick(minutes * sim.clock.seconds_per_hour / 60)
        case "order", action, *whom:
            return sim, sim.start_action(action, index=_index(*whom))
        case "trigger", event, *whom:
            return sim, sim.trigger(event, index=_index(*whom))
        case "stop", *whom:
            return sim, sim.stop_action(index=_index(*whom))
        case "finish", *whom:
            return sim, sim.finish_action(index=_index(*whom))
        case "move", home, agents:
            return sim, sim.move_agent(home, agent=agents)
        case "move", home, agents, zone:
            return sim, sim.move_agent(home, agent=agents, home=zone)
        case "override", overrides:
            return sim, sim.override(_for_engine(overrides))
        case "reload", model:
            equations = {drive.name: drive.equation for drive in sim.model.drive_types}
            own = {name: each for name, each in equations.items() if isinstance(each, Hoard)}
            return sim, sim.reload(ns.Model.from_dict(model, own))
        case "reset", worlds:
            return sim, sim.reset(worlds)
        case "reset aside", keep_fork:
            spoilt, kept = (sim, sim.fork()) if keep_fork else (sim.fork(), sim)
            spoilt.reset()
            return kept, None
        case "refused", attempt:
            with pytest.raises(ns.SimulationError if attempt[0] == "reset" else ValueError) as info:
                perform(sim, attempt)
            return sim, str(info.value)
        case "remove", *whom:
            return sim, sim.remove_agent(index=_index(*whom))
        case "add", kind, home, own:
            return sim, sim.add_agent(type=kind, household=home, **own)
        case "fork", overrides:
            return sim.fork(_for_engine(overrides)), None
        case "step", orders, steps, decide:
            return sim, sim.step(orders and np.array(orders), steps=steps, decide=decide)
        case ("can_start",):
            return sim, sim.can_start
        case "evaluate", text:
            return sim, sim.evaluate(text)
        case "aside", keep_fork:
            # What is done to one of a simulation and its fork must leave the other alone.
            spoilt, kept = (sim, sim.fork()) if keep_fork else (sim.fork(), sim)
            spoilt.change("need0", -0.25, index=(0, 0))
            spoilt.step(0)
            return kept, None
        case ("pickle",):
            return pickle.loads(pickle.dumps(sim)), None
    verb, level, number, world, agent = call
    index = world, agent
    if any(stock.name == level for stock in sim.model.stocks):
        index = (world, households[agent]) if households else world
    if verb == "change":
        return sim, sim.change(level, number, index=index)
    sim[level, index] = number
    return sim, None
