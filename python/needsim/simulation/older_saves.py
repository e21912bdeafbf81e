"""Reads the saves of formats 1 and 2, which the core does not."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from needsim import _core
from needsim.base.spelling import shown
from needsim.equation import DriveTypeEquation
from needsim.errors import ModelError
from needsim.model import Model
from needsim.model.values import from_plain, typed_path
from needsim.population.network import Network
from needsim.simulation import migration, saved_people
from needsim.simulation.arguments import whole
from needsim.simulation.fields import Fields, table_of
from needsim.simulation.packing import Arrays, unpack
from needsim.simulation.setup import Override, Setup

_NONE = type(None)

_FILE_1: Fields = {
    "needsim_version": (str,),
    "model": (dict,),
    "agents": (list,),
    "worlds": (int, _NONE),
    "world_ids": (dict,),
    "seed": (int,),
    "threads": (int,),
    "names": (list,),
    "overrides": (list,),
    "clock": (dict,),
    "state": (dict,),
}
_FILES: Mapping[int, Fields] = {
    1: _FILE_1,
    2: {**_FILE_1, "newcomers": (int,), "population": (dict, _NONE), "network": (dict, _NONE)},
}
_OVERRIDE_1: Fields = {
    "path": (str,),
    "value": (bool, int, float, str, dict),
    "beneath_types": (bool,),
}
_OVERRIDES: Mapping[int, Fields] = {
    1: _OVERRIDE_1,
    2: {**_OVERRIDE_1, "all_worlds_or_none": (bool,)},
}
_NETWORK = {"starts": "<i4", "others": "<i4", "weights": "<f8"}
_GROUP: Fields = {"type": (str, _NONE), "count": (int,)}
_NAME: Fields = {"agent": (int,), "name": (str,)}
_CLOCK: Fields = {"speed": (str,), "fast_multiplier": (float,), "seconds_per_hour": (float,)}
_TIME: Fields = {"step": (int,), "fraction": (float,), "carry": (float,), "settled": (float,)}
_DTYPES = ("<f8", "<i8", "<i4", "<i2", "|b1")


def read(
    data: bytes, equations: Mapping[str, DriveTypeEquation] | None
) -> tuple[Setup, _core.Simulation]:
    """The simulation in those bytes. Their types are checked here, and the rest by the core."""
    version, start = _core.unseal(data)
    content, arrays = unpack(data, start)
    fields = table_of(content, _FILES[version], "the file")
    groups = [table_of(group, _GROUP, "agents") for group in fields["agents"]]
    names = [table_of(entry, _NAME, "names") for entry in fields["names"]]
    overrides = [table_of(entry, _OVERRIDES[version], "overrides") for entry in fields["overrides"]]
    setup = Setup(
        Model.from_dict(fields["model"], equations),
        tuple((group["type"], whole(group["count"], "agents")) for group in groups),
        None if fields["worlds"] is None else whole(fields["worlds"], "worlds", least=1),
        whole(fields["seed"], "seed", most=2**64 - 1),
        tuple(_override(entry, arrays) for entry in overrides),
        whole(fields["threads"], "threads", most=2**20),
        {whole(entry["agent"], "names"): entry["name"] for entry in names},
        arrays.take(fields["world_ids"], "world_ids", 1, "<i8").copy(),
        newcomers=whole(fields.get("newcomers", 0), "newcomers"),
        network=_network(fields.get("network"), arrays),
    )
    if fields.get("population") is not None:
        setup = _with_population(setup, fields["population"], arrays)
    clock = table_of(fields["clock"], _CLOCK, "clock")
    if clock["speed"] not in _core.GameSpeed.__members__:
        raise ModelError(f"clock.speed: {shown(clock['speed'])} is no GameSpeed")
    state = _state(version, fields["state"], arrays, setup)
    as_one = [entry.get("all_worlds_or_none", True) for entry in overrides]
    setup = migration.with_inherited_traits(setup, as_one)
    return setup.restored(state, tuple(clock[name] for name in _CLOCK))


def _with_population(setup: Setup, given: Any, arrays: Arrays) -> Setup:
    from needsim.population.storage import read_cell

    with saved_people.reading_table("population"):
        people = saved_people.read_population(given, arrays, {"joined": (list,)})
        if setup.agents - len(people) != setup.newcomers:
            raise ModelError("it has other agents than the rest of the file")
        # Every newcomer then had the weight 1.
        joined = tuple((own, home, 1.0) for own, home in map(read_cell, given["joined"]))
        names = {**dict(enumerate(people._names)), **setup.names}
        setup = dataclasses.replace(setup, population=people, joined=joined, names=names)
        saved_people.check_people(setup)
        return setup


def _network(given: object, arrays: Arrays) -> Network | None:
    if given is None:
        return None
    stored = table_of(given, dict.fromkeys(_NETWORK, (dict,)), "network")
    return Network(
        *(arrays.take(stored[n], f"network.{n}", 1, dtype).copy() for n, dtype in _NETWORK.items())
    )


def _override(fields: Mapping[str, Any], arrays: Arrays) -> Override:
    path, value = typed_path(fields["path"]), fields["value"]
    is_array = isinstance(value, dict) and "dtype" in value
    given = arrays.take(value, path, 2, "<f8").copy() if is_array else from_plain(value, path)
    return Override(path, given, fields["beneath_types"])


def _state(version: int, given: object, arrays: Arrays, setup: Setup) -> dict[str, Any]:
    """The core knows which columns and lists there are, and what they may hold."""
    if version == 1:
        layout = {**_TIME, **dict.fromkeys(migration.FORMAT_1_ARRAYS, (dict,))}
        state = table_of(given, layout, "state")
        for name, form in migration.FORMAT_1_ARRAYS.items():
            state[name] = arrays.take(state[name], f"state.{name}", *form)
        state = migration.from_format_1(state, setup)
    else:
        state = table_of(given, {**_TIME, "columns": (dict,), "waiting": (dict,)}, "state")
        for table, axes in (("columns", 3), ("waiting", 1)):
            state[table] = {
                name: arrays.take(described, f"state.{table}.{shown(name)}", axes, *_DTYPES)
                for name, described in state[table].items()
            }
    # Before anything is built, so that a small file cannot ask for a huge simulation.
    shapes = {column.shape[:2] for column in state["columns"].values()}
    if setup.agents and (setup.worlds or 1, setup.agents) not in shapes:
        raise ModelError("the state has other agents than the rest of the file")
    return migration.from_format_2(state)
