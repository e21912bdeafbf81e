"""Checks on the arguments of simulations and experiments."""

import math
import numbers
import operator
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.errors import ModelError
from needsim.model.expressions import normalize
from needsim.model.spelling import check_name
from needsim.model.values import to_expr

#: A count for each world, or a count for each agent type, in order.
Agents = int | Mapping[str, int]
#: "all", that many agents of world 0, or {"worlds": [...], "agents": [...]}.
Record = int | str | Mapping[str, Any]
#: Runs of consecutive agents: their type, if any, and their count.
Groups = tuple[tuple[str | None, int], ...]

_MOST = 2**63 - 1


def whole(number: Any, name: str, least: int = 0, most: int = _MOST) -> int:
    """`number` as an int. Raises TypeError or ValueError unless it is one in that range."""
    if isinstance(number, bool) or not hasattr(number, "__index__"):
        raise TypeError(f"{name} must be a whole number, got {number!r}")
    checked = operator.index(number)
    if not least <= checked <= most:
        bound = f"{least} or more" if checked < least else f"at most {most}"
        raise ValueError(f"{name} must be {bound}, got {checked}")
    return checked


def duration(number: Any, name: str) -> float:
    """`number` as a float. Raises TypeError or ValueError unless it is finite and 0 or more."""
    if isinstance(number, bool) or not isinstance(number, numbers.Real):
        raise TypeError(f"{name} must be a number, got {number!r}")
    checked = float(number)
    if not (math.isfinite(checked) and checked >= 0):
        raise ValueError(f"{name} must be finite and 0 or more, got {number!r}")
    return checked


def floats(given: Any, name: str) -> NDArray[np.float64]:
    """`given` as an array. Raises TypeError unless it is made of real numbers."""
    array = np.asarray(given)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must be a number or an array of numbers, got {given!r}")
    return array.astype(float, copy=False)


def agent_groups(agents: Agents) -> Groups:
    """The groups that an `agents` argument stands for."""
    if not isinstance(agents, Mapping):
        return ((None, whole(agents, "agents")),)
    return tuple(
        (type_name(name), whole(count, f"agents[{name!r}]")) for name, count in agents.items()
    )


def type_name(name: object) -> str | None:
    """The normalised name of an agent type, or None for an agent without one."""
    if name is not None and not isinstance(name, str):
        raise TypeError(f"an agent type is given by its name, got {name!r}")
    return None if name is None else normalize(name)


def metric_names(metrics: str | Iterable[str]) -> list[str]:
    """One metric's name or several, as a list of normalised names."""
    names = [metrics] if isinstance(metrics, str) else list(metrics)
    for name in names:
        if not isinstance(name, str):
            raise ModelError(f"metrics: expected names such as 'mood.mean', got {name!r}")
    return [normalize(name) for name in names]


def measure_table(measures: Mapping[str, str] | None) -> list[tuple[str, _core.Expr]]:
    """The named expressions of a `measures` argument, parsed."""
    if measures is not None and not isinstance(measures, Mapping):
        raise TypeError(f"measures must be a dict of name: expression, got {measures!r}")
    return [
        (check_name(name, "measures"), to_expr(text, f"measures.{name}"))
        for name, text in (measures or {}).items()
    ]


def recorded(
    record: Record, worlds: int, agents: int
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The worlds and the agents, each ascending, that a `record` argument picks."""
    if isinstance(record, str):
        if record != "all":
            raise ValueError(f"record must be 'all', a count or a dict, got {record!r}")
        return np.arange(worlds), np.arange(agents)
    if isinstance(record, bool | list | tuple | range):
        raise TypeError(
            f"record must be 'all', a count or a dict such as {{'agents': [0, 2]}}, got {record!r}"
        )
    if not isinstance(record, Mapping):
        count = whole(record, "record")
        return np.arange(min(count, 1)), np.arange(min(count, agents))
    if unknown := set(record) - {"worlds", "agents"}:
        raise ValueError(f"record has the keys 'worlds' and 'agents', not {unknown.pop()!r}")

    def picked(key: str, count: int, default: Iterable[int]) -> NDArray[np.int64]:
        given = record.get(key, default)
        indices = given if isinstance(given, Iterable) else [given]
        checked = [whole(index, f"record[{key!r}]", most=count - 1) for index in indices]
        return np.unique(np.array(checked, dtype=np.int64))

    return picked("worlds", worlds, [0]), picked("agents", agents, range(agents))
