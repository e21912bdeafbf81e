"""What a model declares, read from its file form."""

import math

from reference.arithmetic import SUMS, sums_in
from reference.town import Layout

TABLES = ("rates", "on_start", "on_finish", "on_interrupt", "changes")
_LINEAR = {"kind": "linear"}
_DRIVE = {
    "weight": 1,
    "mood_curve": _LINEAR,
    "utility": _LINEAR,
    "priority": 0,
    "continue_modifier": 1,
}
_DEFAULTS = {
    "needs": {"decay": 0, "start": 1, **_DRIVE},
    "drive_types": {"rate": 0, "start": 0, "direction": "same", **_DRIVE},
    "attributes": {"min": 0, "max": 100, "rate": 0},
    "stocks": {"capacity": math.inf, "rate": 0, "start": 0},
    "actions": {
        "when": 1,
        "preference": 1,
        "cooldown_minutes": 0,
        "interruptible": 1,
        "forced": 0,
        "participants": 1,
    },
    "events": {"scope": "agent", "hours": 0, "stacks": 1, "mood": 0, "stack_multiplier": 1},
    "places": {"seats": 1},
}
_WORLD_PLACE = {"size": 1, "seats": math.inf, "pull": 1, "open": 1, "keep": 0}
_SINGLE_DEFAULTS = {
    "decider": {"threshold": 0.2, "plan_depth": 5, "scoring": "drive", "temperature": 0},
    "life": {"begins": 1, "ends": 0},
}


def put(fields, path, given):
    """Sets a field, and so the paths of the numbers inside it."""
    fields[path] = given
    if isinstance(given, dict):
        for name, inner in given.items():
            put(fields, f"{path}.{name}", inner)


class Declared:
    """A model in its file form, as lists of names and a table of fields by path."""

    def __init__(self, model, equations, layout=None):
        self.equations, self.layout = equations, layout or Layout()
        self.step_minutes = model.get("step_minutes", 1)
        self.start_hour = model.get("start_hour", 8)
        sections = [list(model.get(section, ())) for section in _DEFAULTS]
        self.needs, self.drive_types, self.attributes, self.stocks = sections[:4]
        self.actions, self.events, self.places = sections[4:]
        self.drives = self.needs + self.drive_types
        self.levels = self.drives + self.attributes + self.stocks
        self.fields = {"mood": model.get("mood", "weighted")}
        for section, defaults in _SINGLE_DEFAULTS.items():
            put(self.fields, section, {**defaults, **model.get(section, {})})
        for section, defaults in _DEFAULTS.items():
            for name, given in model.get(section, {}).items():
                put(self.fields, name, {**defaults, **given})
        for name, given in {**model.get("parameters", {}), **model.get("curves", {})}.items():
            put(self.fields, name, given)
        self.sync = {d: self.fields[f"{d}.sync"] for d in self.drives if f"{d}.sync" in self.fields}
        self.computed = [d for d in self.drives if f"{d}.equation" in self.fields]
        self.stored = [
            name
            for name in self.drives + self.attributes
            if name not in self.sync and name not in self.computed
        ]
        self.has_life = "life" in model
        self.shared_events = [e for e in self.events if self.fields[f"{e}.scope"] == "household"]
        self._declare_town(model)

    def _declare_town(self, model):
        """It leaves the households' alone in `places`, and `venues` has those of the others."""
        self.measures, self.venues = model.get("map", {}), {}
        self.modes = [action for action in self.actions if self.fields.get(f"{action}.travel")]
        self.town_paths = {f"{end}.{name}" for end in ("trip", "home") for name in self.measures}
        for place, given in model.get("places", {}).items():
            if given.get("scope") == "world":
                parameters = given.get("parameters", {})
                put(self.fields, place, _WORLD_PLACE | given | parameters)
                self.places.remove(place)
                self.venues[place] = self.layout.venues_of(place)
                self.town_paths |= {f"{place}.{n}" for n in ("pull", *parameters, *self.measures)}
        types = [kind.get("overrides", {}) for kind in model.get("agent_types", {}).values()]
        texts = [t for table in (self.fields, *types) for t in table.values() if isinstance(t, str)]
        self.sums = {s for text in texts if any(f in text for f in SUMS) for s in sums_in(text)}

    @property
    def has_town(self):
        return bool(self.venues or self.modes or self.sums)

    def distance(self, measure, origin, destination):
        if self.layout.zones:
            return self.layout.measures[measure][origin][destination]
        return self.measures[measure]

    def is_shared(self, path):
        """Whether a field is a household's, and not an agent's."""
        owner, _, rest = path.partition(".")
        if owner in self.shared_events:
            return not rest.startswith("changes.") or rest.removeprefix("changes.") in self.stocks
        return owner in self.stocks or owner in self.places

    def place_of(self, action):
        return self.fields.get(f"{action}.place")

    def seat_of(self, action):
        """Its place, if that is a household's."""
        return self.place_of(action) if self.place_of(action) in self.places else None

    def belongs_at_home(self, action):
        return self.place_of(action) not in (None, *self.venues) or self.participants(action) > 1

    def participants(self, action):
        return self.fields[f"{action}.participants"]

    def store_of(self, level):
        """The level that holds this one, and how far it moves for each unit of this one."""
        if level not in self.sync:
            return level, 1
        store = self.sync[level]
        span = self.fields[f"{store}.max"] - self.fields[f"{store}.min"]
        return store, (span if self.fields[f"{level}.direction"] == "same" else -span) / 100
