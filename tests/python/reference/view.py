"""What one agent reads at one moment."""

import copy
import functools
import math
import re
from types import SimpleNamespace

from reference import presence, town
from reference.arithmetic import (
    SLACK,
    clamp,
    compare,
    evaluate,
    has_steps,
    logistic,
    through_keys,
    through_points,
)

_DRAWS_ANEW = re.compile(r"\w+\.(minutes|(on_start|on_finish|on_interrupt|changes)\.\w+)")


class View:
    """One agent's reading of `levels`, its own and its household's. Later effects leave it be.

    `others` has the view of each agent of the world at the same moment. Where aggregates are held,
    `pinned` has in its place the views from which the household's and its own are taken. `switches`
    is the view of comparisons and their like, if that is another. `minute` is on the simulation's
    clock, and `step` on the world's own.
    """

    def __init__(
        self, agent, levels, minute, step, held=None, others=None, pinned=None, switches=None
    ):
        self.model, self.agent, self.levels = agent.household.model, agent, dict(levels)
        self.minute, self.step, self.others = minute, step, others
        self.first_minute = agent.household.world.first_step * self.model.step_minutes
        self.doing, self.alive, self.running = agent.doing, agent.alive, agent.running
        self.ended, self._fields, self._tables = agent.ended, agent.fields, agent.tables
        self.where, self.goal, self.home_zone = agent.where, agent.goal, agent.household.zone
        self._expiries = agent.expiries | agent.household.expiries
        self._known, self._pinned = dict(held or {}), pinned
        self._evaluated, self._changes, self._reliefs = {}, {}, {}
        self.switches, self.counts = switches or self, agent.step_counts
        # Whether a mean is the agent's own value, as in the test of a pull.
        self.all_alike = False
        # In the test of a loop: what a total gains for one of its members, given its `value_of`.
        self.gain_of = None
        # A measure's view differs in these.
        self.clock_minute, self.is_covered, self._drives_from = minute, self.alive, self

    def __getitem__(self, name):
        return self.read(name)

    def has(self, path):
        return path in self._fields

    def given(self, path):
        return self._fields[path]

    def read(self, name, slack=0.0):
        if name in self.levels:
            return self.levels[name]
        if name in ("mood", "weighted") or name in self.model.drives:
            if self._drives_from is not self:
                return self._drives_from[name]
            if name not in self._known:
                self._known[name] = self._derived(name)
            return self._known[name]
        if self.has(name):
            return self.field(name, slack)
        day, minute = self.calendar(self.clock_minute)
        return {
            "pi": math.pi,
            "time": (self.minute - self.first_minute) / 60,
            "hour": minute / 60,
            "day": day,
            "weekday": day % 7,
            "alive": float(self.alive),
            "household_size": self.agent.household.size,
        }[name]

    def calendar(self, minute):
        """The world's own day, and its minute of that day."""
        return divmod(self.model.start_hour * 60 + (minute - self.first_minute), 1440)

    def held(self):
        """What the midpoint rule reads as Decide saw it."""
        counts = {event: self.active(event) for event in self.model.events}
        names = ("mood", "weighted", *self.model.computed)
        return {name: self[name] for name in names} | {"active": counts}

    def active(self, event):
        if "active" in self._known:
            return self._known["active"][event]
        return len(unexpired(self._expiries.get(event, ()), self.minute))

    def aggregate(self, function, key, value_of):
        """`key` tells this call in this field from any other."""
        if self.all_alike and function.endswith("mean"):
            return value_of(self)
        first = self.agent.household.reader
        shared, own = self._pinned or (self.others[first], self)
        view = own if function.startswith("network") else shared
        if key not in view._evaluated:
            kind = "network aggregate" if function.startswith("network") else "aggregate"
            first.household.note(f"{kind} in a slope" if self._pinned and self._known else kind)
            view._evaluated[key] = view._aggregate(function, value_of)
        if self.gain_of and function.endswith("total"):
            gained = view._aggregate(function, lambda member: self.gain_of(member, value_of))
            return view._evaluated[key] + gained
        return view._evaluated[key]

    def _aggregate(self, function, value_of):
        if function.startswith("network"):
            weights = self.agent.links
        else:
            weights = dict.fromkeys(self.agent.household.agents, 1)
        living = [(w, self.others[a]) for a, w in weights.items() if a in self.others]
        living = [(weight, view) for weight, view in living if weight and view.is_covered]
        if function == "count":
            return float(sum(bool(value_of(view)) for _, view in living))
        total = float(sum(weight * value_of(view) for weight, view in living))
        if function.endswith("total"):
            return total
        if not living:
            return value_of(self) if function == "network_mean" else 0.0
        return total / sum(weight for weight, _ in living)

    def sum(self, text):
        """The one that stands or, if the model has no such sum, that of this moment."""
        if text in self.model.sums:
            return self.where.sums[text]
        self.agent.household.note("sum taken as it is read")
        views = (self._pinned[1] if self._pinned else self).others
        return presence.value(text, self.agent, views, lambda agent: views[agent].where)

    def supposing(self, **changes):
        """The view with a trip in prospect or other venues in mind. Aggregates stay."""
        view = copy.copy(self)
        view.where, view._evaluated = self.where._replace(**changes), {}
        if "prospect" in changes:
            view._known, view._drives_from = {}, view
        view.switches = view if self.switches is self else self.switches.supposing(**changes)
        return view

    def draw(self, is_shared, path, position, function, *arguments):
        drawer = (self.agent.household if is_shared else self.agent).drawer
        step = self.step if _DRAWS_ANEW.fullmatch(path) else 0
        self.agent.household.note("fresh uniform or normal", step and len(arguments) == 2)
        match function, *arguments:
            case "uniform", low, high:
                return low + (high - low) * drawer.unit(path, step, position)
            case "normal", mean, spread:
                return mean + spread * drawer.normal(path, step, position)
            case ("random",):
                return drawer.unit(path, self.step, position)
            case ("random_normal",):
                return drawer.normal(path, self.step, position)
            case "daily_random", *hour:
                return drawer.unit(path, self._count_of_days(*hour), position)
            case "daily_normal", *hour:
                return drawer.normal(path, self._count_of_days(*hour), position)
            case "chance", rate:
                likelihood = 1 - math.exp(-rate * self.model.step_minutes / 60)
                return float(compare(drawer.unit(path, self.step, position), likelihood) < 0)

    def _count_of_days(self, hour=0):
        def count(minute):
            day, of_day = self.calendar(minute)
            return int(day) + 1 + math.floor((of_day / 60 - hour) / 24)

        days = count(self.clock_minute)
        self.agent.household.note("daily draw renewed", days != count(self.first_minute))
        return days if days >= 0 else 2**32

    def field(self, path, slack=0.0):
        return (
            town.read(self, path) if path in self.model.town_paths else self.as_given(path, slack)
        )

    def as_given(self, path, slack=0.0):
        given = self._fields[path]
        if isinstance(given, dict):
            low, high = self.field(f"{path}.min"), self.field(f"{path}.max")
            return low + (high - low) * self.curve(f"{path}.curve", self["hour"] / 24)
        if not isinstance(given, str):
            return float(given)
        if (path, slack) not in self._evaluated:
            self._evaluated[path, slack] = evaluate(given, self, path, slack)
        return self._evaluated[path, slack]

    def evaluate(self, text):
        """An expression that is no field of the model, and has no draw of its own."""
        return evaluate(text, self, "measure")

    def measure(self, text):
        """The same, as it describes the step just ended."""
        return self._measuring.evaluate(text)

    @functools.cached_property
    def _measuring(self):
        view, first = self._of_last_step(), self.others[self.agent.household.reader]
        view._pinned = first._in_measured_aggregates, self._in_measured_aggregates
        return view

    @functools.cached_property
    def _in_measured_aggregates(self):
        view = self._of_last_step()
        view.alive, view.is_covered, view.others = True, self.counts, _Measured(self.others)
        self.agent.household.note("the dying in a measure", self.counts and not self.alive)
        return view

    def _of_last_step(self):
        view, minutes = copy.copy(self), self.model.step_minutes
        view._evaluated, view._known, view.switches = {}, {}, view
        view.clock_minute = max((math.ceil(self.minute / minutes) - 1) * minutes, self.first_minute)
        return view

    def curve(self, path, x, x_in_switches=None):
        stepped = x if x_in_switches is None else x_in_switches
        match self._fields[path]:
            case {"kind": "linear"}:
                return x
            case {"kind": "power"}:
                return x ** self.field(f"{path}.exponent")
            case {"kind": "logistic"}:
                return logistic(self.field(f"{path}.steepness"), self.field(f"{path}.midpoint"), x)
            case {"kind": "points", "points": points}:
                return through_points(points, x)
            case {"kind": "keyframes", "keys": keys, "pre": pre, "post": post}:
                return through_keys(keys, pre, post, stepped if has_steps(keys) else x)
            case text:
                return evaluate(text, self, path, x=(x, stepped))

    def table(self, owner, timing, among=None):
        """An action's or an event's amounts, for all its levels or for those `among` some."""
        path = f"{owner}.{timing}"
        return {
            level: self.field(f"{path}.{level}")
            for level in self._tables.get(path, ())
            if among is None or level in among
        }

    def costs(self, action):
        table = self.table(action, "on_start", self.model.attributes + self.model.stocks)
        return {level: -amount for level, amount in table.items() if compare(amount, 0) < 0}

    def after_paying(self, action, stocks):
        costs = self.costs(action)
        return {stock: max(level - costs.get(stock, 0), 0) for stock, level in stocks.items()}

    def limits(self, level):
        if level in self.model.stocks:
            return 0, self.field(f"{level}.capacity")
        if level in self.model.attributes:
            return self.field(f"{level}.min"), self.field(f"{level}.max")
        return 0, 1 if level in self.model.needs else 100

    def satisfaction(self, drive):
        return self[drive] if drive in self.model.needs else 1 - self[drive] / 100

    def utility(self, drive):
        return clamp(self.curve(f"{drive}.utility", 1 - self.satisfaction(drive)), 0, 1)

    def until_holds(self, action):
        return self.has(f"{action}.until") and bool(self.field(f"{action}.until", SLACK))

    def hours(self, action):
        """The T of the rules."""
        return self.field(f"{action}.minutes") / 60 if self.has(f"{action}.minutes") else 1

    def changes(self, action):
        """What an action promises, change by change."""
        if action not in self._changes:
            scales = {"rates": self.hours(action), "on_start": 1, "on_finish": 1}
            self._changes[action] = [
                SimpleNamespace(target=level, amount=amount * scale, timing=timing)
                for timing, scale in scales.items()
                for level, amount in self.table(action, timing).items()
            ]
        return self._changes[action]

    def gain(self, action, level):
        """How much an action promises to add to a level that is no equation, in its own scale."""
        store, per_unit = self.model.store_of(level)
        total = 0
        for change in self.changes(action):
            target, factor = self.model.store_of(change.target)
            if target == store:
                total += change.amount * factor
        return total / per_unit

    def relief(self, action, drive):
        if (action, drive) not in self._reliefs:
            self._reliefs[action, drive] = self._relief(action, drive)
        return self._reliefs[action, drive]

    def _relief(self, action, drive):
        if drive in self.model.computed:
            low, high, raw = self._equation(drive)
            moved = sum(self._raw_change(drive, change) for change in self.changes(action))
            after = _equation_level(low, high, clamp(raw, low, high) + moved)
            per_hour = (after - _equation_level(low, high, raw)) / self.hours(action)
        else:
            per_hour = self._gain_per_hour(action, drive)
        return per_hour if drive in self.model.needs else -per_hour / 100

    def _gain_per_hour(self, action, level):
        """Rates count as they stand, so that equal ones tie whatever the actions' minutes."""
        store, per_unit = self.model.store_of(level)

        def total(*timings):
            entries = [entry for timing in timings for entry in self.table(action, timing).items()]
            scaled = [(*self.model.store_of(target), amount) for target, amount in entries]
            return sum(amount * factor for to, factor, amount in scaled if to == store) / per_unit

        return total("rates") + total("on_start", "on_finish") / self.hours(action)

    def mood_gain(self, action):
        after = self._as_promised(action)
        weights = [f"{drive}.weight" for drive in self.model.drives]
        is_weighted = self.given("mood") == "weighted"
        if not is_weighted or any(after.field(path) != self.field(path) for path in weights):
            gained = after.field("mood") - self.field("mood")
            kind = "gain with moving weights" if is_weighted else "gain in a mood of its own"
            self.agent.household.note(kind, gained > 0)
            return max(gained, 0)

        # The same, but without the rounding of the drives that stay as they are.
        def gain(drive):
            now = self.satisfaction(drive)
            then = clamp(now + self.relief(action, drive) * self.hours(action), 0, 1)
            return self._mood_part(drive, then) - self._mood_part(drive, now)

        return max(self._weighted_mean(gain), 0)

    def _as_promised(self, action):
        """The view had all that an action promises come about. Aggregates stay as they are."""
        view = copy.copy(self)
        view.levels = {
            store: clamp(level + self.gain(action, store), *self.limits(store))
            for store, level in self.levels.items()
        }
        view._known = {
            drive: clamp(
                self[drive] - 100 * self.relief(action, drive) * self.hours(action), 0, 100
            )
            for drive in self.model.computed
        }
        view._evaluated, view.switches, view._drives_from = {}, view, view
        view._pinned = self.others[self.agent.household.reader], self
        return view

    def _mood(self):
        mood = self.field("mood")
        for event in self.model.events:
            multiplier = self.field(f"{event}.stack_multiplier")
            stacked = sum(multiplier**older for older in range(self.active(event)))
            mood += self.field(f"{event}.mood") * stacked
        return clamp(mood, 0, 1)

    def _mood_part(self, drive, satisfaction):
        return clamp(self.curve(f"{drive}.mood_curve", satisfaction), 0, 1)

    def _weighted_mean(self, part_of):
        weights = {drive: self.field(f"{drive}.weight") for drive in self.model.drives}
        total = sum(weight * part_of(drive) for drive, weight in weights.items())
        return total / sum(weights.values())

    def _derived(self, drive):
        if drive == "mood":
            return self._mood()
        if drive == "weighted":
            return self._weighted_mean(lambda each: self._mood_part(each, self.satisfaction(each)))
        if drive in self.model.computed:
            return clamp(_equation_level(*self._equation(drive)), 0, 100)
        low, high = self.limits(self.model.sync[drive])
        share = (self[self.model.sync[drive]] - low) / (high - low)
        return 100 * (share if self._fields[f"{drive}.direction"] == "same" else 1 - share)

    def _equation(self, drive):
        if (own := self.model.equations.get(drive)) is None:
            return [self.field(f"{drive}.equation.{part}") for part in ("min", "max", "raw")]
        if (path := f"{drive}.equation.high") in self._fields:
            own = type(own)(own.weights, own.low, self.field(path))
        methods = own.get_equation_min, own.get_equation_max, own.get_equation_raw_level
        return [method(self) for method in methods]

    def _raw_change(self, drive, change):
        if (own := self.model.equations.get(drive)) is not None:
            return own.change_in_output_change(self, None, change, None)
        store, factor = self.model.store_of(change.target)
        levels = {**self.levels, store: self.levels[store] + change.amount * factor}
        unmoved = self.others[self.agent.household.reader], self
        shifted = View(self.agent, levels, self.minute, self.step, pinned=unmoved)
        return shifted.field(f"{drive}.equation.raw") - self.field(f"{drive}.equation.raw")


class _Measured:
    """The views of a world's agents within a measure's aggregates."""

    def __init__(self, views):
        self._views = views

    def __contains__(self, agent):
        return agent in self._views

    def __getitem__(self, agent):
        return self._views[agent]._in_measured_aggregates


def unexpired(expiries, minute):
    return tuple(expiry for expiry in expiries if compare(expiry - minute, SLACK) > 0)


def _equation_level(low, high, raw):
    return 100 - 100 * ((clamp(raw, low, high) - low) / (high - low))
