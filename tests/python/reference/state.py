"""What agents and households hold, and how an effect changes it. Times are minutes."""

import collections
import math
from dataclasses import dataclass, field

from reference.arithmetic import clamp
from reference.deciding import Option
from reference.declared import TABLES, Declared
from reference.draws import Drawer
from reference.town import Trip, Venue, Where
from reference.view import View

_PHASES = (
    "finish",
    "events",
    "life",
    "closing",
    "call",
    "eviction",
    "rebirth",
    "arrival",
    "decide",
)


@dataclass
class Clock:
    """`told` has the notices since they were last taken, each after its time and phase."""

    step: int = 0
    now: float = 0.0
    in_mid_step: bool = False
    phase: str = "call"
    told: list = field(default_factory=list)

    def tell(self, agent, kind, name=None, drive=None, goal=None):
        phase = _PHASES.index(self.phase)
        who = agent.household.world.index, agent.index
        self.told.append((self.now, phase, *who, kind, name, drive, goal, agent.drawer.number))

    def poll(self):
        told, self.told = sorted(self.told, key=lambda notice: notice[:4]), []
        return [(minute, *rest) for minute, _, *rest in told]


@dataclass
class Episode:
    """`party` has all who do it together, the host first. `venue` is that of its end."""

    party: list
    action: str
    drive: str | None
    start: float
    minutes: float
    for_emergency: bool
    trip: Trip | None
    end: float | None = None
    outcome: str = "running"
    venue: Venue | None = None

    @property
    def goal(self):
        return self.trip and self.trip.goal

    @property
    def host(self):
        """Its index, or -1 if the action is not joint or that place is now another's."""
        return self.party[0].index if self.party[1:] and not self.party[0].is_replaced else -1


@dataclass
class Doings:
    """What an agent has done since the last step ended.

    `fired` holds (event, minute), `trips` (travel action, trip), and the last two (action, venue).
    """

    starts: list = field(default_factory=list)
    refused: set = field(default_factory=set)
    closed: list = field(default_factory=list)
    fired: list = field(default_factory=list)
    trips: list = field(default_factory=list)
    entered: list = field(default_factory=list)
    turned_away: list = field(default_factory=list)


@dataclass(eq=False)
class Agent:
    """`expiries` has each event's occurrences, oldest first, and `tested` its last test.

    It is `due` a draw for some places, and `is_under_orders` if its goal was ordered.
    """

    fields: dict
    drawer: Drawer
    household: "Household"
    index: int
    levels: dict = field(default_factory=dict)
    slopes: dict = field(default_factory=dict)
    stage: str = "waiting"
    is_replaced: bool = False
    step_counts: bool = False
    running: Episode | None = None
    doing: str = "idle"
    last_served: str | None = None
    last_paid: float = -math.inf
    ended: dict = field(default_factory=dict)
    links: dict = field(default_factory=dict)
    expiries: dict = field(default_factory=dict)
    tested: dict = field(default_factory=dict)
    doings: Doings = field(default_factory=Doings)
    where: Where = field(default_factory=lambda: Where({}, {}))
    due: set = field(default_factory=set)
    goal: Option | None = None
    is_under_orders: bool = False
    last_start: float = -math.inf

    def __post_init__(self):
        self.live_by(self.fields)

    @property
    def alive(self):
        return self.stage == "living"

    @property
    def reader(self):
        return self

    def relocate(self, **changes):
        self.where = self.where._replace(**changes)

    def begin_cooldown(self, action):
        self.ended = self.ended | {action: self.household.clock.now}

    def die(self):
        self.household.note("death inside a venue", self.where.is_inside)
        self.stage, self.goal = "gone", None
        self.relocate(is_inside=False)
        self.household.clock.tell(self, "ended")

    def start_levels(self, names):
        view = View(self, {}, 0, 0)
        paths = {n: f"{n}.start" if view.has(f"{n}.start") else f"{n}.min" for n in names}
        return {name: clamp(view.field(path), *view.limits(name)) for name, path in paths.items()}

    def live_by(self, fields):
        self.fields, self.tables = fields, {}
        for path in self.fields:
            table, _, level = path.rpartition(".")
            if table.endswith(TABLES):
                self.tables.setdefault(table, []).append(level)


@dataclass(eq=False)
class Household:
    """Agents that share events, and the stocks that are its `levels`."""

    model: Declared
    world: "World" = field(repr=False)
    seen: collections.Counter
    drawer: Drawer
    size: int
    home: str | None
    zone: int
    agents: list = field(default_factory=list)
    levels: dict = field(default_factory=dict)
    slopes: dict = field(default_factory=dict)
    expiries: dict = field(default_factory=dict)
    tested: dict = field(default_factory=dict)

    @property
    def reader(self):
        """The agent through whom its fields are read."""
        return self.agents[0]

    @property
    def clock(self):
        return self.world.clock

    def note(self, happening, happened=True):
        """Counts that a rule came into play."""
        if happened:
            self.seen[happening] += 1

    def admit(self, agent):
        agent.household = self
        if not self.agents:
            self.levels = agent.start_levels(self.model.stocks)
        self.agents = sorted([*self.agents, agent], key=lambda each: each.index)

    def start(self, view, action, drive, for_emergency, party, trip=None):
        """Returns the changes to stocks other than costs. `party` has views, the host's first."""
        gains = self.send_idle(view)
        paid = self.pay(view, action, party)
        return gains + self.begin(view, action, drive, for_emergency, party, paid, trip)

    def pay(self, view, action, party):
        """Takes the costs from the stocks, and returns those stocks."""
        paid = [level for level in view.costs(action) if level in self.levels]
        self.levels = view.after_paying(action, self.levels)
        if paid or len(party) > 1 or self.model.seat_of(action):
            view.agent.last_paid = self.clock.now
        return paid

    def begin(self, view, action, drive, for_emergency, party, paid, trip=None):
        """The rest of a start, once the levels in `paid` have paid."""
        agent, now, host = view.agent, self.clock.now, party[0]
        minutes = host.field(f"{action}.minutes") if host.has(f"{action}.minutes") else math.inf
        agents = [each.agent for each in party]
        agent.running = Episode(agents, action, drive, now, minutes, for_emergency, trip)
        agent.doing, agent.last_served, agent.last_start = action, drive, now
        agent.doings.starts.append(action)
        self.clock.tell(agent, "started", action, drive, agent.running.goal)
        table = view.table(action, "on_start")
        return self.apply(view, {n: amount for n, amount in table.items() if n not in paid})

    def send_idle(self, view):
        """Interrupts as `end` does, and all who were at it show idle at once."""
        for agent in view.agent.running.party if view.agent.running else ():
            agent.doing = "idle"
        return self.end(view, "interrupted")

    def end(self, view, outcome):
        """Ends the agent's action, if any, for all who are at it. Returns the changes to stocks."""
        party, gains = view.agent.running.party if view.agent.running else (), []
        timing = "on_finish" if outcome == "finished" else "on_interrupt"
        self.note(f"joint action {outcome}", len(party) > 1)
        for agent in party:
            episode = self.close(agent, outcome)
            own = view.others[agent]
            gains += self.apply(own, own.table(episode.action, timing))
        return gains

    def close(self, agent, outcome):
        """Ends one agent's episode, with no effects."""
        episode, agent.running = agent.running, None
        episode.end, episode.outcome, episode.venue = self.clock.now, outcome, agent.where.inside
        agent.begin_cooldown(episode.action)
        agent.doings.closed.append(episode)
        self.clock.tell(agent, outcome, episode.action, episode.drive, episode.goal)
        if episode.trip and outcome == "finished":
            agent.relocate(trip=None, venue=episode.trip.destination)
        elif episode.trip:
            self.note("trip cut short")
            agent.relocate(trip=None)
            if agent.goal:
                agent.begin_cooldown(agent.goal.action)
            agent.goal = None
        return episode

    def apply(self, view, table):
        """Changes the agent's own levels in order, and returns the changes to stocks."""
        own = view.agent.levels
        for level, amount in table.items():
            store, per_unit = self.model.store_of(level)
            if store in own:
                own[store] = clamp(own[store] + amount * per_unit, *view.limits(store))
        return [(level, amount) for level, amount in table.items() if level in self.levels]

    def apply_to_stocks(self, gains):
        view = View(self.reader, {}, 0, 0)
        for stock, level in self.levels.items():
            total = sum(amount for name, amount in gains if name == stock)
            self.levels[stock] = clamp(level + total, *view.limits(stock))


@dataclass(eq=False)
class World:
    """It draws under `number`, and its own time began at the clock's `first_step`."""

    clock: Clock
    index: int
    number: int
    first_step: int = 0
    agents: list = field(default_factory=list)
    households: list = field(default_factory=list)

    @property
    def step(self):
        """The one under which it draws."""
        return self.clock.step - self.first_step

    def views(self, held=None, occurrence=1):
        """A view for each agent, by agent, with the draws of that occurrence of an event."""
        views, now, step = {}, self.clock.now, self.step + (occurrence - 1) * 2**43
        for agent in self.agents:
            levels = agent.levels | agent.household.levels
            views[agent] = View(agent, levels, now, step, held and held[agent], views)
        return views

    def by_household(self, occurrence=1):
        """Each household with its agents' views, all of one moment."""
        views = self.views(occurrence=occurrence)
        return [(home, [views[agent] for agent in home.agents]) for home in self.households]
