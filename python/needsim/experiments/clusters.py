"""The units of a run that are independent of one another: people, households or worlds."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from needsim.equation import runs_in_python
from needsim.experiments.breakdown import Breakdown, Codes
from needsim.experiments.experiment import Experiment
from needsim.experiments.points import Floats
from needsim.model import Model, questions
from needsim.simulation import Result
from needsim.simulation.arguments import measure_table
from needsim.simulation.reduce import over_agents, weights_in


@dataclass(frozen=True, eq=False, kw_only=True)
class Clustered(Breakdown):
    """After the groups come each cell's mean and then its weight.

    A cell is the members of one group in one cluster.

    Attributes
    ----------
    unit
        What a cluster is: "person" or "household".
    cells
        Each agent's, numbered in the order of the groups.
    cell_groups
        Each cell's group.
    spans_worlds
        Whether every world has the same people, who are then one cluster in all.
    """

    unit: str
    cells: Codes
    cell_groups: Codes
    spans_worlds: bool

    @property
    def parts(self) -> int:
        """How many numbers a world gives for each metric."""
        return self.groups + 2 * len(self.cell_groups)

    def _parts(self, result: Result) -> Iterator[Floats]:
        yield from super()._parts(result)
        data, setup = result._data, result._setup
        yield over_agents(data, setup, self.cells).swapaxes(0, 1)
        held = np.where(np.isnan(data.summary), 0.0, 1.0)
        for metric in range(len(data.metrics)):
            if (weights := weights_in(data, setup, metric, self.cells)) is not None:
                held[..., metric] *= weights
        order = np.argsort(self.cells, kind="stable")
        firsts = np.flatnonzero(np.diff(self.cells[order], prepend=-1))
        yield np.add.reduceat(held[:, order], firsts, axis=1)


class Reach(IntEnum):
    """Whose lives one agent's may bear on."""

    PERSON = 0
    HOUSEHOLD = 1
    WORLD = 2


def reach_of(experiment: Experiment, models: Iterable[Model]) -> Reach:
    """The widest under any of `models`."""
    if experiment.network is not None:
        return Reach.WORLD
    return max(_reach(experiment, model) for model in models)


def clustered(experiment: Experiment, groups: Breakdown, reach: Reach) -> Breakdown:
    """`groups` with the clusters in a world; itself if a world is one."""
    setup = experiment.setup()
    if reach is Reach.WORLD or experiment.differs_by_world:
        return groups
    if setup.household_ids is not None:
        unit, clusters = "household", setup.households.astype(np.int64)
    elif reach is Reach.HOUSEHOLD:
        return groups
    else:
        unit, clusters = "person", np.arange(setup.agents)
    if (count := int(clusters.max()) + 1) == 1:
        return groups
    keys = clusters if groups.codes is None else groups.codes.astype(np.int64) * count + clusters
    kept, cells = np.unique(keys, return_inverse=True)
    return Clustered(
        **vars(groups),
        unit=unit,
        cells=cells,
        cell_groups=kept // count,
        spans_worlds=experiment.population is not None,
    )


def _reach(experiment: Experiment, model: Model) -> Reach:
    overrides = [each.as_unknown().to_core() for each in experiment.overrides]
    words = questions.words(model, measure_table(experiment.measures), overrides)
    # An equation that is called may evaluate anything.
    reads_company = not words.isdisjoint(("here_total()", "here_mean()")) or any(
        runs_in_python(drive.equation) for drive in model.drive_types
    )
    public = [place for place in model.places if place.scope == "world"]
    overridden = experiment.overridden
    has_limits = any(
        place.seats != math.inf or f"{place.name}.seats" in overridden for place in public
    )
    if "world_mean()" in words or has_limits or (public and reads_company):
        return Reach.WORLD
    is_shared = (
        reads_company
        or not words.isdisjoint(("count()", "total()", "mean()"))
        or model.stocks
        or len(public) < len(model.places)
        or any(action.participants > 1 for action in model.actions)
        or any(event.scope != "agent" for event in model.events)
    )
    return Reach.HOUSEHOLD if is_shared else Reach.PERSON
