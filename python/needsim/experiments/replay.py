"""Runs one world of an experiment again, to tell what one agent was doing at one moment."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from needsim.base.spelling import shown
from needsim.experiments.experiment import Experiment
from needsim.experiments.points import Floats
from needsim.population.cells import plain
from needsim.simulation import Simulation
from needsim.town import Town, has_town

_LAST_ACTIONS = 5
_LAST_EVENTS = 3
_MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class Replay:
    """One world of an experiment, alone."""

    experiment: Experiment
    world: int

    def measure(self, metric: str) -> Floats:
        """One metric of each agent: (agents,)."""
        experiment = dataclasses.replace(self.experiment, metrics=(metric,))
        return experiment.run(self._start(), lambda _done: None)._data.summary[0, :, 0]

    def first_time(self, condition: str, agent: int) -> float:
        """The `time` at which `condition` first held for `agent`, or else the experiment's end."""
        name = self.experiment.unused_name("moment")
        asking = dataclasses.replace(self.experiment, measures={name: condition})
        return float(
            np.fmin(Replay(asking, self.world).measure(f"{name}.first")[agent], self.experiment.end)
        )

    def story(self, agent: int, time: float) -> str:
        """Who `agent` is, its levels and latest doings at `time`, and the code that gets there."""
        model = self.experiment.model
        simulation = self._start()
        result = simulation.run(
            hours=time,
            metrics=[],
            record={"agents": [agent]},
            record_minutes=1440 * math.ceil(time / 24),
            progress=False,
        )
        seen = simulation.agent(agent=agent)
        names = ["mood", *model.level_names]
        levels = [f"{name} {seen[name]:.4g}" for name in names[:_MOST_LEVELS]]
        travel = {action.name for action in model.actions if action.travel}
        actions = [
            f"  {self._clock(row['start'])} to {self._clock(row['end'])}  {row['action']}, "
            f"{_cause(row, travel)} ({row['outcome']})"
            for row in result.episodes.tail(_LAST_ACTIONS).to_dict("records")
        ]
        events = [
            f"  {self._clock(row['time'])}  {row['event']}"
            for row in result.events.tail(_LAST_EVENTS).to_dict("records")
        ]
        state = "" if simulation.alive[0, agent] else "It is not alive. "
        if has_town(model) and (venue := simulation.venue[0, agent]) is not None:
            state = f"It is inside the venue {shown(plain(venue))}. "
        who = self.experiment.setup().who(agent)
        kind = f" ({seen.type})" if seen.type else ""
        return "\n".join(
            [
                f"seed {self.experiment.seed}, world {self.world}, {who}{kind}, "
                f"time {time:.6g} ({self._clock(time)})",
                f"{state}Its levels: {', '.join(levels)}"
                + (", ..." if len(names) > len(levels) else ""),
                "Its last actions:" if actions else "Its last actions: none, it was always idle",
                *actions,
                *(["Its last events:", *events] if events else []),
                "To replay it:",
                f"  sim = ns.Simulation({self._arguments()})",
                f"  result = sim.run(hours={time!r}, "
                f"record={{'worlds': [{self.world}], 'agents': [{agent}]}})",
                f"  agent = sim.agent(agent={agent}, world={self.world})",
            ]
        )

    def _start(self) -> Simulation:
        return Simulation._from_setup(self.experiment.setup([self.world]))

    def _arguments(self) -> str:
        """Those of a `Simulation` that holds this world. A table or an array goes by a name."""
        experiment = self.experiment
        agents = experiment.attributes()["agents"] if experiment.population is None else "people"
        worlds = experiment.worlds if experiment.differs_by_world else self.world + 1
        overrides = ", overrides=overrides" if experiment.overrides else ""
        network = "" if experiment.network is None else ", network=network"
        town = experiment.town or Town()
        tables = ", map=map" * (town.map is not None) + ", venues=venues" * (town.table is not None)
        given = f"seed={experiment.seed}{overrides}{network}{tables}"
        return f"model, agents={agents}, worlds={worlds}, {given}"

    def _clock(self, time: float) -> str:
        day, minutes = divmod(
            math.floor((self.experiment.model.start_hour + time) * 60 + 1e-6), 1440
        )
        return f"day {day} {minutes // 60:02}:{minutes % 60:02}"


def _cause(episode: Mapping[Hashable, Any], travel: set[str]) -> str:
    """Why an action began. An experiment gives no orders, so one without a drive was forced."""
    if episode["action"] in travel:
        return f"to {episode['goal']}"
    return f"for {episode['drive']}" if isinstance(episode["drive"], str) else "forced"
