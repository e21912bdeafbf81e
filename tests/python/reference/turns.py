"""Turns: who gets a household's stocks, seats and company."""

import collections
import copy
import functools
import itertools

from reference import going, venues
from reference.arithmetic import NearTie, ranked
from reference.deciding import (
    all_options,
    best_chain,
    considered_options,
    first_shortfall,
    is_available,
    rank,
)


class Means:
    """What is left of a household's stocks and seats, in one Decide or one order."""

    def __init__(self, views):
        model = views[0].model
        self.stocks = {stock: views[0][stock] for stock in model.stocks}
        self.seated = collections.Counter(map(self._held, views))

    @staticmethod
    def _held(view):
        return view.running and view.model.seat_of(view.running.action)

    def has_seat(self, view, action):
        """Or needs none before it has come home."""
        place = view.model.seat_of(action)
        if place in (None, self._held(view)) or not going.needs_a_seat_now(view, action):
            return True
        return self.seated[place] < view.field(f"{place}.seats")

    def suffice(self, view, action):
        return self.has_seat(view, action) and not first_shortfall(view, self.stocks, action)

    def after(self, view, action):
        """What would be left once that agent has started it."""
        left, place = copy.copy(self), view.model.seat_of(action)
        left.stocks = view.after_paying(action, self.stocks)
        if place != self._held(view):
            left.seated = self.seated + collections.Counter([place])
        return left


class _Decision:
    """One household's Decide. `waiting` has the living who are idle and have started nothing."""

    def __init__(self, household, views):
        self.household, self.note = household, household.note
        self.means, self.gains, self.requests = Means(views), [], []
        self.options = {view: considered_options(view) for view in views if view.alive}
        self.waiting = [view for view in self.options if not view.running]

    def take_turns(self):
        def precedence(view):
            top = self.options[view][0]
            return -top.critical, -top.score, view.agent.last_paid

        turns = ranked(filter(self.options.get, self.options), precedence)
        for one, other in itertools.pairwise(turns):
            self._require_true_tie(one, other)
        others = [view for view in self.waiting if not self.options[view]]
        for view in turns + sorted(others, key=lambda view: view.agent.last_paid):
            if view.running or view in self.waiting:
                self.note("turn after being left", view.running and not view.agent.running)
                self._take_turn(view)

    def _require_true_tie(self, one, other):
        """Mood gains from unequal levels can be equal here, and a bit apart in another order."""
        model, (own, rival) = one.model, (self.options[view][0] for view in (one, other))
        if model.fields["decider.scoring"] == "mood" and own.drive and own.score == rival.score:
            moved = [drive for drive in model.drives if one.relief(own.action, drive)]
            if own.score and model.stocks + model.places and any(one[d] != other[d] for d in moved):
                raise NearTie(f"two mood gains of {own.score!r}")

    def _take_turn(self, view):
        agent, has_seat = view.agent, functools.partial(self.means.has_seat, view)
        is_closed = functools.partial(going.is_closed, view)
        for option in self.options[view]:
            if is_closed(option.action):
                self._refuse(view, option, "closed venue")
                going.be_refused(view, option.action)
                continue
            left = self.means.stocks | agent.levels
            chain, closed = best_chain(view, left, option.action, has_seat, is_closed)
            for supplier in closed:
                self.note("closed supplier")
                going.be_refused(view, supplier)
            if chain and agent.running and agent.running.action == chain[-1]:
                self.note("supplier kept" if len(chain) > 1 else "forced to what it was doing")
                return
            if chain and going.must_travel(view, chain[-1]):
                if self._set_out(view, option._replace(action=chain[-1])):
                    self.note("trip to a supplier", len(chain) > 1)
                    self.note("trip from one goal to another", view.goal)
                    return
                self._refuse(view, option, "no way")
                going.be_refused(view, chain[-1])
            elif party := chain and self._gather(view, option, chain[-1]):
                self._note_start(view, option, chain)
                self._start(party, chain[-1])
                return
            elif chain or not has_seat(option.action):
                self._refuse(view, option, "no company" if chain else "no seat")
            else:
                is_lost = not first_shortfall(view, {}, option.action)
                self._refuse(view, option, "lost turn" if is_lost else "no means")
        if view.where.venue and not view.running and not self._set_out(view, None):
            self.note("no way home", view.model.modes)
            going.be_there(view, None)

    def _refuse(self, view, option, cause):
        view.agent.doings.refused.add(option.action)
        self.note("refusal")
        self.note(cause)
        self.note("forced and refused", option.drive is None)
        self.note("goal refused", option is view.goal)

    def _set_out(self, view, goal):
        """For that option's action, or for home. Returns whether there is a way."""
        way = going.best_way(view, self.means.stocks | view.agent.levels, goal and goal.action)
        if way:
            mode, planning = way
            self.gains += going.set_out(mode, planning, goal)
            self.means = self.means.after(planning, mode)
            self.waiting = [each for each in self.waiting if each is not view]
        return bool(way)

    def _gather(self, host, option, action):
        """The option, if any, for which each would start it, the host first. None for too few."""
        party, wanted = {host: option}, host.model.participants(action)
        if wanted == 1:
            return party
        means = self.means.after(host, action)
        for view, own in self._asked(host, action):
            if len(party) < wanted and means.suffice(view, action):
                party[view], means = own, means.after(view, action)
            else:
                self.note("partner without the means", len(party) < wanted)
        return party if len(party) == wanted else None

    def _asked(self, host, action):
        asked = []
        for view in self.waiting:
            if view is host or not is_available(view, action):
                continue
            if view.where.venue:
                self.note("too far away to be asked")
                continue
            options = rank(view, all_options(view))
            if options and options[0].critical and options[0].action != action:
                self.note("too pressed to be asked")
                continue
            own = (o for o in options if o.action == action and o is not view.goal)
            asked.append((view, next(own, None)))

        def precedence(entry):
            view, own = entry
            wish = (0, -own.critical, -own.score) if own else (1, 0, 0)
            return *wish, view.agent.last_paid

        return ranked(asked, precedence)

    def _start(self, party, action):
        for view, option in party.items():
            drive, critical = (option.drive, option.critical) if option else (None, False)
            if going.must_ask(view, action):
                self.requests.append(venues.Request(view, option._replace(action=action)))
                self.gains += venues.ask(self.requests[-1])
            else:
                self.gains += self.household.start(view, action, drive, critical, list(party))
                going.be_there(view, action)
            self.means = self.means.after(view, action)
            self.note("partner without an option", option is None)
        self.waiting = [view for view in self.waiting if view not in party]
        self.note("joint start", len(party) > 1)

    def _note_start(self, view, chosen, chain):
        note, model, running = self.note, view.model, view.agent.running
        note(("start", "plan", "long plan")[min(len(chain), 3) - 1])
        note("interruption", running)
        if chosen is view.goal:
            note("goal started")
            note("goal started though not available", not is_available(view, chosen.action))
        if place := model.seat_of(chain[-1]):
            note(
                "seat kept" if running and model.place_of(running.action) == place else "seat taken"
            )
        if chosen.drive is None:
            note("forced start" if len(chain) == 1 else "forced plan")
            note("forced interruption", running)
            return
        equation = model.equations.get(chosen.drive)
        note("start for a compiled equation", equation is not None and equation.compiled)
        later = self.options[view][self.options[view].index(chosen) :]
        rivals = [option.score for option in later if option.critical == chosen.critical]
        note("lower score by temperature", max(rivals) > chosen.score)
        if model.fields["decider.scoring"] == "mood":
            note("start by mood")
            moved = [drive for drive in model.equations if view.relief(chosen.action, drive)]
            called = [drive for drive in moved if not model.equations[drive].compiled]
            note("start by mood with a Python equation", called)


def decide(world, unbidden):
    """Without `unbidden`, all go on as they are. Returns the requests that found no seat."""
    gains, requests = {household: [] for household in world.households}, []
    for household, views in world.by_household() if unbidden else ():
        decision = _Decision(household, views)
        decision.take_turns()
        gains[household], requests = decision.gains, requests + decision.requests
    refused = venues.open_doors(requests, gains)
    for household, own in gains.items() if unbidden else ():
        household.apply_to_stocks(own)
    for agent in world.agents:
        agent.doing = agent.running.action if agent.running else "idle"
        agent.goal = agent.goal if agent.where.trip else None
    return refused
