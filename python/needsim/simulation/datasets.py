"""A run's history, its series and its visits, as xarray Datasets that can be written to netCDF."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from needsim import _core
from needsim.base.spelling import free_name
from needsim.base.version import __version__
from needsim.simulation.result import action_names
from needsim.town.listing import venue_listing

if TYPE_CHECKING:
    from needsim.simulation.outings import Outings
    from needsim.simulation.result import Result
    from needsim.simulation.series import Binned


def history(result: Result) -> xr.Dataset:
    """See `Result.history`."""
    data, setup, model = result._data, result._setup, result.model
    # The names of the actions, and xarray's index of the times.
    longest = max(map(len, [*model.action_names, "idle"]))
    _core.require_memory(
        4.0 * longest * data.actions.size + 8.0 * data.actions.size + 16.0 * len(data.times),
        f"the history of {len(data.times):,} samples as an xarray Dataset",
        "run again with a lower `record`, or a higher `record_minutes`",
    )
    arrays = {**data.series, "action": action_names(model, data.actions)}
    arrays["action"][np.isnan(data.series["mood"])] = ""
    variables: dict[str, Any] = {
        name: (("time", "world", "agent"), array) for name, array in arrays.items()
    }
    coordinates: dict[str, Any] = {
        "time": ("time", data.times, {"long_name": "game hours since the start"}),
        "world": data.worlds,
        "agent": data.agents,
    }
    household = free_name("household", variables)
    for stock in model.stocks:
        array = data.series[stock.name]
        if setup.household_ids is None:
            variables[stock.name] = (("time", "world"), array.reshape(array.shape[:2]))
        else:
            variables[stock.name] = (("time", "world", household), array)
            coordinates[household] = plain_labels(setup.household_ids[data.households])
    dataset = _dataset(result, variables, coordinates)
    if setup.worlds is None:
        dataset = dataset.reindex(world=[0]) if not len(data.worlds) else dataset
        dataset = dataset.isel(world=0, drop=True)
    return dataset


def series(result: Result, binned: Binned) -> xr.Dataset:
    """See `Result.series`."""
    coordinates, dimensions, world = _by_bin(result, binned)
    places: list[slice | int] = [slice(None), world, 0]
    if binned.groups is not None:
        group, places[2] = free_name("group", binned.names), slice(None)
        coordinates[group] = (group, plain_labels(binned.groups), {"long_name": binned.by})
        dimensions.append(group)
    variables = {name: (dimensions, binned[name][*places]) for name in binned.names}
    return _dataset(result, variables, coordinates).assign_attrs(bin_minutes=binned.minutes)


def visits(result: Result, outings: Outings, binned: Binned) -> xr.Dataset:
    """See `Result.visits`."""
    coordinates, dimensions, world = _by_bin(result, binned)
    venues = venue_listing(result._setup.whole_town, result.model)
    # As text, ids that mix numbers and places' names would match no other table's.
    coordinates["venue"] = venues.index.to_numpy()
    for name in ("place", "zone"):
        coordinates[name] = ("venue", plain_labels(pd.Index(venues[name])))
    shape = (*binned.values.shape[:2], len(venues))
    variables = {
        name: ([*dimensions, "venue"], counts.reshape(shape)[:, world])
        for name, counts in outings.visits.items()
    }
    return _dataset(result, variables, coordinates).assign_attrs(bin_minutes=binned.minutes)


def _by_bin(result: Result, binned: Binned) -> tuple[dict[str, Any], list[str], slice | int]:
    """The coordinates and dimensions of time and worlds, and the index for an axis of worlds."""
    coordinates: dict[str, Any] = {
        "time": ("time", binned.times, {"long_name": "game hours since the start"}),
        "day": ("time", binned.days),
        "hour": ("time", binned.hours),
    }
    if (worlds := result._setup.worlds) is None:
        return coordinates, ["time"], 0
    return coordinates | {"world": np.arange(worlds)}, ["time", "world"], slice(None)


def _dataset(result: Result, variables: dict[str, Any], coordinates: dict[str, Any]) -> xr.Dataset:
    attributes = {"seed": str(result._setup.seed), "needsim_version": __version__}
    return xr.Dataset(variables, coordinates, attributes)


def plain_labels(labels: pd.Index[Any]) -> NDArray[Any]:
    """Labels as netCDF can hold them: numbers and times as they are, and all else as text."""
    values = np.asarray(pd.Index(labels.tolist(), tupleize_cols=False))
    return values if values.dtype.kind in "biufMm" else np.array([*map(str, values)], dtype=str)
