"""Columns that would set nothing, though they look as if they were meant to."""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from difflib import SequenceMatcher
from functools import lru_cache
from typing import Any

import numpy as np

from needsim.base.advice import for_reader, keyword
from needsim.base.spelling import nearest, shown
from needsim.errors import ModelError
from needsim.model import Model, Place
from needsim.model.records import Record, fields_of
from needsim.population import cells
from needsim.population.population import Population
from needsim.population.reading import Reading, as_labels, typed

#: What becomes of the people when a column that looks like a role is not given as one.
_WITHOUT_ROLE = {
    "household": "everybody would be in one household",
    "type": "nobody would have an agent type",
    "weight": "everybody would count alike",
}
#: The words that can only mean a role.
_ROLES = {
    **{role: role for role in _WITHOUT_ROLE},
    **{"householdid": "household", "hhid": "household", "agenttype": "type"},
}
#: As in "Income [EUR/month]".
_UNIT = re.compile(r"(?<=\w)\s*[(\[][^(\[]*[)\]]$")
#: A shorter word is too like many others, and a longer one is known without its first letter.
_SHORTEST_MISSPELT, _LONG_WORD = 4, 8


def check_columns(reading: Reading) -> None:
    """Raises ModelError for a column that looks like a slip, and is not declared as a label."""
    people, model = reading.population, reading.model
    problems: dict[Hashable, str | None] = {
        name: f"is the population's {role}, so it would not set the parameter of that name; to do "
        f"both, give {keyword(role)} a copy under another name"
        for role, name in people._roles.items()
        if typed(name) in model.parameters
    }
    paths = _paths_by_word(*_vocabulary(model)) if reading.labels else {}
    for name in reading.labels:
        if name not in reading.place_columns.values():
            problems[name] = (
                _as_role(name, people, model)
                or _as_setting(name, people, model, paths)
                or _as_venue(name, model)
            )
    for name in people.ids.names:
        if name not in people._roles.values() and people.ids.nlevels > 1:
            problems[name] = _as_role(name, people, model)
    if slips := [name for name, each in problems.items() if each and name not in people._labels]:
        others = "".join(f"; {shown(name)} looks like a slip too" for name in slips[1:4])
        raise ModelError(
            f"column {shown(slips[0])} {problems[slips[0]]}{others}; {as_labels(slips)}"
        )


def _as_role(name: Hashable, people: Population, model: Model) -> str | None:
    word = _word(typed(name))
    if word == "id" and _numbers_others(people, name):
        fix = for_reader(f"use frame.set_index({shown(name)})", command=f"give --id {shown(name)}")
        return f"would not give the ids, by which its numbers would pick other people; {fix}"
    role = _ROLES.get(_misspelt(word, _ROLES) or "")
    if role is None or role in people._roles or (role == "type" and not model.agent_types):
        return None
    fix = for_reader(f"{role}={shown(name)} to the Population", command=f"--{role} {shown(name)}")
    return f"would only be a label, so {_WITHOUT_ROLE[role]}; give {fix}"


def _as_setting(
    name: Hashable, people: Population, model: Model, paths: dict[str, str]
) -> str | None:
    text = typed(name)
    if _word(text) in map(_word, ("step_minutes", "start_hour", *model.curves)):
        return f"would set nothing, as the model's {text} cannot be a number for each person"
    if _word(text) == "householdsize" and not _counts_the_rows(people, name):
        return (
            "would set nothing, as the model's household_size counts each household's rows, which "
            "gives other numbers; name it like a parameter if the model is to read it"
        )
    parameters = {_word(each): each for each in model.parameters}
    text = _UNIT.sub("", text)
    kind, _, rest = text.rpartition(":")
    for prefix, word in {"": _word(text), f"{kind}:" * bool(kind): _word(rest)}.items():
        path = paths.get(_misspelt(word, paths) or "") or parameters.get(_near(word, parameters))
        if path:
            return f"would set nothing; if you meant {prefix + path!r}, rename it"
    return None


def _as_venue(name: Hashable, model: Model) -> str | None:
    places = {
        _word(place.name + ending): place.name
        for place in model.places
        if place.scope == "world"
        for ending in ("", "id")
    }
    place = places.get(_misspelt(_word(typed(name)), places) or "")
    return place and f"would give nobody a venue; if you meant {place!r}, rename it"


def _vocabulary(model: Model) -> tuple[tuple[Any, ...], ...]:
    """The names of all that has fields, with those, then the levels, parameters and agent types."""
    levels = [*model.needs, *model.drive_types, *model.attributes, *model.stocks]
    named = (*levels, *model.places, *model.actions, *model.events)
    owners = [*((each.name, each) for each in named), ("decider", model.decider)]
    return (
        tuple((name, _fields(each)) for name, each in (*owners, ("life", model.life))),
        tuple(each.name for each in levels),
        tuple(model.parameters),
        tuple(each.name for each in model.agent_types),
    )


def _fields(owner: Record) -> tuple[str, ...]:
    """Those that a column could be meant for. "kitchen_size" and "work_travel" are just labels."""
    if isinstance(owner, Place):
        return ("keep",) if owner.scope == "world" else ("seats",)
    return tuple(field for field in fields_of(type(owner)) if field not in ("name", "travel"))


@lru_cache(maxsize=8)
def _paths_by_word(
    owners: tuple[tuple[str, tuple[str, ...]], ...],
    levels: tuple[str, ...],
    parameters: tuple[str, ...],
    types: tuple[str, ...],
) -> dict[str, str]:
    """Paths by the names that people give them: `hunger_decay`, `decay_hunger` or just `hunger`."""
    parts = {f"{name}.{field}": [name, field] for name, fields in owners for field in fields}
    for name in parameters:
        parts |= {f"{kind}:{name}": [kind, name] for kind in types}
        parts[name] = name.split("_")
    paths = {_word("".join(words[::by])): path for by in (-1, 1) for path, words in parts.items()}
    return paths | {_word(level): f"{level}.start" for level in levels}


def _word(text: str) -> str:
    return re.sub(r"[\W_]", "", text.casefold())


def _near(word: str, known: Iterable[str]) -> str:
    """The known word that is most like it, if any is. "height" is no slip for "weight"."""
    alike = [each for each in known if each[:1] == word[:1] or len(word) >= _LONG_WORD]
    return word if word in alike else nearest(word, alike) or ""


def _misspelt(word: str, known: Iterable[str]) -> str | None:
    """The known word that it is, but for one letter or swap, or two letters more or fewer."""
    near = _near(word, known)
    if near == word or min(len(word), len(near)) < _SHORTEST_MISSPELT:
        return near if near == word else None
    shared = sum(block.size for block in SequenceMatcher(None, word, near).get_matching_blocks())
    return near if len(word) + len(near) - 2 * shared <= 2 else None


def _counts_the_rows(people: Population, name: Hashable) -> bool:
    homes = people._household_numbers
    try:
        sizes = cells.as_numbers(people._column(name))
    except ModelError:
        return False
    return np.array_equal(sizes, np.bincount(homes)[homes])


def _numbers_others(people: Population, name: Hashable) -> bool:
    """Whether a column holds whole numbers that are the ids of other rows."""
    column = people._column(name)
    if column.dtype.kind not in "iu" or people.ids.nlevels > 1:
        return False
    found = people.ids.get_indexer(column.array)
    return bool(((found >= 0) & (found != np.arange(len(found)))).any())
