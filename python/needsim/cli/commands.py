"""What each command does. Bad input raises, and `main` reports it."""

import argparse
import io
import json
import math
import os
import sys
from pathlib import Path

from needsim import examples
from needsim.cli.options import value_of
from needsim.display import text
from needsim.display.overview import describe_model, describe_run, overall_metrics, run_tables
from needsim.errors import ModelError
from needsim.model import Model
from needsim.model.files import atomic_write
from needsim.model.spelling import at, shown, suggestion
from needsim.simulation import Result, Simulation

_RECORDED_AGENTS = 64
_MOST_RECORDED_NUMBERS = 20_000_000
_PICTURE_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "eps", "tif", "tiff", "webp")


def run(options: argparse.Namespace) -> None:
    """Runs the model, prints its metrics and findings, and draws it if asked to."""
    model = _load(options.model)
    with at("--set"):
        model = model.replace({path: value_of(path, value) for path, value in options.changes})
    if options.plot is not None:
        _check_picture_path(Path(options.plot))
    simulation = Simulation(model, options.agents, worlds=options.worlds, seed=options.seed)
    needs_history = options.plot is not None or not options.json
    recorded = min(simulation.shape[-1], _RECORDED_AGENTS) if needs_history else 0
    result = simulation.run(
        days=options.days,
        record=recorded,
        record_minutes=_record_minutes(model, options.days, recorded),
    )
    if result.steps == 0:
        raise ValueError(
            f"--days: {options.days:g} days is less than one step of {model.step_minutes:g} "
            "minutes; raise it"
        )
    if options.plot is not None:
        _draw(result, Path(options.plot))
    if options.json:
        metrics = overall_metrics(result).items()
        print(json.dumps({k: v if math.isfinite(v) else None for k, v in metrics}, indent=2))
        return

    print(f"{options.model}: {describe_run(result)}")
    if model.agent_types and isinstance(options.agents, int):
        counts = ",".join(f"{kind.name}=2" for kind in model.agent_types)
        print(f"These agents have no type. To give them one: --agents {counts}")
    for table in run_tables(result):
        print(f"\n{text.table(table)}")
    findings = result.diagnose()
    print("\nDiagnosis:" if findings else "\nDiagnosis: nothing found.")
    for finding in findings:
        print(text.item(f"{finding.kind}: {finding.message}"))
    if options.plot is not None:
        print(f"\nWrote {options.plot}")


def check(options: argparse.Namespace) -> None:
    """Loads the model, which checks it whole, and prints its warnings."""
    model = _load(options.model)
    warnings = model.warnings
    print(f"{options.model}: ok: {describe_model(model)}")
    for warning in warnings:
        print(text.item(f"warning: {warning}"))


def example(options: argparse.Namespace) -> None:
    """Prints a shipped model's file."""
    sys.stdout.write(examples.example_text(options.name))


def _load(name: str) -> Model:
    """A file wins over an example of the same name, but a folder does not."""
    names = examples.example_names()
    if name in names and not os.path.isfile(name):
        return examples.example(name)
    if os.path.isdir(name):
        raise ModelError(f"{name}: this is a folder; name a .toml or .json model file")
    if os.path.lexists(name):
        return Model.load(name)
    folder = Path(name).parent
    nearby = [str(file) for ending in ("*.toml", "*.json") for file in sorted(folder.glob(ending))]
    raise ModelError(
        f"no file or example is named {shown(name)}{suggestion(name, [*names, *nearby])}"
    )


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


def _check_picture_path(path: Path) -> None:
    """Comes before the run, so that a long one is not wasted."""
    if path.suffix[1:].lower() not in _PICTURE_FORMATS:
        raise ValueError(f"--plot: {shown(str(path))} must end in .png, .svg or .pdf")
    if not path.parent.is_dir():
        raise ValueError(f"--plot: there is no folder {shown(str(path.parent))}; make it first")


def _draw(result: Result, path: Path) -> None:
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot

    figure = result.plot()
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=150)
    pyplot.close(figure)
    atomic_write(path, picture.getvalue())
