"""What agents and households hold, and how an effect changes it. Times are minutes."""

import collections
import math
from dataclasses import dataclass, field

from reference.arithmetic import clamp
from reference.declared import TABLES, Declared
from reference.draws import Drawer
from reference.view import View


@dataclass
class Clock:
    """`kept_at` is the time of the stored levels: the step's start, or the last write in it."""

    step: int = 0
    now: float = 0.0
    kept_at: float = 0.0
    in_mid_step: bool = False


@dataclass
class Episode:
    action: str
    drive: str | None
    start: float
    minutes: float
    for_emergency: bool
    end: float | None = None
    outcome: str = "running"


@dataclass
class Doings:
    """What an agent has done since the last step ended. `fired` holds (event, minute)."""

    starts: list = field(default_factory=list)
    refused: set = field(default_factory=set)
    closed: list = field(default_factory=list)
    fired: list = field(default_factory=list)


@dataclass(eq=False)
class Agent:
    """`expiries` has each event's occurrences, oldest first, and `tested` its last test."""

    fields: dict
    drawer: Drawer
    household: "Household"
    levels: dict = field(default_factory=dict)
    stage: str = "waiting"
    step_counts: bool = False
    running: Episode | None = None
    doing: str = "idle"
    last_served: str | None = None
    last_paid: float = -math.inf
    ended: dict = field(default_factory=dict)
    held: dict = field(default_factory=dict)
    expiries: dict = field(default_factory=dict)
    tested: dict = field(default_factory=dict)
    doings: Doings = field(default_factory=Doings)

    def __post_init__(self):
        self.live_by(self.fields)

    @property
    def alive(self):
        return self.stage == "living"

    def live_by(self, fields):
        self.fields, self.tables = fields, {}
        for path in self.fields:
            table, _, level = path.rpartition(".")
            if table.endswith(TABLES):
                self.tables.setdefault(table, []).append(level)


@dataclass(eq=False)
class Household:
    """Agents that share stocks and events. Its own fields are read through its first agent."""

    model: Declared
    clock: Clock
    seen: collections.Counter
    drawer: Drawer
    size: int
    agents: list = field(default_factory=list)
    stocks: dict = field(default_factory=dict)
    expiries: dict = field(default_factory=dict)
    tested: dict = field(default_factory=dict)

    def note(self, happening, happened=True):
        """Counts that a rule came into play."""
        if happened:
            self.seen[happening] += 1

    def admit(self, agent):
        view = View(agent, {}, 0, 0)

        def start_levels(names):
            paths = {n: f"{n}.start" if view.has(f"{n}.start") else f"{n}.min" for n in names}
            return {
                name: clamp(view.field(path), *view.limits(name)) for name, path in paths.items()
            }

        if not self.agents:
            self.stocks = start_levels(self.model.stocks)
        agent.levels = start_levels(self.model.stored)
        self.agents.append(agent)

    def view(self, agent):
        """Of the stored levels."""
        return View(agent, agent.levels | self.stocks, self.clock.now, self.clock.step)

    def views(self):
        return [self.view(agent) for agent in self.agents]

    def hold_newcomer(self, agent):
        """One who came in mid-step holds what it sees when first ordered, triggered or advanced.

        Its household's events stay as the household holds them.
        """
        if not agent.held:
            agent.held = self.view(agent).held()
            shared = self.agents[0].held.get("active", {})
            agent.held["active"] |= {e: shared[e] for e in self.model.shared_events if e in shared}

    def start(self, view, action, drive, for_emergency):
        """Returns the changes to stocks other than costs."""
        agent, now = view.agent, self.clock.now
        gains = self.end(view, "interrupted")
        table = view.table(action, "on_start")
        for level, cost in view.costs(action).items():
            if level in self.stocks:
                self.stocks[level] = max(self.stocks[level] - cost, 0)
                agent.last_paid = now
                del table[level]
        minutes = view.field(f"{action}.minutes") if view.has(f"{action}.minutes") else math.inf
        agent.running = Episode(action, drive, now, minutes, for_emergency)
        agent.doing, agent.last_served = action, drive
        agent.doings.starts.append(action)
        return gains + self.apply(view, table)

    def end(self, view, outcome):
        """Ends the agent's action, if it has one, and returns the changes to stocks."""
        agent = view.agent
        episode, agent.running = agent.running, None
        if episode is None:
            return []
        episode.end, episode.outcome = self.clock.now, outcome
        agent.ended[episode.action] = self.clock.now
        agent.doings.closed.append(episode)
        timing = "on_finish" if outcome == "finished" else "on_interrupt"
        return self.apply(view, view.table(episode.action, timing))

    def apply(self, view, table):
        """Changes the agent's own levels in order, and returns the changes to stocks."""
        own = view.agent.levels
        for level, amount in table.items():
            store, per_unit = self.model.store_of(level)
            if store in own:
                own[store] = clamp(own[store] + amount * per_unit, *view.limits(store))
        return [(level, amount) for level, amount in table.items() if level in self.stocks]

    def apply_to_stocks(self, gains):
        view = self.view(self.agents[0])
        for stock, level in self.stocks.items():
            total = sum(amount for name, amount in gains if name == stock)
            self.stocks[stock] = clamp(level + total, *view.limits(stock))
