"""Turns and orders: who gets a household's stocks, seats and company."""

import collections
import copy
import functools
import itertools

from reference.arithmetic import NearTie, ranked
from reference.deciding import (
    all_options,
    best_chain,
    considered_options,
    first_shortfall,
    is_available,
    rank,
)


class _Means:
    """What is left of a household's stocks and seats, in one Decide or one order."""

    def __init__(self, views):
        model = views[0].model
        self.stocks = {stock: views[0][stock] for stock in model.stocks}
        self.seated = collections.Counter(map(self._held, views))

    @staticmethod
    def _held(view):
        return view.running and view.model.place_of(view.running.action)

    def has_seat(self, view, action):
        place = view.model.place_of(action)
        return place in (None, self._held(view)) or self.seated[place] < view.field(
            f"{place}.seats"
        )

    def suffice(self, view, action):
        return self.has_seat(view, action) and not first_shortfall(view, self.stocks, action)

    def after(self, view, action):
        """What would be left once that agent has started it."""
        left, place = copy.copy(self), view.model.place_of(action)
        left.stocks = view.after_paying(action, self.stocks)
        if place != self._held(view):
            left.seated = self.seated + collections.Counter([place])
        return left


class _Decision:
    """One household's Decide. `waiting` has the living who are idle and have started nothing."""

    def __init__(self, household, views):
        self.household, self.note = household, household.note
        self.means, self.gains = _Means(views), []
        self.options = {view: considered_options(view) for view in views if view.alive}
        self.waiting = [view for view in self.options if not view.running]

    def take_turns(self):
        def precedence(view):
            top = self.options[view][0]
            return -top.critical, -top.score, view.agent.last_paid

        turns = ranked(filter(self.options.get, self.options), precedence)
        for one, other in itertools.pairwise(turns):
            self._require_true_tie(one, other)
        for view in turns:
            if view.running or view in self.waiting:
                self.note("turn after being left", view.running and not view.agent.running)
                self._take_turn(view)
        self.household.apply_to_stocks(self.gains)

    def _require_true_tie(self, one, other):
        """Mood gains from unequal levels can be equal here, and a bit apart in another order."""
        model, (own, rival) = one.model, (self.options[view][0] for view in (one, other))
        if model.fields["decider.scoring"] == "mood" and own.drive and own.score == rival.score:
            moved = [drive for drive in model.drives if one.relief(own.action, drive)]
            if own.score and model.stocks + model.places and any(one[d] != other[d] for d in moved):
                raise NearTie(f"two mood gains of {own.score!r}")

    def _take_turn(self, view):
        agent, has_seat = view.agent, functools.partial(self.means.has_seat, view)
        for option in self.options[view]:
            chain = best_chain(view, self.means.stocks | agent.levels, option.action, has_seat)
            if chain and agent.running and agent.running.action == chain[-1]:
                self.note("supplier kept" if len(chain) > 1 else "forced to what it was doing")
                return
            if party := chain and self._gather(view, option, chain[-1]):
                self._note_start(view, option, chain)
                self._start(party, chain[-1])
                return
            agent.doings.refused.add(option.action)
            self.note("refusal")
            self.note("forced and refused", option.drive is None)
            if chain or not has_seat(option.action):
                self.note("no company" if chain else "no seat")
            else:
                self.note("lost turn", not first_shortfall(view, {}, option.action))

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
            options = rank(view, all_options(view))
            if options and options[0].critical and options[0].action != action:
                self.note("too pressed to be asked")
                continue
            asked.append((view, next((o for o in options if o.action == action), None)))

        def precedence(entry):
            view, own = entry
            wish = (0, -own.critical, -own.score) if own else (1, 0, 0)
            return *wish, view.agent.last_paid

        return ranked(asked, precedence)

    def _start(self, party, action):
        for view, option in party.items():
            drive, critical = (option.drive, option.critical) if option else (None, False)
            self.gains += self.household.start(view, action, drive, critical, list(party))
            self.means = self.means.after(view, action)
            self.note("partner without an option", option is None)
        self.waiting = [view for view in self.waiting if view not in party]
        self.note("joint start", len(party) > 1)

    def _note_start(self, view, chosen, chain):
        note, model, running = self.note, view.model, view.agent.running
        note(("start", "plan", "long plan")[min(len(chain), 3) - 1])
        note("interruption", running)
        if place := model.place_of(chain[-1]):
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


def decide(household, views, unbidden=True):
    """Without `unbidden`, all go on as they are."""
    if unbidden:
        _Decision(household, views).take_turns()
    for agent in household.agents:
        agent.doing = agent.running.action if agent.running else "idle"


def can_start(views, view, action):
    """Whether an order to that one of a household would leave it at the action, partners aside."""
    if view.running and view.running.action == action:
        return True
    if not (view.alive and view.field(f"{action}.when")):
        return False
    means, note = _Means(views), view.agent.household.note
    note("cannot start for a seat", not means.has_seat(view, action))
    note("cannot start for a cost", first_shortfall(view, means.stocks, action))
    return means.suffice(view, action)


def obeying(views, orders):
    """The actions and parties that a household's `orders`, an action by view, start in turn."""
    willing = [
        view
        for view, action in orders.items()
        if view.alive
        and not (view.running and view.running.action == action)
        and view.field(f"{action}.when")
    ]
    waiting = sorted(willing, key=lambda view: view.agent.last_paid)
    views[0].agent.household.note("orders served out of index order", waiting != willing)
    means, starts = _Means(views), []
    while waiting:
        action = orders[host := waiting.pop(0)]
        if not means.suffice(host, action):
            continue
        party, left = [host], means.after(host, action)
        for view in [each for each in waiting if orders[each] == action]:
            if len(party) < host.model.participants(action):
                waiting.remove(view)
                if left.suffice(view, action):
                    party, left = [*party, view], left.after(view, action)
        if len(party) == host.model.participants(action):
            means, starts = left, [*starts, (action, party)]
    return starts
