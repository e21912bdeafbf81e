"""The display of a simulation as it stands."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from needsim.base import weighted
from needsim.base.wording import clock_time, counted, listed, number, shortened
from needsim.display.html import markup
from needsim.display.html.markup import ALARM, CALM, Html, tag
from needsim.display.overview import agent_label, describe_population
from needsim.display.palette import NEUTRAL, colour
from needsim.errors import SimulationError
from needsim.simulation.setup import Setup
from needsim.simulation.simulation import setup_of
from needsim.town import has_town
from needsim.town.town import world_places

if TYPE_CHECKING:
    from needsim import _core
    from needsim.simulation import Simulation
    from needsim.simulation.setup import Setup

_MOST_NAMED = 6
_MOST_AGENTS = 4
#: A drive's bar changes colour at or below this satisfaction.
_LOW_SATISFACTION = 0.25
_WIDE_FIGURE = "grid-column:span 2;text-align:right"


def simulation_html(simulation: Simulation) -> str:
    """The clock, the stocks, who is alive, and how the first living agents of world 0 are."""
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
    where = " of world 0" if has_worlds else ""
    alive = simulation.alive.ravel()[: setup.agents]
    shown = np.flatnonzero(alive)[:_MOST_AGENTS]
    effects = _effects(simulation, shown)
    spots = _spots(simulation, shown)
    yield markup.row(
        *(
            _agent(setup, simulation.agent(agent=at), effects[at], spot)
            for at, spot in zip(shown.tolist(), spots, strict=True)
        )
    )
    if world_places(model):
        yield _town(simulation, where)
    if not alive.all() or model.life._given():
        yield _lives(simulation, alive, where)
    if model.stocks:
        yield _stocks(simulation, where)
    if len(shown):
        some = (
            f"The first {counted(len(shown), 'agent' if alive.all() else 'living agent')}{where}. "
        )
        is_all = len(shown) == alive.sum() and not has_worlds
        scales = " Needs are met at 1, and drive types at 0 of 100." if model.drive_types else ""
        yield markup.note("" if is_all else some, "Gauges show mood, from 0 to 1.", scales)


def _lives(simulation: Simulation, alive: NDArray[np.bool_], where: str) -> Html:
    setup = setup_of(simulation)
    gone = ~alive
    if gone.any():
        gone = simulation._core.gone()[: len(alive)]
    words = f"{alive.sum():,} alive"
    for state, mask in (("waiting", ~alive & ~gone), ("gone", gone)):
        if len(agents := np.flatnonzero(mask)):
            names = [agent_label(setup, agent) for agent in agents[:_MOST_NAMED].tolist()]
            names += [f"{len(agents) - _MOST_NAMED:,} more"] * (len(agents) > _MOST_NAMED)
            words += f", {len(agents):,} {state} ({listed(names)})"
    return tag("div", markup.muted(f"Agents{where}: "), words, style="margin-top:8px")


def _spots(simulation: Simulation, agents: NDArray[np.intp]) -> list[str]:
    """Where each of those agents of world 0 is, or is going. All are empty without a town."""
    model = simulation.model
    if not has_town(model):
        return [""] * len(agents)
    modes = [action.name for action in model.actions if action.travel]
    venues, goals = simulation._core.venues()[agents], simulation._core.goals()[agents]
    listing = simulation.venues
    knows_home = all(place.name != "home" for place in model.places)  # Its own hides at(home).

    def spot(agent: _core.Agent, venue: int, goal: int) -> str:
        if venue >= 0:
            place, name = listing["place"].iloc[venue], shortened(str(listing.index[venue]), 30)
            return f"at {name}" if place in name else f"at {place} {name}"
        if knows_home and agent.evaluate("at(home)"):
            return "at home"
        if agent.action in modes:
            return "on the way home" if goal < 0 else f"on the way to {model.action_names[goal]}"
        return "outside a venue" if knows_home else ""

    return [
        spot(simulation.agent(agent=at), venue, goal)
        for at, venue, goal in zip(agents.tolist(), venues.tolist(), goals.tolist(), strict=True)
    ]


def _town(simulation: Simulation, where: str) -> Html:
    """The zones, and for each place its venues and how many are inside them."""
    setup, places = setup_of(simulation), simulation.venues["place"]
    inside = simulation._core.venues()[: setup.agents]
    venues, people = places.value_counts(), places.iloc[inside[inside >= 0]].value_counts()
    parts = [counted(len(setup.whole_town.zones), "zone")]
    parts += [
        f"{name}, {counted(venues[name], 'venue')} with {people[name]:,} inside"
        for name in world_places(setup.model)
    ]
    return tag("div", markup.muted(f"Town{where}: "), "; ".join(parts), style="margin-top:8px")


def _effects(simulation: Simulation, agents: NDArray[np.intp]) -> dict[int, list[Html]]:
    """For each of those agents of world 0, the cells of its active events and their mood."""
    cells: dict[int, list[Html]] = {agent: [] for agent in agents.tolist()}
    for index, name in enumerate(simulation.model.event_names):
        parts = simulation._core.event_mood(index, True).ravel()
        for agent, own in cells.items():
            if count := simulation.agent(agent=agent).evaluate(f"active({name})"):
                part = float(parts[agent])
                fill = NEUTRAL if not part else CALM if part > 0 else ALARM
                words = f"mood {part:+.2g}" if part else "active"
                own += [
                    markup.swatch(fill, name if count == 1 else f"{name} x{count:.0f}"),
                    tag("span", words, style=_WIDE_FIGURE),
                ]
    return cells


def _mean_stock(setup: Setup, held: NDArray[np.float64]) -> float:
    """Over households, each with its members' mean weight."""
    if setup.household_ids is None or setup.weights is None:
        return float(held.mean())
    by_agent = held[setup.households]
    return float(
        weighted.mean(by_agent, weighted.shared(by_agent[None], setup.weights, setup.households))
    )


def _stocks(simulation: Simulation, where: str) -> Html:
    setup = setup_of(simulation)
    levels = []
    for stock in setup.model.stocks:
        held = np.ravel(simulation[stock.name][0] if setup.worlds else simulation[stock.name])
        if held.size:
            low, high = held.min(), held.max()
            spread = f" ({number(low)} to {number(high)})" if low < high else ""
            levels.append(f"{stock.name} {number(_mean_stock(setup, held))}{spread}")
    each = "" if setup.household_ids is None else ", in the mean household"
    return tag(
        "div", markup.muted(f"Stocks{where}{each}: "), ", ".join(levels), style="margin-top:8px"
    )


def _agent(setup: Setup, agent: _core.Agent, effects: list[Html], spot: str) -> Html:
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
        *([tag("div", markup.muted(spot))] if spot else []),
        style="max-width:160px;overflow-wrap:anywhere",
    )
    needs = {need.name for need in model.needs}
    cells: list[str] = []
    for drive in model.drive_names:
        satisfaction = agent.evaluate(f"{drive}.satisfaction")
        is_need = drive in needs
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
        tag("div", *cells, *effects, style=f"{grid};justify-content:start"),
    )
