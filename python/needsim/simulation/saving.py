"""A simulation as a file. The core reads and writes it, and carries a population through."""

import dataclasses
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from needsim import _core
from needsim.equation import DriveTypeEquation
from needsim.errors import ModelError, SimulationError
from needsim.model import Model
from needsim.model.files import SAVE_MAGIC, atomic_write
from needsim.population.network import Network
from needsim.simulation import older_saves, packing, saved_people, saved_town
from needsim.simulation.fields import Fields, table_of
from needsim.simulation.setup import Setup

#: The name of the attachment that holds what only Python needs.
_ATTACHMENT = "python"
_ATTACHED: Fields = {"has_world_axis": (bool,), "people": (dict, type(None))}
_OLDER = (SAVE_MAGIC + b"format=1 ", SAVE_MAGIC + b"format=2 ")
#: The file's bytes, the core's copy of the state, and the new simulation's own.
_COPIES_TO_LOAD = 3


def write(path: str | os.PathLike[str], setup: Setup, core: _core.Simulation) -> None:
    """Stores `core`, which `setup` describes as it stands, without risk to an older file."""
    own = {"has_world_axis": setup.worlds is not None, "people": saved_people.stored(setup, core)}
    if setup.town is not None:
        own["town"] = saved_town.stored(setup.town)
    writer = core.writer(saved_people.household_ids(setup, core), {_ATTACHMENT: packing.pack(own)})
    atomic_write(path, iter(writer.next, b""))


def read(
    path: str | os.PathLike[str], equations: Mapping[str, DriveTypeEquation] | None
) -> tuple[Setup, _core.Simulation]:
    """The simulation in a file of any format. Raises ModelError, naming the file."""
    with open(path, "rb") as file, _blaming(path):
        data = file.read(len(SAVE_MAGIC))
        if data == SAVE_MAGIC:
            size = os.fstat(file.fileno()).st_size
            _core.require_memory(
                _COPIES_TO_LOAD * size, "loading it", "load it on a machine with more"
            )
            data += file.read()
        return (older_saves.read if data.startswith(_OLDER) else _read)(data, equations)


def _read(
    data: bytes, equations: Mapping[str, DriveTypeEquation] | None
) -> tuple[Setup, _core.Simulation]:
    save = _core.Save.read(data)
    held = save.fields()
    model, worlds = Model.from_dict(held["model"], equations), held["worlds"]
    core = save.open(model._core, model.drive_types)
    setup = Setup(
        model,
        (),
        None if worlds == 1 else worlds,
        held["seed"],
        threads=held["threads"],
        world_ids=held["world_ids"],
        network=Network(*core.links()) if held["has_network"] else None,
    )
    town = core.town()
    if _ATTACHMENT not in held["attachments"]:
        setup = dataclasses.replace(setup, town=saved_town.read(town) if town else None)
        return saved_people.of_a_game(setup, core, held["household_ids"]), core
    content, arrays = packing.unpack(held["attachments"][_ATTACHMENT])
    own = table_of(content, _ATTACHED, _ATTACHMENT, {"town": (dict,)})
    if town is not None:
        setup = dataclasses.replace(setup, town=saved_town.read(town, own.get("town"), arrays))
    if own["has_world_axis"]:
        setup = dataclasses.replace(setup, worlds=worlds)
    return saved_people.read(setup, core, held["household_ids"], own["people"], arrays), core


@contextmanager
def _blaming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Turns any refusal of what a file holds into a ModelError that names the file."""
    try:
        yield
    except (ValueError, SimulationError) as error:
        refusal = ModelError(f"{os.fspath(path)}: {error}")
        vars(refusal).update(vars(error))  # Its path, agent and world.
        raise refusal from None
