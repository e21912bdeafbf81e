"""Brings an older save to today's form."""

import dataclasses
from typing import Any

import numpy as np

from needsim.errors import ModelError
from needsim.simulation.setup import Setup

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


def setup_from_format_1(setup: Setup) -> Setup:
    """Those who were added after an override's array keep the traits that they had."""
    overrides = (
        each._replace(all_worlds_or_none=True)
        if isinstance(each.value, np.ndarray) and 1 < each.value.shape[1] < setup.agents
        else each
        for each in setup.overrides
    )
    return dataclasses.replace(setup, overrides=tuple(overrides))
