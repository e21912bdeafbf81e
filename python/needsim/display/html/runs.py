"""The displays of a run's result, of a tuning and of a fit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from needsim.base.wording import counted, listed
from needsim.display.html import markup
from needsim.display.html.markup import ALARM, CALM, Html
from needsim.display.overview import (
    Table,
    describe_run,
    note_on_worlds,
    run_tables,
)
from needsim.display.palette import NEUTRAL, colour
from needsim.town.town import world_places

if TYPE_CHECKING:
    from needsim.experiments.found import Found
    from needsim.experiments.tuning import Tuning
    from needsim.fitting import Fit
    from needsim.model import Model
    from needsim.simulation import Result


def result_html(result: Result) -> str:
    """The metrics over all agents, as the command line prints them."""
    if result.steps == 0 or not result._setup.agents:
        lack = "No step ended" if result.steps == 0 else "There are no agents"
        return markup.card("Result", describe_run(result), markup.note(f"{lack}, so no metrics."))
    tables = (_metrics(result.model, each) for each in run_tables(result))
    parts = [".summary", ".means()", ".history", ".episodes", ".plot()", ".diagnose()"]
    if result._setup.population is not None:
        parts.insert(1, ".agents")
    if result.model.events:
        parts.insert(-2, ".events")
    if result._data.binned is not None:
        parts[-2:-2] = [".series", ".plot_series(name)"]
    if (outings := result._data.outings) is not None:
        parts[-2:-2] = [".trips", *[".visits"] * bool(outings.visits)]
        if result.map is not None and result.map.points is not None and world_places(result.model):
            parts.insert(-1, ".plot_map()")
    further = "" if result._setup.weights is None else "Means are weighted. "
    further += "Agents count only while they live. " if result._is_mortal else ""
    further += f"{note_on_worlds(result)} ".lstrip()
    recorded, everybody = (
        len(result._data.worlds) * len(result._data.agents),
        result._setup.everybody,
    )
    if recorded < everybody:
        further += f"The history and the episodes have {recorded:,} of the {everybody:,} agents. "
    further += f"See {listed(parts)}."
    return markup.card("Result", describe_run(result), markup.row(*tables), markup.note(further))


def _metrics(model: Model, cells: Table) -> Html:
    rows = cells.rows
    if cells.header[0] == "action":
        fills = {name: colour(index) for index, name in enumerate(model.action_names)}
        rows = [[markup.swatch(fills.get(name, NEUTRAL), name), *rest] for name, *rest in rows]
    return markup.table(cells.header, rows, figures=range(1, len(cells.header)))


def tuning_html(result: Tuning) -> str:
    """The values found, each within its bounds, whether each target is met, and why it ended."""
    values = []
    for path, found in result.values.items():
        low, high = result.bounds[path]
        place = markup.bar(result._place(path), CALM)
        end = f"{high:g} (log scale)" if path in result.log_paths else f"{high:g}"
        values.append([markup.code(path), f"{found:.4g}", f"{low:g}", place, end])
    return markup.card(
        "Tuning",
        f"{sum(result.met.values())} of {counted(len(result.met), 'target')} met, after "
        f"{counted(len(result.history), 'point')}",
        markup.row(
            _targets(result),
            markup.table(["path", "value", "low", "place in bounds", "high"], values, [1, 2]),
        ),
        *([markup.note(result.why_stopped)] if result.stopped else []),
        markup.note(
            f"Achieved in {counted(result.check_worlds, 'world')} that the search never saw. "
            "See .model and .history."
        ),
    )


def fit_html(result: Fit) -> str:
    """The values found, each with its interval, whether each target is met, and why it ended."""
    values = [
        [
            markup.code(str(path)),
            *(f"{row[end]:.4g}" for end in ("value", "low", "high")),
            markup.swatch(CALM if row["identified"] else ALARM, row["note"] or "identified"),
        ]
        for path, row in result.intervals.iterrows()
    ]
    table = markup.table(["path", "value", "95% from", "to", ""], values, figures=[1, 2, 3])
    return markup.card(
        "Fit",
        result._headline(),
        markup.row(table, *([_targets(result)] if result.targets else [])),
        markup.note(result.why_stopped),
        markup.note(
            f"Measured in {counted(result.check_worlds, 'world')} that the search never saw. "
            "See .model, .predicted and .plot()."
        ),
    )


def _targets(result: Found) -> Html:
    from needsim.experiments.targets import Range

    targets = [
        [
            markup.code(metric),
            str(Range(*target)),
            f"{result.achieved[metric]:.4g}",
            markup.swatch(CALM, "met") if result.met[metric] else markup.swatch(ALARM, "not met"),
        ]
        for metric, target in result.targets.items()
    ]
    return markup.table(["metric", "target", "achieved", ""], targets, figures=[2])
