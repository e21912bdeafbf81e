"""A simulation, stepped as the rules read: a float at a time, with nothing of the engine.

Times are minutes since the start, and `picked` holds (world, agent) pairs.
"""

import collections

from reference import advancing, deciding, happening, measuring
from reference.declared import Declared
from reference.draws import Drawer
from reference.people import People
from reference.state import Agent, Clock, Household
from reference.view import View


class Worlds:
    """`agents` and `homes` have a list for each world. `seen` counts the rules that came up."""

    def __init__(self, scenario):
        self.model = Declared(scenario.model, scenario.equations)
        self.people = People(scenario, self.model)
        self.clock, self.seen = Clock(), collections.Counter()
        self.agents = [[] for _ in range(scenario.worlds)]
        self.homes = [[] for _ in range(scenario.worlds)]
        self._seed = scenario.seed
        self._admit(range(len(self.people.persons)))

    def views(self):
        """What a read shows: for each world, a view for each agent."""
        views = {}
        for household in self._households():
            own, stocks = advancing.advanced(household)
            for agent, levels in zip(household.agents, own, strict=True):
                views[agent] = View(agent, levels | stocks, self.clock.now, self.clock.step)
        return self._by_world(views)

    def has_life(self):
        return self.model.has_life or self.people.is_overridden("life")

    def can_die(self):
        return self.has_life() or not all(agent.alive for world in self.agents for agent in world)

    def go(self, minutes):
        """Advances. Returns the samples of the steps that ended, by world, agent and step."""
        clock, end = self.clock, self.clock.now + minutes
        samples = collections.defaultdict(list)
        while clock.now < end:
            if clock.in_mid_step:
                self._hold_newcomers()
            else:
                self._begin_step()
            boundary = (clock.step + 1) * self.model.step_minutes
            clock.now = min(end, boundary)
            if clock.now == boundary:
                for agent, sample in self._end_step().items():
                    samples[agent].append(sample)
        return self._by_world(samples)

    def _begin_step(self):
        for household in self._households():
            views = household.views()
            for view in views:
                view.agent.held = view.held()
            deciding.decide(household, views)
        self.clock.in_mid_step = True

    def _hold_newcomers(self):
        for household in self._households():
            for agent in household.agents:
                household.hold_newcomer(agent)

    def _end_step(self):
        self._keep()
        self.clock.step += 1
        self.clock.in_mid_step = False
        samples = {}
        for household in self._households():
            advancing.finish(household)
            happening.happen(household)
            samples |= measuring.measure(household)
        return samples

    def change(self, level, amount, world, index):
        """Adds to one agent's level, or to its household's. Returns the change that happened."""
        self._keep()
        agent = self.agents[world][index]
        household = agent.household
        before = household.view(agent)
        household.apply_to_stocks(household.apply(before, {level: amount}))
        return household.view(agent)[level] - before[level]

    def set(self, level, number, world, index):
        self._keep()
        agent = self.agents[world][index]
        store, per_unit = self.model.store_of(level)
        if store != level:
            low, high = agent.household.view(agent).limits(store)
            number = (low if per_unit > 0 else high) + number * per_unit
        (agent.household.stocks if level in self.model.stocks else agent.levels)[store] = number

    def order(self, action, picked):
        """Returns who is now doing it."""
        if self._writes("order", picked, lambda view: deciding.can_obey(view, {}, action)):
            for household, views in self._by_household(picked):
                deciding.order(household, views, action)
        return [
            [bool(agent.running and agent.running.action == action) for agent in world]
            for world in self.agents
        ]

    def stop(self, picked):
        if self._writes("stop", picked, lambda view: view.agent.running):
            for household, views in self._by_household(picked):
                self._send_idle(household, [view for view in views if view.agent.running])

    def remove(self, picked):
        if self._writes("removal", picked, lambda view: view.agent.stage != "gone"):
            self.seen["removal in a model without life"] += not self.model.has_life
            for household, views in self._by_household(picked):
                going = [view for view in views if view.agent.stage != "gone"]
                household.note("removal of the waiting", not all(view.alive for view in going))
                self._send_idle(household, going)
                for view in going:
                    view.agent.stage = "gone"
                    view.agent.step_counts &= self.clock.in_mid_step

    def _send_idle(self, household, views):
        happening.interrupt(household, views)
        for view in views:
            view.agent.doing = "idle"

    def trigger(self, event, picked):
        shared = event in self.model.shared_events
        if self._writes("trigger", picked, lambda view: shared or view.alive):
            for household, views in self._by_household(picked):
                for agent in household.agents if shared else [view.agent for view in views]:
                    household.hold_newcomer(agent)
                firings = [(event, view) for view in happening.subjects(household, event, views)]
                happening.fire(household, firings, household.views())

    def add(self, kind, home):
        """Returns the newcomer's index. In mid-step it idles for the rest of the step."""
        self._keep()
        self._note("newcomer")
        homes, index = len(self.homes[0]), self.people.add(kind, home)
        self._admit([index])
        if home is not None:
            self._note("founder" if len(self.homes[0]) > homes else "lodger")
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

    def _admit(self, indices):
        for world, (agents, homes) in enumerate(zip(self.agents, self.homes, strict=True)):
            for index in indices:
                number = self.people.household_of(index)
                if number == len(homes):
                    size = sum(self.people.household_of(other) == number for other in indices)
                    drawer = Drawer(self._seed, world, number)
                    homes.append(Household(self.model, self.clock, self.seen, drawer, size))
                drawer = Drawer(self._seed, world, index)
                agents.append(Agent(self.people.fields(world, index), drawer, homes[number]))
                homes[number].admit(agents[-1])
            views = [agents[index].household.view(agents[index]) for index in indices]
            for view in list(filter(happening.begins, views)):
                view.agent.stage, view.agent.step_counts = "living", True

    def _writes(self, happening, picked, is_affected):
        """A call that affects nobody is no write."""
        views = self.views()
        if not any(is_affected(views[world][index]) for world, index in picked):
            return False
        self._keep()
        self._note(happening)
        return True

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
        return [household for homes in self.homes for household in homes]

    def _by_household(self, picked):
        """Each household that is touched, with the views of those picked, in index order."""
        views = collections.defaultdict(list)
        for world, index in sorted(picked):
            agent = self.agents[world][index]
            views[agent.household].append(agent.household.view(agent))
        return views.items()

    def _by_world(self, by_agent):
        return [[by_agent[agent] for agent in world] for world in self.agents]
