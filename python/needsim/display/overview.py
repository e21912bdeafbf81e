"""The headline and tables of a model or a run, for both the terminal and the notebook."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, NamedTuple

from needsim.base.wording import counted, duration, number

if TYPE_CHECKING:
    from needsim.model import Model
    from needsim.simulation import Result
    from needsim.simulation.setup import Setup

_LEVEL_COLUMNS = {"mean": "mean", "min": "min", "max": "max", "last": "last"}
_MEASURE_COLUMNS = {**_LEVEL_COLUMNS, "ever": "ever", "first": "first (h)"}
_ACTION_COLUMNS = {
    "hours_per_day": "hours/day",
    "starts_per_day": "starts/day",
    "refused_hours_per_day": "refused hours/day",
}


class Table(NamedTuple):
    """Cells of text. The first column holds names."""

    header: list[str]
    rows: list[list[str]]


def describe_model(model: Model) -> str:
    """Such as "4 needs, 1 stock, 4 actions, 5-minute step"."""
    return repr(model).removeprefix("<Model: ").removesuffix(">")


def describe_population(setup: Setup) -> str:
    """Such as "4 agents" or "20 worlds of 9 agents in 4 households"."""
    each, worlds = counted(setup.agents, "agent"), setup.worlds or 1
    if setup.household_ids is not None:
        each += f" in {counted(len(setup.household_ids), 'household')}"
    return f"{counted(worlds, 'world')} of {each}" if worlds > 1 else each


def agent_label(setup: Setup, agent: int) -> str:
    """Its name, or else such as "agent 2", "child 2" or, with a population, "id 1043"."""
    if agent in setup.names:
        return setup.names[agent]
    if setup.ids is not None and (label := str(setup.ids[agent])) != str(agent):
        return f"id {label}"
    return f"{setup.types[agent] or 'agent'} {agent}"


def describe_run(result: Result) -> str:
    """Such as "4 agents for 7 days, seed 0"."""
    setup = result._setup
    since = f" from hour {result.start:g}" if result.start else ""
    return (
        f"{describe_population(setup)} for "
        f"{duration(result.end - result.start)}{since}, seed {setup.seed}"
    )


def overall_metrics(result: Result) -> dict[str, float]:
    """Each metric, reduced over agents and worlds as in an experiment. Empty without agents."""
    data = result._data
    means = result._means(None)[0].tolist()
    return dict(zip(data.metrics, means, strict=True)) if data.summary.size else {}


def note_on_worlds(result: Result) -> str:
    """What a reader of `run_tables` must know of a run of several worlds; else nothing."""
    if (result._setup.worlds or 1) == 1:
        return ""
    return "Each figure is a mean over the worlds, so min and max are those of an average world."


def run_tables(result: Result) -> list[Table]:
    """Levels and mood, actions, events and measures, with only the metrics that were computed."""
    metrics = overall_metrics(result)
    measures = list(result._data.measures)
    levels = dict.fromkeys([*result.model.level_names, "mood", "alive"])
    tables = [
        _table("level", [name for name in levels if name not in measures], _LEVEL_COLUMNS, metrics),
        _table("action", [*result.model.action_names, "idle"], _ACTION_COLUMNS, metrics),
        _table("event", list(result.model.event_names), {"times_per_day": "times/day"}, metrics),
        _table("measure", measures, _MEASURE_COLUMNS, metrics),
    ]
    return [table for table in tables if table.rows]


def _table(
    title: str, names: list[str], columns: dict[str, str], metrics: dict[str, float]
) -> Table:
    kept = [column for column in columns if any(f"{name}.{column}" in metrics for name in names)]
    rows = [[name, *_cells({c: metrics.get(f"{name}.{c}") for c in kept})] for name in names]
    return Table([title, *(columns[c] for c in kept)], [row for row in rows if any(row[1:])])


def _cells(figures: dict[str, float | None]) -> list[str]:
    """Two decimals, unless that would hide or bloat the whole row."""
    sizes = [abs(figure) for column, figure in figures.items() if figure and column != "first"]
    sizes = [size for size in sizes if not math.isnan(size)]
    has_decimals = 0.1 <= max(sizes, default=1) < 1e6

    def cell(column: str, figure: float) -> str:
        if math.isnan(figure):
            return "n/a"
        if column == "first" and math.isinf(figure):
            return "never"
        return f"{figure:z.2f}" if has_decimals else number(figure)

    return ["" if figure is None else cell(column, figure) for column, figure in figures.items()]
