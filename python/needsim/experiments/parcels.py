"""How tasks travel to other processes, and their answers back.

What all tasks refer to, such as the model, is a parcel that each worker unpacks once. Everything
goes by cloudpickle, since plain pickle could carry no class from `__main__`, either way.
"""

from __future__ import annotations

import io
import pickle
import threading
import traceback
import uuid
from collections.abc import Iterable
from typing import Any, NamedTuple

# A worker may serve several experiments at once.
_MOST_UNPACKED = 4
_unpacked: dict[str, list[object]] = {}
_unpacking = threading.Lock()


class WorkerError(RuntimeError):
    """A worker's traceback. It is raised itself only if the exception could not be pickled."""


class Missing:
    """The answer of a worker that does not have the task's parcel."""


class Failure(NamedTuple):
    """The answer of a task that raised an exception."""

    pickled: bytes
    traceback: str

    def exception(self) -> BaseException:
        """What it raised, with the worker's traceback as its cause."""
        cause = WorkerError(f"\n{self.traceback}")
        try:
            error: BaseException = pickle.loads(self.pickled)
        except Exception:
            return cause
        error.__cause__ = cause
        return error


class Parcel:
    """Objects that many tasks refer to.

    Attributes
    ----------
    name
        What workers know it by. No other parcel has it.
    pickled
        The objects.
    """

    def __init__(self, shared: Iterable[object]) -> None:
        self._shared = list(shared)
        self.name = uuid.uuid4().hex
        self.pickled = _dumps(self._shared, [])

    def pack(self, task: object) -> bytes:
        """`task`, pickled without the objects of the parcel."""
        return _dumps(task, self._shared)


def run_batch(name: str, parcel: bytes | None, packed: bytes) -> Any:
    """What a worker process runs. Gives the task's answer, a `Failure`, or else `Missing`."""
    import cloudpickle

    with _unpacking:
        if name in _unpacked:
            shared = _unpacked.pop(name)  # It goes back in as the newest.
        elif parcel is None:
            return Missing()
        else:
            shared = pickle.loads(parcel)
        _unpacked[name] = shared
        if len(_unpacked) > _MOST_UNPACKED:
            del _unpacked[next(iter(_unpacked))]

    class Unpickler(pickle.Unpickler):
        def persistent_load(self, index: int) -> object:
            return shared[index]

    task = Unpickler(io.BytesIO(packed)).load()
    try:
        return task(lambda _done: None)
    except Exception as error:
        try:
            carried = cloudpickle.dumps(error)
        except Exception:
            carried = b""
        return Failure(carried, "".join(traceback.format_exception(error)))


def _dumps(value: object, left_out: list[object]) -> bytes:
    import cloudpickle

    indices = {id(each): index for index, each in enumerate(left_out)}

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, part: object) -> int | None:
            return indices.get(id(part))

    file = io.BytesIO()
    try:
        Pickler(file).dump(value)
    except Exception as error:
        error.add_note(
            "An executor's tasks travel by cloudpickle, so the model's Python equations can "
            "hold no lock, open file or the like."
        )
        raise
    return file.getvalue()
