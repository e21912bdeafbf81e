"""What every point of an experiment has in common."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from needsim import _core
from needsim.arguments.durations import Duration
from needsim.base.advice import for_reader
from needsim.base.spelling import check_name
from needsim.base.version import __version__
from needsim.base.wording import counted
from needsim.errors import ModelError, field_error
from needsim.experiments.breakdown import Breakdown
from needsim.experiments.day import Day
from needsim.experiments.diary_days import DiaryDays
from needsim.experiments.fingerprint import INCIDENTAL, Fingerprints
from needsim.experiments.points import Floats, Indices, Point, blaming
from needsim.experiments.varied import check_varied
from needsim.model import Model, questions
from needsim.model.toml_writer import to_toml
from needsim.population import Population
from needsim.population.network import Links, Network
from needsim.simulation import Result, Simulation, arguments
from needsim.simulation.arguments import Agents, Groups
from needsim.simulation.diary_keeping import DIARY_BYTES
from needsim.simulation.doubts import warn_of_model
from needsim.simulation.reduce import over_agents, over_worlds
from needsim.simulation.setup import Override, Setup, warn_of_absent_types
from needsim.town import Map, Town, Venues, has_town

if TYPE_CHECKING:
    import pandas as pd

#: One metric's name, several, or None for all.
Metrics = str | Iterable[str] | None
#: Is called with the part done, 0..1. What it raises stops the work.
Report = Callable[[float], object]

#: About the most that one batch holds, unless a single world is larger.
BATCH_BYTES = 32_000_000
#: In the core's copy of the network, which all worlds of a batch share.
_LINK_BYTES = 12
#: In each world, for a venue's seats and sums, and for an agent's whereabouts.
_VENUE_BYTES, _TRAVELLER_BYTES = 64, 192


@dataclass(frozen=True, eq=False)
class Experiment:
    """The checked arguments of an experiment.

    Every field identifies a checkpoint, unless it is INCIDENTAL, and travels once to each worker.

    Attributes
    ----------
    metrics
        Empty for all of them, until `with_checked_metrics`; with a `day`, for none.
    threads
        For each batch; 0 for as many as are worth it.
    names
        The population's, by agent.
    overrides
        An array with a row for each world repeats, if `worlds` is raised later.
    day
        What is measured after the metrics, if anything.
    breakdown
        Cuts the metrics into parts, where there is no `day`. A checkpoint knows it by the call's
        own arguments.
    """

    model: Model
    metrics: tuple[str, ...]
    days: float
    groups: Groups
    worlds: int
    seed: int
    warmup_days: float
    measures: Mapping[str, str]
    threads: int = dataclasses.field(metadata=INCIDENTAL)
    population: Population | None
    names: Mapping[int, str] = dataclasses.field(metadata=INCIDENTAL)
    overrides: tuple[Override, ...]
    day: Day | DiaryDays | None
    network: Network | None
    town: Town | None
    breakdown: Breakdown | None = dataclasses.field(metadata=INCIDENTAL)

    @classmethod
    def of(
        cls,
        model: Model,
        metrics: Metrics,
        days: Duration,
        agents: Agents,
        worlds: int,
        seed: int,
        warmup_days: Duration,
        measures: Mapping[str, str] | None,
        threads: int | None,
        overrides: Mapping[str, object] | None = None,
    ) -> Experiment:
        """Checks the arguments that all experiments take."""
        setup = Setup.of(model, agents, arguments.whole(worlds, "worlds", least=1), seed, threads)
        if not setup.agents:
            raise ValueError(f"agents must be 1 or more in an experiment, got {agents!r}")
        length = arguments.duration(days, "days")
        if length == 0:
            raise ValueError("days must be above 0")
        names = () if metrics is None else tuple(arguments.metric_names(metrics))
        if metrics is not None and not names:
            raise ModelError("metrics: is empty; name at least one, such as 'mood.mean'")
        arguments.measure_table(measures)
        return cls(
            setup.model,
            names,
            length,
            setup.groups,
            setup.worlds or 1,
            setup.seed,
            arguments.duration(warmup_days, "warmup_days"),
            {check_name(name, "measures"): text for name, text in (measures or {}).items()},
            setup.threads,
            setup.population,
            setup.names,
            setup.check_overrides(overrides),
            day=None,
            network=None,
            town=None,
            breakdown=None,
        )

    def with_network(self, network: Links) -> Experiment:
        """With a `network` argument, checked against the agents."""
        return dataclasses.replace(self, network=self.setup().with_network(network).network)

    def with_town(self, map: Map | None, venues: pd.DataFrame | Venues | None) -> Experiment:
        """With the `map` and `venues` arguments, checked against the model and the agents."""
        return dataclasses.replace(self, town=self.setup().with_town(map, venues).town)

    def setup(self, worlds: Sequence[int] | Indices = (0,)) -> Setup:
        """Of a simulation of the worlds with these indices, which may repeat."""
        chosen = np.asarray(worlds)
        return Setup(
            self.model,
            self.groups,
            len(chosen),
            self.seed,
            tuple(_for_worlds(override, chosen) for override in self.overrides),
            self.threads,
            self.names,
            chosen,
            self.population,
            network=self.network,
            town=self.town,
        )

    @property
    def agents(self) -> int:
        """The agents in each world."""
        return sum(count for _, count in self.groups)

    @property
    def end(self) -> float:
        """The game hours, as `time`, at which it ends."""
        return 24 * (self.warmup_days + self.days)

    @property
    def links(self) -> int:
        """The network's links in each world."""
        return 0 if self.network is None else len(self.network)

    @property
    def zone_pairs(self) -> int:
        """How many pulls a world works out: from every zone to each that has a place's venues."""
        if self.town is None:
            return 0
        zones = len(self.town.zones)
        listed = np.unique(self.town.venue_places.astype(np.int64) * zones + self.town.venue_zones)
        return zones * len(listed)

    @property
    def overridden(self) -> list[str]:
        """The paths that the population's columns and the overrides give."""
        return [*self.setup().column_paths, *(override.path for override in self.overrides)]

    @property
    def differs_by_world(self) -> bool:
        """Whether an override has a row for each world."""
        return any(isinstance(rows, np.ndarray) and len(rows) > 1 for _, rows, *_ in self.overrides)

    @property
    def width(self) -> int:
        """How many numbers one world gives: its metrics, and then its `day`."""
        if self.breakdown:
            return len(self.metrics) * self.breakdown.parts
        return len(self.metrics) + (math.prod(self.day.shape(self.setup())) if self.day else 0)

    @property
    def world_bytes(self) -> float:
        """About what one world takes while it runs: its venues, its state twice, its results."""
        venues = 8 * self.zone_pairs + _VENUE_BYTES * len(self.town.ids if self.town else ())
        return venues + self._agents_bytes()

    def _agents_bytes(self) -> float:
        names = len(self.model.level_names) + len(self.model.action_names)
        agent = 16 * (names + len(self.metrics) + len(self.overridden)) + 128
        agent += _TRAVELLER_BYTES * has_town(self.model)
        if self.breakdown:
            rows = self.breakdown.groups * self.breakdown.bins
            return self.agents * agent + 24 * (self.width + rows * (names + len(self.measures) + 4))
        if self.day is None:
            return self.agents * agent
        if isinstance(self.day, DiaryDays):
            return self.agents * (agent + DIARY_BYTES * self.days) + 24 * self.width
        groups, slots, _ = self.day.shape(self.setup())
        bins = groups * slots * (self.days + 1)
        return self.agents * agent + 24 * bins * (names + len(self.measures) + 4)

    def with_checked_metrics(self, point: Point) -> Experiment:
        """Checks agent types, metrics and measures at `point`, and lists each metric once."""
        with blaming(point):
            model = self.model._at_point(point) if point else self.model
        questions.check_types(model, (kind for kind, _ in self.groups))
        measures = arguments.measure_table(self.measures)
        asked = self.metrics if self.metrics or self.day else None
        metrics = questions.metric_names(model, asked, measures)
        return dataclasses.replace(self, metrics=tuple(metrics))

    def check_points(
        self,
        *points: Point,
        has_expressions: bool = False,
        allows_unread: bool = False,
        ranging: Collection[str] = (),
    ) -> None:
        """Refuses a path that cannot act, and gives the model's warnings that hold at all `points`.

        `has_expressions` says whether any point of the experiment has a value that is no number.
        `allows_unread` is for a result that itself says which paths do not matter, or that
        compares nothing. `ranging` are the paths that are given several values.
        """
        setup = self.setup(np.arange(self.worlds if self.differs_by_world else 1))
        measures = None if allows_unread else arguments.measure_table(self.measures)
        check_varied(setup, points[0], measures, has_expressions, ranging)
        warn_of_absent_types((each.path for each in self.overrides), self.groups)
        warn_of_model(setup, points)

    def run(self, simulation: Simulation, report: Report) -> Result:
        """Warms a new simulation up, and then measures it, recording nothing."""
        warm = self.warmup_days / (self.warmup_days + self.days)
        if self.warmup_days:
            simulation.advance(24 * self.warmup_days, lambda done: report(warm * done))
        bins = self.breakdown if self.breakdown and self.breakdown.bin_minutes else self.day
        result = simulation.run(
            days=self.days,
            metrics=self.metrics,
            measures=self.measures,
            record=0,
            diaries=isinstance(self.day, DiaryDays),
            progress=lambda done: report(warm + (1 - warm) * done),
            bin_minutes=bins.bin_minutes if bins else None,
            by=bins.by if bins else None,
            town=False,
        )
        if result.steps == 0:
            raise ValueError(
                f"days={self.days:g} is too short for one step of "
                f"{simulation.model.step_minutes:g} minutes to end; raise it"
            )
        return result

    def reduced(self, result: Result) -> Floats:
        """What a `run` measured, over each world's agents: (worlds, `width`)."""
        if self.breakdown:
            return self.breakdown.of(result)
        metrics = over_agents(result._data, result._setup)[0]
        return np.hstack([metrics, self.day.of(result)]) if self.day else metrics

    def over_worlds(self, by_world: Floats) -> Floats:
        """Reduces the metrics from (..., worlds, metrics) to (..., metrics)."""
        return over_worlds(by_world, self.metrics, self.end)

    def unused_name(self, name: str) -> str:
        """`name`, with as many underscores after it as make it free for a new measure."""
        model = self.model
        taken = {*model.level_names, *model.parameters, *model.curves, *self.measures}
        while name in taken:
            name += "_"
        return name

    def require_memory(self, points: int, paths: int, fix: str, extra_bytes: float = 0) -> None:
        """Raises ValueError, which ends in `fix`, unless that many points fit in memory."""
        count = float(min(points, 10**300))
        runs = count * self.worlds
        # Each number is held twice while it is reduced, and each point is sorted into its group.
        held = 16 * runs * self.width + 16 * count * (paths + 4)
        world = self.world_bytes
        batch = min(runs * world, max(BATCH_BYTES, world))
        _core.require_memory(
            held + batch + _LINK_BYTES * self.links + extra_bytes,
            f"an experiment of {points:,} points x {self.worlds:,} worlds x "
            f"{len(self.metrics)} metrics",
            f"{fix}, lower `worlds`, or ask for fewer `metrics`",
        )

    def refuse_clash(self, paths: Iterable[str]) -> None:
        """Raises ModelError if a path has a metric's name, as an attribute's `max` may."""
        for path in paths:
            if path in self.metrics:
                level, _, end = path.partition(".")
                measure = for_reader(
                    f"measures={{'level': {level!r}}}", command=f"--measure level={level}"
                )
                raise field_error(
                    path,
                    f"names both a path and a metric, which one result cannot hold; give {measure} "
                    f"and ask for 'level.{end}'",
                )

    def attributes(self) -> dict[str, Any]:
        """What a result was made from, in types that every netCDF format holds."""
        (kind, count), *others = self.groups
        agents = count if kind is None and not others else repr(dict(self.groups))
        if self.population is not None:
            agents = f"a Population of {self.agents}, fingerprint {self.population._fingerprint}"
        overrides = {
            path: f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else value
            for path, value, *_ in self.overrides
        }
        return {
            "model": to_toml(self.model._described()),
            "seed": self.seed if self.seed < 2**31 else str(self.seed),
            "needsim_version": __version__,
            "days": self.days,
            "warmup_days": self.warmup_days,
            "agents": agents,
            "worlds": self.worlds,
            "measures": repr(self.measures),
            "overrides": repr(overrides),
            **({} if self.network is None else {"network": self._network_text()}),
            **({} if self.town is None else {"town": _town_text(self.town)}),
        }

    def _network_text(self) -> str:
        return f"{self.links} links, fingerprint {Fingerprints().of(self.network)}"


def _town_text(town: Town) -> str:
    sizes = f"{counted(len(town.zones), 'zone')}, {counted(len(town.ids), 'listed venue')}"
    return f"{sizes}, fingerprint {town.fingerprint}"


def _for_worlds(override: Override, worlds: Indices) -> Override:
    """`override` with a row for each of `worlds`; itself, if it is the same in every world."""
    rows = override.value
    if not isinstance(rows, np.ndarray) or len(rows) == 1:
        return override
    return override._replace(value=rows[worlds % len(rows)])
