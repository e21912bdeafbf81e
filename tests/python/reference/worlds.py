"""A simulation, stepped as the rules read: a float at a time, with nothing of the engine.

Times are minutes since the start, and `picked` holds (world, agent) pairs.
"""

import collections
import contextlib

from reference import advancing, happening, measuring, orders, presence, reloading, turns, venues
from reference.declared import Declared
from reference.draws import Drawer
from reference.people import People
from reference.state import Agent, Clock, Doings, Household, World


class Worlds:
    """Worlds under one clock. `seen` counts the rules that came into play."""

    def __init__(self, scenario):
        self.model = Declared(scenario.model, scenario.equations, scenario.layout)
        self.people = People(scenario, self.model)
        self.clock, self.seen = Clock(), collections.Counter()
        self.worlds = [World(self.clock, index, index) for index in range(scenario.worlds)]
        self._seed, self._agents_made, self._households_made = scenario.seed, 0, 0
        self._network, self._has_first_people = scenario.network, True
        self._admit(range(len(self.people.persons)), self.worlds, self._network)

    @property
    def agents(self):
        return [world.agents for world in self.worlds]

    def views(self):
        """What a read shows: for each world, a view for each agent."""
        return [list(world.views().values()) for world in self.worlds]

    def has_life(self):
        return self.model.has_life or self.people.is_overridden("life")

    def can_die(self):
        are_all_alive = all(agent.alive for world in self.agents for agent in world)
        return self.has_life() or not are_all_alive or self._agents_made > len(self.people.persons)

    def go(self, minutes, decide=True):
        """Advances. Returns the samples of the steps that ended, by world, agent and step."""
        clock, end = self.clock, self.clock.now + minutes
        samples = collections.defaultdict(list)
        while clock.now < end:
            boundary = (clock.step + 1) * self.model.step_minutes
            for world in self.worlds:
                if not clock.in_mid_step:
                    self._enter_step(world, decide)
                advancing.advance(world, min(end, boundary) - clock.now)
            clock.now, clock.in_mid_step = min(end, boundary), True
            if clock.now == boundary:
                for agent, sample in self._end_step().items():
                    samples[agent].append(sample)
        clock.phase = "call"
        return [[samples[agent] for agent in agents] for agents in self.agents]

    def _enter_step(self, world, decide):
        self.clock.phase = "arrival"
        orders.give_again(world)
        self.clock.phase, views = "decide", world.views()
        held = {agent: view.held() for agent, view in views.items()}
        refused = turns.decide(world, decide)
        if self.model.venues:
            venues.draw_again(world)
            venues.begin_cooldowns(refused)
        presence.take(world, views, self.model.sums)
        advancing.set_midpoint_slopes(world, held)

    def _end_step(self):
        self.clock.step += 1
        self.clock.in_mid_step = False
        samples = {}
        for world in self.worlds:
            self.clock.phase = "finish"
            for household, views in world.by_household():
                advancing.finish(household, views)
            happening.happen(world)
            measured = world.views()
            if self.model.venues:
                self.clock.phase = "closing"
                venues.put_out_of_closed(world)
            samples |= measuring.measure(measured)
        return samples

    def change(self, level, amount, world, index):
        """Adds to one agent's level, or to its household's. Returns the change that happened."""
        self._note("write")
        before = self.views()[world][index]
        household = before.agent.household
        household.apply_to_stocks(household.apply(before, {level: amount}))
        return self.views()[world][index][level] - before[level]

    def set(self, level, number, world, index):
        self._note("write")
        agent = self.agents[world][index]
        store, per_unit = self.model.store_of(level)
        if store != level:
            low, high = self.views()[world][index].limits(store)
            number = (low if per_unit > 0 else high) + number * per_unit
        (agent.household if level in self.model.stocks else agent).levels[store] = number

    def order(self, action, picked):
        """Returns who is now doing it, or on the way to it."""
        self._order(dict.fromkeys(picked, action))
        return [[orders.is_obeying(agent, action) for agent in agents] for agents in self.agents]

    def step(self, numbers, steps, decide):
        """`numbers` has an action's number or -1 for each agent, by world. Returns who obeyed."""
        self._note("step" if decide else "step without deciding")
        every = [(w, a, n) for w, row in enumerate(numbers or ()) for a, n in enumerate(row)]
        started = self._order({(w, a): self.model.actions[n] for w, a, n in every if n >= 0})
        self.seen["step that starts several actions"] += len(started) > 1
        obeyed = numbers and [
            [
                n >= 0 and orders.is_obeying(a, self.model.actions[n])
                for a, n in zip(*pair, strict=True)
            ]
            for pair in zip(self.agents, numbers, strict=True)
        ]
        self.go((self.clock.step + steps) * self.model.step_minutes - self.clock.now, decide)
        return obeyed

    def _order(self, actions):
        """`actions` has one by (world, agent). Returns those that somebody started."""
        by_agent = {self.agents[w][a]: action for (w, a), action in actions.items()}
        with self._following_actions():
            started = set().union(*(orders.give(world, by_agent) for world in self.worlds))
        if started:
            self._note("order")
        return started

    def can_start(self):
        """By world, agent and action."""

        def own(view, views):
            home = [each for each in views if each.agent.household is view.agent.household]
            return [orders.can_start(home, view, action) for action in self.model.actions]

        return [[own(view, views) for view in views] for views in self.views()]

    def stop(self, picked):
        for agent in (self.agents[world][index] for world, index in picked):
            if agent.goal and not agent.where.trip:
                agent.household.note("goal dropped by a stop")
                agent.goal = None
        with self._following_actions():
            for household, _, busy in self._touched(
                "stop", picked, lambda _, own: [view for view in own if view.running]
            ):
                household.apply_to_stocks([g for view in busy for g in household.send_idle(view)])

    def finish(self, picked):
        with self._following_actions():
            for household, _, busy in self._touched(
                "finish", picked, lambda _, own: [view for view in own if view.running]
            ):
                gains = [g for view in busy for g in household.end(view, "finished")]
                household.apply_to_stocks(gains)
                for agent in (agent for view in busy for agent in view.running.party):
                    agent.doing = "idle"

    def remove(self, picked):
        with self._following_actions():
            for household, _, going in self._touched(
                "removal", picked, lambda _, own: [v for v in own if v.agent.stage != "gone"]
            ):
                household.note("removal in a model without life", not self.has_life())
                household.note("removal of the waiting", not all(view.alive for view in going))
                household.apply_to_stocks([g for view in going for g in household.send_idle(view)])
                for agent in (view.agent for view in going):
                    agent.die()
                    agent.doing = "idle"
                    agent.slopes = dict.fromkeys(agent.levels, 0)
                    agent.step_counts &= self.clock.in_mid_step

    def trigger(self, event, picked):
        for household, views, subjects in self._touched(
            "trigger", picked, lambda _, own: happening.subjects(event, own)
        ):
            happening.fire(household, [(event, view) for view in subjects], views)

    def add(self, kind, home, /, **own):
        """Returns the newcomer's index. In mid-step it idles for the rest of the step."""
        self._note("successor" if "replace" in own else "newcomer")
        own["zone"] = own.pop("home", None)
        is_new, index = home not in self.people.homes, self.people.add(kind, home, **own)
        for world in self.worlds if "replace" in own else ():
            world.agents[index].is_replaced = True
        self._admit([index], self.worlds)
        self._has_first_people = False
        for world in self.worlds if self.clock.in_mid_step else ():
            agent, views = world.agents[index], world.views()
            for owner in [agent, agent.household] if is_new else [agent]:
                advancing.set_slopes(owner, owner.levels, views)
        if home is not None:
            self._note("founder" if is_new else "lodger")
        return index

    def move(self, home, indices, zone=None):
        persons, is_new = self.people.persons, home not in self.people.homes
        if not (movers := sorted(index for index in indices if persons[index].home != home)):
            return
        self._note("move that founds" if is_new else "move")
        self._has_first_people = False
        tied = [
            (world, index)
            for world, agents in enumerate(self.agents)
            for index in movers
            if (running := agents[index].running)
            and (running.party[1:] or running.trip or self.model.place_of(running.action))
        ]
        self.seen["move that interrupts"] += bool(tied)
        self.stop(tied)
        self.people.rehouse({index: persons[index]._replace(home=home) for index in movers})
        self._renew_fields()
        households = self._households_at(home, len(movers), zone, self.worlds)
        for world, household in zip(self.worlds, households, strict=True):
            for agent in (world.agents[index] for index in movers):
                household.note("move from a venue", agent.where.venue)
                agent.relocate(venue=None, is_inside=False)
                agent.goal = None
                agent.household.agents.remove(agent)
                household.admit(agent)
            self._drop_empty_households(world)
            if is_new and self.clock.in_mid_step:
                advancing.set_slopes(household, household.levels, world.views())

    def obstacle(self, call):
        """Words of the error that refuses a call, or None."""
        match call:
            case "reset", _ if not self._has_first_people:
                return "has been added or has moved"
            case "reset", _ if self.clock.in_mid_step:
                return "middle of a step"
            case "run", _, {"bin_minutes": _} if self._have_clocks_apart():
                return "reset at different times"
        return None

    def _have_clocks_apart(self):
        return len({world.first_step for world in self.worlds}) > 1

    def reset(self, indices):
        """Puts new worlds in the place of those, or of all."""
        fresh = []
        for old in [w for w in self.worlds if indices is None or w.index in indices]:
            self.seen["reset" if old.number == old.index else "further reset"] += 1
            for agent in old.agents:
                agent.household.note("reset of the gone", agent.stage == "gone")
                agent.household.note("reset in an action", agent.running)
                agent.household.note("reset away from home", not agent.where.is_at_home)
                agent.household.note("reset with counts pending", agent.doings != Doings())
                if agent.running:
                    agent.household.close(agent, "interrupted")
                if agent.alive:
                    self.clock.tell(agent, "ended")
            number = old.number + len(self.worlds)
            fresh.append(World(self.clock, old.index, number, self.clock.step))
            self.worlds[old.index] = fresh[-1]
        self._agents_made = self._households_made = 0
        self.clock.phase = "rebirth"
        self._admit(range(len(self.people.persons)), fresh, self._network)
        self.clock.phase = "call"
        self.seen["clocks apart"] += self._have_clocks_apart()

    def reload(self, described):
        self._note("reload")
        old, self.model = self.model, Declared(described, self.model.equations, self.model.layout)
        gone = {*old.levels, *old.actions, *old.events} - set(self.model.fields)
        self.seen["override lost in a reload"] += self.people.reload(self.model, gone)
        excess = [reloading.overflow(world) | venues.overflow(world) for world in self.worlds]
        before = {agent: agent.tables for agents in self.agents for agent in agents}
        self._renew_fields()
        evicted, outside = [], []
        for number, world in enumerate(self.worlds):
            reloading.carry_over(world, self.model, before)
            for place, last in reloading.overflow(world).items():
                if len(last) > len(excess[number].get(place, ())):
                    evicted += [(number, agent.index) for agent in last]
            for venue, last in venues.overflow(world).items():
                if len(last) > len(excess[number].get(venue, ())):
                    evicted += [(number, a.index) for a in last if venues.is_at_its_place(a)]
                    outside += last
        self.seen["put out by a reload"] += bool(evicted)
        self.clock.phase = "eviction"
        self.seen["put outside by a reload"] += bool(outside)
        with self._following_actions():
            self.stop(evicted)
            for agent in outside:
                agent.relocate(is_inside=False)
        self.clock.phase = "call"

    def _renew_fields(self):
        for world, agents in enumerate(self.agents):
            for index, agent in enumerate(agents):
                agent.live_by(self.people.fields(world, index))

    def change_rules(self, overrides, call="what-if"):
        """A fork with overrides, or the same in place."""
        self._note(call)
        self.people.override(overrides)
        self._renew_fields()
        for household in self._households():
            before = dict(household.levels)
            household.apply_to_stocks([])
            household.note("stock cut to its capacity", before != household.levels)

    def _admit(self, indices, worlds, network=None):
        persons, is_first = self.people.persons, not self._agents_made
        for index in indices:
            home = persons[index].home
            size = sum(persons[i].home == home for i in indices)
            households = self._households_at(home, size, persons[index].zone, worlds)
            for world, household in zip(worlds, households, strict=True):
                drawer = Drawer(self._seed, world.number, self._agents_made)
                agent = Agent(self.people.fields(world.index, index), drawer, household, index)
                household.admit(agent)
                agent.levels = agent.start_levels(self.model.stored)
                venues.draw_first(agent, self.people.first_venues(index) if is_first else {})
                for old in world.agents[index : index + 1]:
                    old.household.agents.remove(old)
                world.agents[index : index + 1] = [agent]
                self._drop_empty_households(world)
            self._agents_made += 1
        for world in worlds:
            for agent, weights in zip(world.agents, network or (), strict=False):
                agent.links = dict(zip(world.agents, weights, strict=True))
            self._take_first_sums(world, None if is_first else indices[0])
            views = list(world.views().values())
            for view in [views[index] for index in indices if happening.begins(views[index])]:
                view.agent.stage, view.agent.step_counts = "living", True
                self.clock.tell(view.agent, "began")
            self._take_first_sums(world, None if is_first else indices[0])

    def _take_first_sums(self, world, newcomer):
        if newcomer is None:
            presence.take(world, world.views(), self.model.sums)
        else:
            presence.take_alone(world.agents[newcomer])

    def _households_at(self, home, size, zone, worlds):
        """The one with that id in each world. If there is none, it is founded with that size."""
        if all(household.home != home for household in worlds[0].households):
            for world in worlds:
                drawer = Drawer(self._seed, world.number, self._households_made)
                founded = size, home, self.model.layout.zone(zone)
                world.households.append(Household(self.model, world, self.seen, drawer, *founded))
            self._households_made += 1
        return [each for world in worlds for each in world.households if each.home == home]

    def _drop_empty_households(self, world):
        self.seen["household dissolved"] += not all(home.agents for home in world.households)
        world.households = [household for household in world.households if household.agents]

    def _touched(self, happening, picked, affected):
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
        if touched:
            self._note(happening)
        return touched

    @contextlib.contextmanager
    def _following_actions(self):
        """After a call in mid-step, renews the slopes named by actions that it started or ended."""
        before = {agent: agent.running for agents in self.agents for agent in agents}
        yield
        for world in self.worlds if self.clock.in_mid_step else ():
            views = world.views()
            for agent in (each for each in world.agents if each.running is not before[each]):
                actions = [episode.action for episode in (before[agent], agent.running) if episode]
                named = [name for a in actions for name in agent.tables.get(f"{a}.rates", ())]
                advancing.set_slopes(agent, {self.model.store_of(n)[0] for n in named}, views)
                agent.household.note("slope renewed", named and agent.alive)

    def _note(self, happening):
        self.seen[f"{happening} between boundaries" if self.clock.in_mid_step else happening] += 1
        self.seen[f"{happening} after a reset"] += any(w.number != w.index for w in self.worlds)

    def _households(self):
        return [household for world in self.worlds for household in world.households]
