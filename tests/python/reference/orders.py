"""Orders: those of a call, and those that are given again after a trip."""

from reference import going, venues
from reference.deciding import Option, first_shortfall
from reference.turns import Means


def is_obeying(agent, action):
    """Whether it is at that action, or on its way to it."""
    return going.is_on_its_way(agent, action) or bool(
        agent.running and agent.running.action == action
    )


def can_start(views, view, action):
    """Whether that one of a household would obey an order, partners aside."""
    if action in view.model.modes:
        return False
    if is_obeying(view, action):
        return True
    if not (view.alive and view.field(f"{action}.when")) or going.is_closed(view, action):
        return False
    means, note = Means(views), view.agent.household.note
    note("cannot start for a seat", not means.has_seat(view, action))
    note("cannot start for a cost", first_shortfall(view, means.stocks, action))
    if not means.suffice(view, action):
        return False
    if going.must_travel(view, action):
        return bool(going.best_way(view, means.stocks, action))
    return not going.must_ask(view, action) or venues.has_room(view, going.venue_for(view, action))


class _Obedience:
    """One household's part in a call. `orders` has an action by view."""

    def __init__(self, views, orders):
        self.household, self.orders = views[0].agent.household, orders
        self.note, self.means, self.gains = self.household.note, Means(views), []
        self.started = set()
        willing = [
            view
            for view, action in orders.items()
            if view.alive and not is_obeying(view, action) and view.field(f"{action}.when")
        ]
        self.waiting = sorted(willing, key=lambda view: view.agent.last_paid)
        self.note("orders served out of index order", self.waiting != willing)

    def take_turns(self):
        for view, action in self.orders.items():
            if going.is_on_its_way(view, action):
                self.note("order on the way")
                self.note("goal that becomes an order", not view.agent.is_under_orders)
                view.agent.is_under_orders = True
        while self.waiting:
            self._take_turn(self.waiting.pop(0))
        if self.started:
            self.household.apply_to_stocks(self.gains)

    def _take_turn(self, view):
        option = Option(None, action := self.orders[view], False, 0, 0)
        if going.is_closed(view, action):
            self.note("order at a closed venue")
            going.be_refused(view, action)
        elif not self.means.suffice(view, action):
            return
        elif going.must_travel(view, action):
            self._set_out(view, option)
        elif going.must_ask(view, action):
            self._enter(venues.Request(view, option))
        else:
            self._start(view, action)

    def _set_out(self, view, goal):
        if not (way := going.best_way(view, self.means.stocks, goal.action)):
            self.note("order with no way")
            going.be_refused(view, goal.action)
            return
        mode, planning = way
        self.note("order that sets out")
        self.note("order that turns a trip", view.where.trip)
        self.note("joint order that sets out", view.model.participants(goal.action) > 1)
        self.gains += going.set_out(mode, planning, goal)
        self.means, view.agent.is_under_orders = self.means.after(planning, mode), True
        self.started.add(mode)

    def _enter(self, request):
        view, action = request.view, request.option.action
        if not venues.has_room(view, request.venue):
            self.note("order at a full venue")
            venues.find_no_seat(request)
            return
        self.note("order that admits")
        self.gains += venues.ask(request) + venues.admit(request)
        self.means, view.agent.goal = self.means.after(view, action), None
        self.started.add(action)

    def _start(self, host, action):
        party, left, wanted = (
            [host],
            self.means.after(host, action),
            host.model.participants(action),
        )
        for view in [each for each in self.waiting if self.orders[each] == action]:
            if len(party) < wanted and not going.must_travel(view, action):
                self.waiting.remove(view)
                if left.suffice(view, action):
                    party, left = [*party, view], left.after(view, action)
        if len(party) < wanted:
            return
        self.note("joint order", wanted > 1)
        for view in party:
            self.gains += self.household.start(view, action, None, False, party)
            going.be_there(view, action)
            view.agent.goal = None
        self.means = left
        self.started.add(action)


def give(world, orders):
    """`orders` has an action by agent. Returns the actions that somebody started."""
    started = set()
    for _, views in sorted(world.by_household(), key=lambda pair: pair[0].reader.index):
        if own := {view: orders[view.agent] for view in views if view.agent in orders}:
            obedience = _Obedience(views, own)
            obedience.take_turns()
            started |= obedience.started
    return started


def give_again(world):
    """To those who have arrived under orders."""
    arrived = [a for a in world.agents if a.goal and a.is_under_orders and not a.where.trip]
    if arrived:
        give(world, {agent: agent.goal.action for agent in arrived})
    for agent in arrived:
        agent.household.note(
            "order given again" if agent.running else "order that fails on arrival"
        )
        agent.goal = agent.goal if agent.where.trip else None
