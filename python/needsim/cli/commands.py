"""The commands `run`, `check`, `export` and `example`. Bad input raises, and `main` reports it."""

import argparse
import math
import sys
import warnings
from pathlib import Path

import numpy as np

from needsim import _core, examples
from needsim.base.progress import reporter
from needsim.base.wording import counted, listed
from needsim.cli import outputs
from needsim.cli.inputs import Inputs, load, table_files
from needsim.display import text
from needsim.display.overview import (
    describe_model,
    describe_run,
    note_on_worlds,
    overall_metrics,
    run_tables,
)
from needsim.errors import ModelWarning
from needsim.model import Model
from needsim.simulation import Result, Simulation
from needsim.simulation.simulation import setup_of
from needsim.town.town import Town, world_places

_RECORDED_AGENTS = 64
_MOST_RECORDED_NUMBERS = 20_000_000


def run(options: argparse.Namespace) -> int:
    """Runs the model, prints its metrics and findings, and draws it if asked to."""
    inputs = Inputs.of(options)
    outputs.check_picture_path(options.plot)
    files = _outing_files(inputs)
    has_history = options.plot is not None or not options.json
    result = simulate(inputs, has_history, _bin_minutes(inputs))
    if options.trips is not None:
        outputs.write_table(result.trips, options.trips)
    if options.visits is not None:
        visits = result.visits.to_dataframe().reset_index()
        first = ["time", "day", "hour", "world", "venue", "place", "zone"]
        outputs.write_table(visits[[*first, *result.visits.data_vars]], options.visits)
    if options.plot is not None:
        outputs.draw(result.plot, options.plot)
    if options.json:
        outputs.print_json(overall_metrics(result))
        return 0

    print(f"{options.model}: {describe_run(result)}")
    if inputs.model.agent_types and isinstance(inputs.agents, int):
        counts = ",".join(f"{kind.name}=2" for kind in inputs.model.agent_types)
        print(f"These agents have no type. To give them one: --agents {counts}")
    for table in run_tables(result):
        print(f"\n{text.table(table)}")
    if note := note_on_worlds(result):
        print(f"\n{note}")
    findings = result.diagnose()
    print("\nDiagnosis:" if findings else "\nDiagnosis: nothing found.")
    for finding in findings:
        print(text.item(f"{finding.kind}: {finding.message}"))
    if written := [*files, *filter(None, [options.plot])]:
        print(f"\nWrote {listed(written)}")
    return 0


def check(options: argparse.Namespace) -> int:
    """Loads the model, which checks it whole, then any tables, and prints the warnings."""
    inputs = Inputs.of(options)
    model, lines = inputs.model, []
    doubts = model.warnings
    if table_files(options):
        # Only a simulation checks the tables' numbers against the fields that read them.
        with warnings.catch_warnings(record=True, action="always", category=ModelWarning) as given:
            lines = _table_lines(Simulation(model, **inputs.tables()), options)
        doubts = list(dict.fromkeys(str(each.message) for each in given))
    print(f"{options.model}: ok: {describe_model(model)}", *lines, sep="\n")
    for warning in doubts:
        print(text.item(f"warning: {warning}"))
    return 0


def _table_lines(simulation: Simulation, options: argparse.Namespace) -> list[str]:
    """What was found in each file."""
    setup = setup_of(simulation)
    town = setup.whole_town
    found = [(path, counted(len(town.zones), "zone")) for _, path in options.map]
    if options.venues is not None:
        counts = zip(town.places, np.bincount(town.venue_places), strict=True)
        by_place = ", ".join(f"{place} {count:,}" for place, count in counts)
        found.append((options.venues, f"{counted(len(town.ids), 'venue')} ({by_place})"))
    if options.population is not None:
        households = counted(int(setup.households.max()) + 1, "household")
        found.append((options.population, f"{counted(setup.agents, 'agent')} in {households}"))
    if setup.network is not None:
        found.append((options.network, f"{counted(len(setup.network), 'one-way link')}"))
    lines = [f"{path}: ok: {content}" for path, content in dict.fromkeys(found)]
    return lines + _town_lines(simulation.model, town)


def _town_lines(model: Model, town: Town) -> list[str]:
    """What is valid but may not be meant: a map in other units, and a place with no venues."""
    if town.map is None:
        return []
    lines = [
        f"trip.{name} is {matrix.min():g} to {matrix.max():g}"
        for name, matrix in town.map._matrices.items()
    ]
    return lines + [
        f"{place} has no row in --venues, so it has one venue, in the zone {town.zones[0]}"
        for place in world_places(model)
        if place not in town.places
    ]


def export(options: argparse.Namespace) -> int:
    """Writes the model in the one spelling that the core reads."""
    if Path(options.file).suffix.lower() != ".json":
        raise ValueError(f"{options.file}: a game loads JSON, so the name must end in .json")
    model = load(options.model)
    model._check_overridden(())
    _core.check_as_a_game_would(model._core)
    model.save(options.file)
    print(f"Wrote {options.file}: {describe_model(model)}")
    for warning in model.warnings:
        print(text.item(f"warning: {warning}"))
    return 0


def example(options: argparse.Namespace) -> int:
    """Prints a shipped model's file."""
    sys.stdout.write(examples.example_text(options.name))
    return 0


def _outing_files(inputs: Inputs) -> list[str]:
    """Those of `--trips` and `--visits`, checked before the run."""
    options, model = inputs.options, inputs.model
    if options.trips is not None and not any(action.travel for action in model.actions):
        raise ValueError("--trips: there are none, as the model has no action with travel = true")
    if options.visits is not None and not world_places(model):
        raise ValueError('--visits: there are none, as the model has no place with scope = "world"')
    if options.bin_minutes is not None and options.visits is None:
        raise ValueError("--bin-minutes says how visits are counted; give --visits FILE.csv too")
    given = {"--trips": options.trips, "--visits": options.visits}
    wanted = {option: name for option, name in given.items() if name is not None}
    outputs.check_table_paths(wanted, table_files(options))
    return list(wanted.values())


def _bin_minutes(inputs: Inputs) -> float | None:
    """For `--visits`. By default it is the fewest whole hours that steps fill."""
    if inputs.options.visits is None:
        return None
    steps_a_day = round(24 * 60 / inputs.model.step_minutes)
    return float(inputs.options.bin_minutes or 24 * 60 / math.gcd(steps_a_day, 24))


def simulate(inputs: Inputs, has_history: bool, bin_minutes: float | None = None) -> Result:
    """One run, as the options describe it."""
    model, options = inputs.model, inputs.options
    simulation = Simulation(
        model, **inputs.tables(), worlds=options.worlds, seed=options.seed, threads=options.threads
    )
    if options.warmup_days:
        with reporter(None, "warm-up") as report:
            simulation.advance(24 * options.warmup_days, report)
    recorded = min(simulation.shape[-1], _RECORDED_AGENTS) if has_history else 0
    # The first agents would all be of the first type, or from one end of a sorted table.
    sample = np.sort(np.random.default_rng(0).choice(simulation.shape[-1], recorded, replace=False))
    result = simulation.run(
        days=options.days,
        measures=inputs.measures,
        record={"worlds": [0], "agents": sample} if recorded else 0,
        record_minutes=_record_minutes(model, options.days, recorded),
        bin_minutes=bin_minutes,
    )
    if result.steps == 0:
        raise ValueError(
            f"--days: {options.days:g} days is less than one step of {model.step_minutes:g} "
            "minutes; raise it"
        )
    return result


def _record_minutes(model: Model, days: float, agents: int) -> float | None:
    """Thins a long history, by a stride that still visits every time of day."""
    steps_a_day = round(24 * 60 / model.step_minutes)
    numbers = days * steps_a_day * agents * (len(model.level_names) + 1)
    if not _MOST_RECORDED_NUMBERS < numbers < math.inf:
        return None
    stride = math.ceil(numbers / _MOST_RECORDED_NUMBERS)
    while math.gcd(stride, steps_a_day) != 1:
        stride += 1
    return stride * model.step_minutes
