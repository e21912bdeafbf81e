"""The displays of a simulation, of a run's result, of a tuning and of a fit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from needsim.display.html import markup
from needsim.display.html.markup import ALARM, CALM, Html, tag
from needsim.display.overview import (
    Table,
    agent_label,
    describe_population,
    describe_run,
    run_tables,
)
from needsim.display.palette import NEUTRAL, colour
from needsim.errors import SimulationError
from needsim.simulation.simulation import setup_of
from needsim.wording import clock_time, counted, listed, number

if TYPE_CHECKING:
    from needsim import _core
    from needsim.experiments.tuning import Tuning
    from needsim.fitting import Fit
    from needsim.model import Model
    from needsim.simulation import Result, Simulation
    from needsim.simulation.setup import Setup

_MOST_AGENTS = 4
#: A drive's bar changes colour at or below this satisfaction.
_LOW_SATISFACTION = 0.25
_WIDE_FIGURE = "grid-column:span 2;text-align:right"


def simulation_html(simulation: Simulation) -> str:
    """The clock, the stocks, and a mood gauge and drive bars for the first agents of world 0."""
    setup = setup_of(simulation)
    headline = (
        f"{describe_population(setup)}, day {simulation.day}, "
        f"{clock_time(simulation.hour)}, seed {setup.seed}"
    )
    try:
        body = list(_state(simulation))
    except SimulationError as error:  # A simulation that has faulted must still show itself.
        body = [markup.note(f"Its state cannot be read: {error}")]
    return markup.card("Simulation", headline, *body)


def _state(simulation: Simulation) -> Iterator[Html]:
    setup, model = setup_of(simulation), simulation.model
    has_worlds = (setup.worlds or 1) > 1
    shown = min(setup.agents, _MOST_AGENTS)
    yield markup.row(*(_agent(setup, simulation.agent(index)) for index in range(shown)))
    if model.stocks:
        yield _stocks(simulation, " of world 0" if has_worlds else "")
    if shown:
        some = f"The first {counted(shown, 'agent')}{' of world 0' if has_worlds else ''}. "
        is_all = shown == setup.agents and not has_worlds
        scales = " Needs are met at 1, and drive types at 0 of 100." if model.drive_types else ""
        yield markup.note("" if is_all else some, "Gauges show mood, from 0 to 1.", scales)


def _stocks(simulation: Simulation, where: str) -> Html:
    setup = setup_of(simulation)
    levels = []
    for stock in setup.model.stocks:
        held = np.ravel(simulation[stock.name][0] if setup.worlds else simulation[stock.name])
        if held.size:
            low, high = held.min(), held.max()
            spread = f" ({number(low)} to {number(high)})" if low < high else ""
            levels.append(f"{stock.name} {number(held.mean())}{spread}")
    each = "" if setup.household_ids is None else ", in the mean household"
    return tag(
        "div", markup.muted(f"Stocks{where}{each}: "), ", ".join(levels), style="margin-top:8px"
    )


def _agent(setup: Setup, agent: _core.Agent) -> Html:
    model, index = setup.model, agent.index
    actions = model.action_names
    name = agent.name or f"agent {index}" if setup.ids is None else agent_label(setup, index)
    facts = [] if agent.type is None or name == f"{agent.type} {index}" else [agent.type]
    if setup.household_ids is not None:
        facts.append(f"household {setup.household_ids[setup.households[index]]}")
    if setup.weights is not None:
        facts.append(f"weight {number(setup.weights[index])}")
    fill = colour(actions.index(agent.action)) if agent.action in actions else NEUTRAL
    who = tag(
        "div",
        tag("b", name),
        markup.muted(f" {', '.join(facts)}" if facts else ""),
        tag("div", markup.swatch(fill, agent.action)),
        style="max-width:160px;overflow-wrap:anywhere",
    )
    cells: list[str] = []
    for drive in model.drive_names:
        satisfaction = agent.evaluate(f"{drive}.satisfaction")
        is_need = any(need.name == drive for need in model.needs)
        level = f"{agent[drive]:.2f}" if is_need else f"{agent[drive]:.0f}"
        shade = ALARM if satisfaction <= _LOW_SATISFACTION else CALM
        bar = markup.bar(satisfaction if is_need else 1 - satisfaction, shade, 70)
        cells += [tag("span", drive), bar, tag("span", level, style="text-align:right")]
    for attribute in model.attributes:
        level = number(agent[attribute.name])
        cells += [markup.muted(attribute.name), tag("span", level, style=_WIDE_FIGURE)]
    grid = "display:grid;grid-template-columns:auto 70px auto;gap:0 8px;align-items:center"
    head = "display:flex;gap:10px;align-items:center;margin:6px 0"
    return tag(
        "div",
        tag("div", markup.gauge(agent.mood), who, style=head),
        tag("div", *cells, style=f"{grid};justify-content:start"),
    )


def result_html(result: Result) -> str:
    """The metrics over all agents, as the command line prints them."""
    if result.steps == 0 or not result.setup.agents:
        lack = "No step ended" if result.steps == 0 else "There are no agents"
        return markup.card("Result", describe_run(result), markup.note(f"{lack}, so no metrics."))
    tables = (_metrics(result.model, each) for each in run_tables(result))
    parts = [".summary", ".history", ".episodes", ".plot()", ".diagnose()"]
    if result.setup.population is not None:
        parts.insert(1, ".agents")
    if result.data.binned is not None:
        parts[-2:-2] = [".series", ".plot_series(name)"]
    further = (
        f"{'' if result.setup.weights is None else 'Means are weighted. '}See {listed(parts)}."
    )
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


def _targets(result: Tuning | Fit) -> Html:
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
