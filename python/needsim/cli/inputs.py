"""What the options of `run`, `sweep` and `tune` ask to be simulated."""

import argparse
import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from needsim import examples
from needsim.base.spelling import at, shown, suggestion
from needsim.cli.options import COLUMNS
from needsim.cli.values import once_each, value_of
from needsim.errors import ModelError
from needsim.experiments.town_paths import hidden_by_town
from needsim.model import Model, questions
from needsim.model.values import typed_path
from needsim.population.network import Links
from needsim.population.reading import Reading
from needsim.simulation.arguments import Agents, measure_table
from needsim.simulation.setup import Setup
from needsim.town import Map, Venues, read_town

_USUAL_AGENTS = 4


@dataclass(frozen=True)
class Inputs:
    """The model with `--set` applied, its agents, links, town and measures, and the options."""

    model: Model
    agents: Agents
    network: Links
    map: Map | None
    venues: Venues | None
    measures: dict[str, str]
    options: argparse.Namespace

    @classmethod
    def of(cls, options: argparse.Namespace) -> Self:
        """Reads the files that the options name."""
        if options.decimal and not table_files(options):
            raise ValueError(
                "--decimal says how a table is read; give --population or --network, or a town's "
                "--map or --venues"
            )
        model = load(options.model)
        with at("--set"):
            model = model.replace({path: value_of(path, value) for path, value in options.set})
        map, venues = _town(options, model)
        agents = _agents(options, model, map, venues)
        measures = once_each(options.measure, "--measure")
        if options.set and model.agent_types:
            _check_reach(model, [path for path, _ in options.set], agents)
        is_built = options.command != "check" or table_files(options)
        lacks_links = is_built and options.network is None
        if lacks_links and questions.reads_network(model, measure_table(measures)):
            raise ValueError(
                "network: network_mean() or network_total() is read, but there is no network; give "
                "--network FILE"
            )
        return cls(model, agents, _network(options, model, agents), map, venues, measures, options)

    def experiment(self) -> dict[str, Any]:
        """The arguments that all experiments take."""
        given = ("days", "warmup_days", "worlds", "seed", "threads", "checkpoint")
        arguments = {name: getattr(self.options, name) for name in given}
        return {**self.tables(), "measures": self.measures, **arguments}

    def tables(self) -> dict[str, Any]:
        """The arguments that say who is simulated, and where."""
        return {name: getattr(self, name) for name in ("agents", "network", "map", "venues")}


def table_files(options: argparse.Namespace) -> list[str]:
    """The CSV files that the options name."""
    given = options.population, options.network, *(path for _, path in options.map), options.venues
    return [name for name in given if name is not None]


def _town(options: argparse.Namespace, model: Model) -> tuple[Map | None, Venues | None]:
    if options.venue_label and options.venues is None:
        raise ValueError("--venue-label names a column; give --venues FILE too")
    if not options.map and options.venues is None:
        return None, None
    from needsim.cli.maps import read_map
    from needsim.cli.venues import read_venues

    map, venues = read_map(options.map, model, options.decimal) if options.map else None, None
    if options.venues is not None:
        venues = read_venues(options.venues, model, map, options.decimal, options.venue_label)
    town = read_town(model, map, venues)
    for path, _ in options.set:
        if hiding := hidden_by_town(model, town, typed_path(path)):
            raise ValueError(f"--set: {path} would change nothing, as {hiding}")
    return map, venues


def _agents(
    options: argparse.Namespace, model: Model, map: Map | None, venues: Venues | None
) -> Agents:
    columns = {role: name for role in COLUMNS if (name := getattr(options, role)) is not None}
    if options.population is None:
        if given := [*columns, *["label"] * bool(options.label)]:
            raise ValueError(f"--{given[0]} names a column; give --population FILE too")
        agents: Agents = options.agents or _USUAL_AGENTS
        return agents
    if options.agents is not None:
        raise ValueError("--agents and --population both say who is there; keep only one")
    from needsim.cli.people import read_population

    people = read_population(
        options.population, columns, model, options.decimal, options.label, map, venues
    )
    changed = [path for path, _ in options.set]
    for path, column in questions.hidden(model, changed, Reading(people, model).paths):
        raise ValueError(
            f"--set: {path} would change nothing, as {options.population} has a column for "
            f"{column}; drop one of them"
        )
    return people


def _check_reach(model: Model, paths: list[str], agents: Agents) -> None:
    """Refuses a `--set` that the agents' types keep from everybody."""
    present = [kind for kind, count in _setup(model, agents).groups if count]
    own = {kind.name: kind.overrides for kind in model.agent_types}
    for path in paths if present else ():
        kind = model._core.route(typed_path(path))[0]
        if kind is not None and kind not in present:
            raise ValueError(
                f"--set: {path} would change nothing, as no agent is of the type {kind}; give "
                f"--agents {kind}=2"
            )
        hiding = (
            questions.hidden(model, [typed_path(path)], own.get(each or "", ())) for each in present
        )
        if kind is None and all(map(any, hiding)):
            raise ValueError(
                f"--set: {path} would change nothing, as every agent's type overrides it; set "
                f"{present[0]}:{path}"
            )


def _network(options: argparse.Namespace, model: Model, agents: Agents) -> Links:
    if options.network is None:
        if options.directed:
            raise ValueError("--directed says how links are read; give --network FILE too")
        return None
    from needsim.cli.links import read_network

    layout = _setup(model, agents).layout()
    return read_network(options.network, layout, options.directed, options.decimal)


def _setup(model: Model, agents: Agents) -> Setup:
    with warnings.catch_warnings(action="ignore"):  # The run itself gives them.
        return Setup.of(model, agents, None, 0, None)


def is_example(name: str) -> bool:
    """A file wins over an example of the same name, but a folder does not."""
    return name in examples.example_names() and not os.path.isfile(name)


def load(name: str) -> Model:
    """The model that MODEL names."""
    if is_example(name):
        return examples.example(name)
    if os.path.isdir(name):
        raise ModelError(f"{name}: this is a folder; name a .toml or .json model file")
    if os.path.lexists(name):
        return Model.load(name)
    folder = Path(name).parent
    nearby = [str(file) for ending in ("*.toml", "*.json") for file in sorted(folder.glob(ending))]
    known = [*examples.example_names(), *nearby]
    raise ModelError(f"no file or example is named {shown(name)}{suggestion(name, known)}")
