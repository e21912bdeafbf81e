"""libneedsim through ctypes, as a game in any other language would call it."""

import ctypes as c
import functools
import json
import os
from pathlib import Path

import numpy as np

PATH = Path(
    os.environ.get("NEEDSIM_LIBRARY", Path(__file__).parents[3] / "build/dev/cpp/libneedsim.so")
)
STATUSES = (
    "OK BAD_ARGUMENT UNKNOWN_NAME NO_SUCH_AGENT BAD_MODEL BAD_SAVE FAULT BUSY TOO_SMALL NO_MEMORY"
)
KINDS = ("started", "finished", "interrupted", "event", "began", "ended")
DRIVES, LEVELS, ACTIONS, EVENTS, TYPES, WARNINGS = range(6)
NOTICE = np.dtype(
    [("time", "f8"), ("agent", "u8"), *((n, "i4") for n in ("kind", "subject", "drive", "goal"))]
)
WHEREABOUTS = np.dtype([(name, "i4") for name in ("at", "inside", "destination", "goal", "home")])


class Venue(c.Structure):
    _fields_ = (("name", c.c_char_p), ("place", c.c_char_p), ("zone", c.c_int32))


class RefusedError(Exception):
    """Its message begins with the status."""


@functools.cache
def _library():
    library = c.CDLL(str(PATH))
    library.ns_last_error.restype = library.ns_model_name.restype = c.c_char_p
    library.ns_sim_model.restype = c.c_void_p
    return library


def _argument(value):
    if isinstance(value, np.ndarray):
        return value.ctypes.data_as(c.c_void_p)
    if isinstance(value, str):
        return value.encode()
    return {int: c.c_int64, float: c.c_double}.get(type(value), lambda same: same)(value)


def call(name, *arguments):
    if status := getattr(_library(), f"ns_{name}")(*map(_argument, arguments)):
        raise RefusedError(f"{STATUSES.split()[status]}: {_library().ns_last_error().decode()}")


def _made(kind, name, *arguments):
    out = kind()
    call(name, *arguments, c.byref(out))
    return out


def exported(model):
    return model._traced_anew()._core.to_json().encode()


def _with_model(model, use):
    text = model if isinstance(model, bytes) else exported(model)
    loaded = _made(c.c_void_p, "model_load", text, len(text))
    try:
        return use(loaded)
    finally:
        _library().ns_model_free(loaded)


class Game:
    """One ns_sim. A model is a Model, or the bytes of its file."""

    _sim = None

    def __init__(self, model=None, seed=0, saved=None):
        if saved is None:
            self._sim = _with_model(model, lambda own: _made(c.c_void_p, "sim_create", own, seed))
        else:
            self._sim = _made(c.c_void_p, "sim_load", saved, len(saved))

    def __del__(self):
        _library().ns_sim_free(self._sim)

    def do(self, name, *arguments):
        call(name, self._sim, *arguments)

    def names(self, which):
        library = _library()
        model = c.c_void_p(library.ns_sim_model(self._sim))
        count = library.ns_model_count(model, which)
        return [library.ns_model_name(model, which, at).decode() for at in range(count)]

    def reload(self, model):
        _with_model(model, lambda own: self.do("sim_reload", own))

    def save(self):
        room, size = np.empty(2**22, np.uint8), c.c_int64()
        self.do("sim_save", room, len(room), c.byref(size))
        return room[: size.value].tobytes()

    def add(self, household=0, kind=None, traits=None, zone=None):
        traits = traits or {}
        paths = (c.c_char_p * len(traits))(*(path.encode() for path in traits))
        numbers = np.array(list(traits.values()), float)
        first = ("agent_add_in_zone", self._sim, household, zone)
        first = ("agent_add", self._sim, household) if zone is None else first
        return _made(c.c_uint64, *first, kind, paths, numbers, len(traits)).value

    def _listed(self, name, kind):
        room = (kind * 100)()
        return room[: _made(c.c_int32, name, self._sim, room, len(room)).value]

    def zones(self):
        return [name.decode() for name in self._listed("zones", c.c_char_p)]

    def venues(self):
        zones, venues = [*self.zones(), None], self._listed("venues", Venue)
        return [(own.name.decode(), own.place.decode(), zones[own.zone]) for own in venues]

    def locate(self, agents=None):
        """A dict for each, with names in the place of indices."""
        agents = np.array(self.agents() if agents is None else agents, np.uint64)
        self.do("locate", agents, len(agents), found := np.empty(len(agents), WHEREABOUTS))
        spots = [*(name for name, _, _ in self.venues()), None, "home"]
        names = spots, [False, True], spots, [*self.names(ACTIONS), None], [*self.zones(), None]
        lists = dict(zip(WHEREABOUTS.names, names, strict=True))
        return [{field: lists[field][own[field]] for field in lists} for own in found]

    def agents(self):
        room = np.empty(10_000, np.uint64)
        return room[: _made(c.c_int32, "agents", self._sim, room, len(room)).value].tolist()

    def home_and_type(self, agent):
        home = c.c_int64()
        kind = _made(c.c_int32, "agent_get", self._sim, agent, c.byref(home)).value
        return home.value, [*self.names(TYPES), None][kind]

    def read(self, expression, agents=None):
        agents = np.array(self.agents() if agents is None else agents, np.uint64)
        self.do("read", expression, agents, len(agents), values := np.empty(len(agents)))
        return values

    def give(self, how, name, agents, numbers):
        """`how` is "write", "change" or "override"."""
        self.do(how, name, np.array(agents, np.uint64), len(agents), np.array(numbers, float))

    def actions(self, agents):
        places = np.empty(len(agents), np.int32)
        self.do("actions", np.array(agents, np.uint64), len(agents), places)
        names = [*self.names(ACTIONS), "idle"]
        return [names[place] for place in places]

    def start(self, agent, action):
        return bool(_made(c.c_int32, "start_action", self._sim, agent, action).value)

    def explain(self, agent):
        return json.loads(_made(c.c_char_p, "explain", self._sim, agent).value)

    def poll(self, capacity=7):
        """All of them, a few at a time, each as `told` gives Python's."""
        room, all_told = np.empty(capacity, NOTICE), []
        while count := _made(c.c_int32, "poll", self._sim, room, capacity).value:
            drives, goals = [*self.names(DRIVES), None], [*self.names(ACTIONS), None]
            for time, agent, kind, subject, drive, goal in room[:count].tolist():
                subjects = [*self.names(EVENTS if KINDS[kind] == "event" else ACTIONS), None]
                names = KINDS[kind], subjects[subject], drives[drive], goals[goal]
                all_told.append((time, agent, *names))
        return all_told


def told(sim):
    """As a game is told, which has no name for an action that a reload has removed."""
    names = {name: name for name in (*sim.model.action_names, *sim.model.event_names)}
    return [(n.time, n.number + 1, n.kind, names.get(n.name), n.drive, n.goal) for n in sim.poll()]


def assert_alike(game, sim):
    """Every level, mood, action, venue and goal, bit for bit."""
    agents = (sim.numbers + 1).tolist()
    for name in ("mood", "alive", "household_size", "time", *sim.model.level_names):
        assert game.read(name, agents).tobytes() == sim.evaluate(name).astype(float).tobytes(), name
    assert game.actions(agents) == sim.action.tolist()
    found = game.locate(agents)
    assert [own["at"] if own["inside"] else None for own in found] == sim.venue.tolist()
    assert [own["goal"] for own in found] == sim.goal.tolist()
