"""The ids, weights and labels of a saved simulation's people, of which the core knows nothing.

They go by the agents' and households' numbers, so they still fit after a game has added, replaced
or moved some. Whoever it added gets an id as a newcomer does.
"""

import dataclasses
import itertools
import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.errors import ModelError
from needsim.population import Population
from needsim.population.arrivals import Arrival, Arrivals
from needsim.population.cells import plain
from needsim.simulation.fields import Fields, table_of
from needsim.simulation.packing import Arrays
from needsim.simulation.setup import Setup
from needsim.simulation.standing import as_steered, household_numbers

_Numbers = NDArray[np.int64]
_WHOLE = ("<i2", "<i4", "<i8")
_TABLE: Fields = {"roles": (dict,), "index": (list,), "columns": (list,)}
_PEOPLE: Fields = {
    "table": (dict,),
    "labels": (list,),
    **dict.fromkeys(["newcomers", "weights", "founded"], (dict,)),
    **dict.fromkeys(["newcomer_ids", "founded_ids"], (dict, list)),
}


def household_ids(setup: Setup, core: _core.Simulation) -> _Numbers:
    """What a game calls each household: the whole number that its id is, or else its number."""
    numbers, ids = household_numbers(core), setup.household_ids
    if ids is None or (ids.dtype.kind == "i" and not ids.hasnans):
        return numbers if ids is None else ids.to_numpy(np.int64)
    spelt = [_spelt_number(id) for id in ids.tolist()]
    taken, given = set(spelt), set()
    for place, (own, number) in enumerate(zip(spelt, numbers.tolist(), strict=True)):
        if own is None or own in given:
            own = next(free for free in itertools.count(number) if free not in taken)
        taken.add(own)
        given.add(own)
        numbers[place] = own
    return numbers


def stored(setup: Setup, core: _core.Simulation) -> dict[str, Any] | None:
    """As JSON values and arrays, or None without a population."""
    if (people := setup.population) is None:
        return None
    numbers, homes, ids = core.numbers(), household_numbers(core), setup.household_ids
    is_founded = homes >= (1 if people._households is None else len(people._households))
    weighed = () if people._weights is None else setup.joined
    return {
        "table": people._stored(),
        "labels": list(setup.label_places),
        "newcomers": _narrowed(numbers[numbers >= len(people)]),
        "newcomer_ids": _stored_ids([id for id, _, _ in setup.joined]),
        "weights": np.array([weight for _, _, weight in weighed], dtype=np.float64),
        "founded": _narrowed(homes[is_founded]),
        "founded_ids": _stored_ids([] if ids is None else list(map(plain, ids[is_founded]))),
    }


def read(
    setup: Setup, core: _core.Simulation, homes: _Numbers, given: object, arrays: Arrays
) -> Setup:
    """`setup` for `core`, with what `stored` gave. `homes` are the file's `household_ids`."""
    if given is None:
        return of_a_game(setup, core, homes if homes.any() else homes[:0])
    fields = table_of(given, _PEOPLE, "population")
    with reading_table("population"):
        people = read_population(fields["table"], arrays)
        numbers, ids, founded, founded_ids = (
            _read_ids(fields[name], name, arrays)
            for name in ("newcomers", "newcomer_ids", "founded", "founded_ids")
        )
        weights = arrays.take(fields["weights"], "weights", 1, "<f8").tolist()
        weights = [1.0] * len(ids) if people._weights is None else weights
        joined = {n: (id, None, w) for n, id, w in zip(numbers, ids, weights, strict=True)}
        labels = tuple(map(range(people._frame.shape[1]).index, fields["labels"]))
        if people._households is None and (homes.any() or core.households > 1):
            people = _with_one_household(people)
        setup = dataclasses.replace(setup, population=people)
        known = dict(zip(founded, founded_ids, strict=True))
        return _with_arrivals(setup, core, homes, joined, known, labels)


def of_a_game(setup: Setup, core: _core.Simulation, homes: _Numbers) -> Setup:
    """For a save without a population. If it has households, its first agents become one."""
    if not core.agents or (not len(homes) and core.households == 1):
        return as_steered(setup, core, None, setup.model, ())
    import pandas as pd

    _, households, newcomers, turnover = core.members()
    homes = homes if len(homes) else household_numbers(core)
    first = households[: max(core.agents - newcomers, 1)]
    if len(made := turnover[1]):
        # After a move, all that is known of the start is that agent 0 had the first household.
        first = np.array([made.argmin()])
    people = Population(pd.DataFrame({"household": homes[first]}), "household")
    return _with_arrivals(dataclasses.replace(setup, population=people), core, homes, {}, {}, ())


def read_population(given: object, arrays: Arrays, more: Fields | None = None) -> Population:
    """From what `Population._stored` gave. Raises whatever pandas does for what is no table."""
    from needsim.population.storage import read_cell, read_table

    table = table_of(given, {**_TABLE, **(more or {})}, "population", {"labels": (list,)})
    frame = read_table(table, lambda array, *dtypes: arrays.take(array, "array", 1, *dtypes))
    roles = {role: read_cell(name) for role, name in table["roles"].items()}
    return Population(frame, **roles, labels=map(read_cell, table.get("labels", ())))


def check_people(setup: Setup) -> None:
    """Raises ModelError unless its population and those who joined are just its agents."""
    if not all(0 <= weight < np.inf for _, _, weight in setup.joined):
        raise ModelError("a newcomer's weight must be finite and not negative")
    if (ids := setup.ids) is None or len(ids) != setup.agents or not ids.is_unique:
        raise ModelError("it has other agents than the rest of the file")
    homes = setup.household_ids
    if homes is not None and not (homes.is_unique and len(homes) == setup.households.max() + 1):
        raise ModelError("it has other households than the rest of the file")


@contextmanager
def reading_table(part: str) -> Iterator[None]:
    """Turns any failure into a ModelError that names that part of the file."""
    try:
        yield
    except ImportError as error:
        raise ModelError(f"{part}: its table needs another package: {error}") from None
    except Exception as error:  # pandas refuses what is no table in a dozen ways.
        raise ModelError(f"{part}: its table cannot be read: {error}") from None


def _with_arrivals(
    setup: Setup,
    core: _core.Simulation,
    homes: _Numbers,
    joined: Mapping[int, Arrival],
    founded: Mapping[int, Hashable],
    labels: tuple[int, ...],
) -> Setup:
    """`joined` and `founded` go by number. Any other that the table lacks is a game's."""
    people, numbers = setup.population, core.numbers()
    assert people is not None
    if len(people) > core.agents:
        raise ModelError("it has other agents than the rest of the file")
    made = household_numbers(core).tolist()
    ids = _ids_of_households(people, made, homes.tolist() or made, founded)
    places = np.flatnonzero(numbers >= len(people)).tolist()
    own = dict(zip(places, numbers[places].tolist(), strict=True))
    arrivals = Arrivals(
        people,
        core,
        {place: joined[number] for place, number in own.items() if number in joined},
        dict(zip(ids, made, strict=True)),
    )
    households = core.members()[1]
    for place, number in own.items():
        if number not in joined:
            arrivals.adopt(place, number, ids[households[place]])
    setup = as_steered(setup, core, arrivals, setup.model, labels)
    check_people(setup)
    return setup


def _ids_of_households(
    people: Population, made: list[int], homes: list[int], founded: Mapping[int, Hashable]
) -> list[Hashable]:
    """One that a game founded has the game's number, as text if the table's ids are such."""
    table = [None] if people._households is None else people._households.tolist()
    known = {**dict(enumerate(table)), **founded}
    taken = {known[number] for number in made if number in known}
    for number, home in zip(made, homes, strict=True):
        if number not in known:
            id: Hashable = str(home) if isinstance(table[0], str) else home
            while id in taken:
                id = f"{id}_"
            taken.add(known.setdefault(number, id))
    return [known[number] for number in made]


def _with_one_household(people: Population) -> Population:
    """For a table without households, beside whose one a game has founded others."""
    name = "household"
    while name in (*people._frame.columns, *people.ids.names):
        name += "_"
    frame = people._frame.assign(**{name: 0})
    return Population(frame, **people._roles, household=name, labels=people._labels)


def _spelt_number(id: Hashable) -> int | None:
    found = re.fullmatch(r"(0|-?[1-9][0-9]{0,18})(?:\.0)?", str(id))
    return int(found[1]) if found and -(2**63) <= int(found[1]) < 2**63 else None


def _narrowed(numbers: _Numbers) -> NDArray[Any]:
    return next(each for each in map(numbers.astype, _WHOLE) if (each == numbers).all())


def _stored_ids(ids: Sequence[Hashable]) -> Any:
    from needsim.population.storage import stored_cell

    if all(type(id) is int and -(2**63) <= id < 2**63 for id in ids):
        return _narrowed(np.array(ids, dtype=np.int64))
    return [stored_cell(id) for id in ids]


def _read_ids(given: Any, name: str, arrays: Arrays) -> list[Any]:
    from needsim.population.storage import read_cell

    if isinstance(given, dict):
        return list(arrays.take(given, name, 1, *_WHOLE).tolist())
    return list(map(read_cell, given))
