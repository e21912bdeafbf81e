"""A simulation, stepped as the rules read: a float at a time, with nothing of the engine.

Times are minutes since the start, and `picked` holds (world, agent) pairs.
"""

import collections

from reference import advancing, happening, measuring, turns
from reference.declared import Declared
from reference.draws import Drawer
from reference.people import People
from reference.state import Agent, Clock, Household, World


class Worlds:
    """Worlds under one clock. `seen` counts the rules that came into play."""

    def __init__(self, scenario):
        self.model = Declared(scenario.model, scenario.equations)
        self.people = People(scenario, self.model)
        self.clock, self.seen = Clock(), collections.Counter()
        self.worlds = [World(self.clock) for _ in range(scenario.worlds)]
        self._seed = scenario.seed
        self._admit(range(len(self.people.persons)), scenario.network)

    @property
    def agents(self):
        return [world.agents for world in self.worlds]

    def views(self):
        """What a read shows: for each world, a view for each agent."""
        levels = {}
        for household in self._households():
            own, stocks = advancing.advanced(household)
            levels |= {
                agent: each | stocks for agent, each in zip(household.agents, own, strict=True)
            }
        return [list(world.views(levels).values()) for world in self.worlds]

    def has_life(self):
        return self.model.has_life or self.people.is_overridden("life")

    def can_die(self):
        return self.has_life() or not all(agent.alive for world in self.agents for agent in world)

    def go(self, minutes, decide=True):
        """Advances. Returns the samples of the steps that ended, by world, agent and step."""
        clock, end = self.clock, self.clock.now + minutes
        samples = collections.defaultdict(list)
        while clock.now < end:
            for world in self.worlds:
                self._prepare(world, decide)
            clock.in_mid_step = True
            boundary = (clock.step + 1) * self.model.step_minutes
            clock.now = min(end, boundary)
            if clock.now == boundary:
                for agent, sample in self._end_step().items():
                    samples[agent].append(sample)
        return [[samples[agent] for agent in agents] for agents in self.agents]

    def _prepare(self, world, decide):
        """Decides, on a boundary, and holds what is still to be held for Advance."""
        if not self.clock.in_mid_step:
            for agent in world.agents:
                agent.held, agent.pinned = {}, None
        for household, views in world.by_household():
            advancing.hold(views)
            if not self.clock.in_mid_step:
                turns.decide(household, views, decide)
        advancing.pin(world)

    def _end_step(self):
        self._keep()
        self.clock.step += 1
        self.clock.in_mid_step = False
        samples = {}
        for world in self.worlds:
            for household, views in world.by_household():
                advancing.finish(household, views)
            happening.happen(world)
            samples |= measuring.measure(world)
        return samples

    def change(self, level, amount, world, index):
        """Adds to one agent's level, or to its household's. Returns the change that happened."""
        self._keep()
        before = self.views()[world][index]
        household = before.agent.household
        household.apply_to_stocks(household.apply(before, {level: amount}))
        return self.views()[world][index][level] - before[level]

    def set(self, level, number, world, index):
        self._keep()
        agent = self.agents[world][index]
        store, per_unit = self.model.store_of(level)
        if store != level:
            low, high = self.views()[world][index].limits(store)
            number = (low if per_unit > 0 else high) + number * per_unit
        (agent.household.stocks if level in self.model.stocks else agent.levels)[store] = number

    def order(self, action, picked):
        """Returns who is now doing it."""
        touched = self._touched(picked, lambda views, own: turns.obeying(views, own, action))
        self._hold(picked if touched else ())
        for household, _, parties in self._write("order", touched):
            members = [(view, party) for party in parties for view in party]
            household.note("joint order", len(parties[0]) > 1)
            household.apply_to_stocks(
                [g for v, party in members for g in household.start(v, action, None, False, party)]
            )
        return [
            [bool(agent.running and agent.running.action == action) for agent in agents]
            for agents in self.agents
        ]

    def step(self, orders, steps, decide):
        """`orders` has an action's number or -1 for each agent, by world."""
        self._note("step" if decide else "step without deciding")
        every = [(w, a, n) for w, row in enumerate(orders or ()) for a, n in enumerate(row)]
        orders_before = self.seen["order"] + self.seen["order between boundaries"]
        for number, action in enumerate(self.model.actions):
            self.order(action, [(w, a) for w, a, ordered in every if ordered == number])
        given = self.seen["order"] + self.seen["order between boundaries"] - orders_before
        self.seen["step that starts several actions"] += given > 1
        self.go((self.clock.step + steps) * self.model.step_minutes - self.clock.now, decide)

    def can_start(self):
        """By world, agent and action."""

        def own(view, views):
            home = [each for each in views if each.agent.household is view.agent.household]
            return [turns.can_start(home, view, action) for action in self.model.actions]

        return [[own(view, views) for view in views] for views in self.views()]

    def stop(self, picked):
        touched = self._touched(picked, lambda _, own: [view for view in own if view.running])
        for household, _, busy in self._write("stop", touched):
            household.apply_to_stocks([gain for view in busy for gain in household.send_idle(view)])

    def remove(self, picked):
        touched = self._touched(picked, lambda _, own: [v for v in own if v.agent.stage != "gone"])
        for household, _, going in self._write("removal", touched):
            household.note("removal in a model without life", not self.has_life())
            household.note("removal of the waiting", not all(view.alive for view in going))
            household.apply_to_stocks(
                [gain for view in going for gain in household.send_idle(view)]
            )
            for view in going:
                view.agent.stage, view.agent.doing = "gone", "idle"
                view.agent.step_counts &= self.clock.in_mid_step

    def trigger(self, event, picked):
        touched = self._touched(picked, lambda _, own: happening.subjects(event, own))
        self._hold(picked if touched else ())
        for household, views, subjects in self._write("trigger", touched):
            advancing.hold(views if event in self.model.shared_events else subjects)
            happening.fire(household, [(event, view) for view in subjects], views)

    def add(self, kind, home):
        """Returns the newcomer's index. In mid-step it idles for the rest of the step."""
        self._keep()
        self._note("newcomer")
        is_new, index = home not in self.people.homes, self.people.add(kind, home)
        self._admit([index])
        if home is not None:
            self._note("founder" if is_new else "lodger")
        return index

    def change_rules(self, overrides):
        """A fork with overrides."""
        self._keep()
        self._note("what-if")
        self.people.override(overrides)
        for world, agents in enumerate(self.agents):
            for index, agent in enumerate(agents):
                agent.live_by(self.people.fields(world, index))
        for household in self._households():
            before = dict(household.stocks)
            household.apply_to_stocks([])
            household.note("stock cut to its capacity", before != household.stocks)

    def _admit(self, indices, network=None):
        for number, world in enumerate(self.worlds):
            for index in indices:
                home = self.people.household_of(index)
                if home == len(world.households):
                    size = sum(self.people.household_of(other) == home for other in indices)
                    drawer = Drawer(self._seed, number, home)
                    world.households.append(
                        Household(self.model, self.clock, self.seen, drawer, size)
                    )
                drawer = Drawer(self._seed, number, index)
                agent = Agent(self.people.fields(number, index), drawer, world.households[home])
                agent.household.admit(agent)
                world.agents.append(agent)
            for agent, weights in zip(world.agents, network or (), strict=False):
                agent.links = dict(zip(world.agents, weights, strict=True))
            views = list(world.views().values())
            for view in [views[index] for index in indices if happening.begins(views[index])]:
                view.agent.stage, view.agent.step_counts = "living", True

    def _touched(self, picked, affected):
        """Each household that a call changes, with all its views and what the call affects in it.

        That is `affected(all its views, those picked)`, with the views in index order.
        """
        touched = []
        for number, views in enumerate(self.views()):
            for household in self.worlds[number].households:
                members = [view for view in views if view.agent.household is household]
                own = [view for view in members if (number, views.index(view)) in picked]
                if found := own and affected(members, own):
                    touched.append((household, members, found))
        return touched

    def _hold(self, picked):
        """A call that starts or fires anything fixes what all whom it names hold in this step."""
        views = self.views()
        advancing.hold(views[world][index] for world, index in picked)

    def _write(self, happening, touched):
        """A call that affects nobody is no write."""
        if touched:
            self._keep()
            self._note(happening)
        return touched

    def _keep(self):
        """Keeps the partial advance, as a write in any world does."""
        for household in self._households():
            own, household.stocks = advancing.advanced(household)
            for agent, levels in zip(household.agents, own, strict=True):
                agent.levels = levels
        self.clock.kept_at = self.clock.now

    def _note(self, happening):
        self.seen[f"{happening} between boundaries" if self.clock.in_mid_step else happening] += 1

    def _households(self):
        return [household for world in self.worlds for household in world.households]
