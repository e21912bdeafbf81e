"""Brings an older save to today's form."""

import dataclasses
from typing import Any

import numpy as np

from needsim._core import Each
from needsim.errors import ModelError
from needsim.simulation.setup import Override, Setup

_COLUMNS = {
    **dict.fromkeys(["levels", "ended_minutes", "held"], (2, "<f8")),
    **dict.fromkeys(["started_minutes", "due_minutes", "paid_minutes"], (1, "<f8")),
    **dict.fromkeys(["action", "drive"], (1, "<i2")),
    **dict.fromkeys(["running", "urgent"], (1, "|b1")),
}
_WAITING = {
    **dict.fromkeys(["pending_row", "interrupted_row"], (1, "<i8")),
    **dict.fromkeys(["pending_action", "interrupted_action", "interrupted_drive"], (1, "<i2")),
    **dict.fromkeys(["interrupted_start", "interrupted_end"], (1, "<f8")),
    "pending_refused": (1, "|b1"),
}
_HELD = ("held", "held_active", "shared_active", "held_aggregates")
#: The axes and the type of each array in the state of format 1.
FORMAT_1_ARRAYS = _COLUMNS | _WAITING


def from_format_1(state: dict[str, Any], setup: Setup) -> dict[str, Any]:
    """In format 1 each row's levels end with its world's stocks, and an empty world has a row."""
    taken = {name: state[name] for name in FORMAT_1_ARRAYS}
    worlds, rows = setup.worlds or 1, max(setup.agents, 1)
    columns = {}
    for name in _COLUMNS.keys() - {"held"}:
        if len(taken[name]) != worlds * rows:
            raise ModelError("the state has other agents than the rest of the file")
        columns[name] = taken[name].reshape(worlds, rows, taken[name].size // (worlds * rows))
    for flag in ("running", "urgent"):
        columns[flag] = columns[flag].astype("<i2")
    columns["living"] = np.ones_like(columns["running"])
    columns["gone"] = np.zeros_like(columns["running"])
    own = columns["levels"].shape[2] - len(setup.model.stocks)
    stocks, columns["levels"] = columns["levels"][:, :1, own:], columns["levels"][:, :, :own]
    columns = {name: column[:, : setup.agents] for name, column in columns.items()}
    return {
        **{name: number for name, number in state.items() if name not in taken},
        "columns": {
            name: each for name, each in {**columns, "stocks": stocks}.items() if each.size
        },
        "waiting": {name: taken[name] for name in _WAITING},
    }


def from_format_2(state: dict[str, Any]) -> dict[str, Any]:
    """In mid-step, format 2 has what the decision saw in the place of slopes.

    The core finds the slopes of a state that has `settled`.
    """
    columns = {name: each for name, each in state["columns"].items() if name not in _HELD}
    if "living" in columns:
        counted = columns.get("counted", columns["living"])
        columns["counted"] = ((counted == 1) | (columns["living"] == 1)).astype("<i2")
    return {**state, "columns": columns}


def with_inherited_traits(setup: Setup, all_worlds_or_none: list[bool]) -> Setup:
    """Formats 1 and 2 do not say what an array is for, and their newcomers inherited by its values.

    Those keep what they had, as their own traits. There is a flag for each override.
    """
    overrides = [trait for column in setup.columns for trait in _inherited(setup, column, False)]
    for given, as_one in zip(setup.overrides, all_worlds_or_none, strict=True):
        if isinstance(given.value, np.ndarray) and given.value.shape[1] != 1:
            overrides += [given._replace(each=Each.AGENT), *_inherited(setup, given, as_one)]
        else:
            overrides.append(given)
    return dataclasses.replace(setup, overrides=tuple(overrides))


def _inherited(setup: Setup, given: Override, all_worlds_or_none: bool) -> list[Override]:
    """An array reached them in the worlds where it was equal across all, or in each household."""
    numbers = np.asarray(given.value)
    worlds, count = numbers.shape
    if not 0 < count < setup.agents or worlds not in (1, setup.worlds):
        return []
    homes = setup.households
    firsts = np.unique(homes, return_index=True)[1][homes]
    known = np.pad(numbers, [(0, 0), (0, setup.agents - count)], constant_values=np.nan)
    within = (numbers == numbers[:, firsts[:count]]).all(axis=1, keepdims=True)
    across = (numbers == numbers[:, :1]).all(axis=1, keepdims=True)
    if all_worlds_or_none and not across.all():
        return []
    traits = np.where(across, numbers[:, :1], np.where(within, known[:, firsts], np.nan))
    traits[:, :count] = np.nan
    return [] if np.isnan(traits).all() else [given._replace(value=traits, each=Each.NEWCOMER)]
