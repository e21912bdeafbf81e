"""A file that keeps the finished work of one experiment.

Its first line identifies the experiment. Each other line is one finished batch under a checksum.
Lines are only ever appended, each by one write with a line break at both ends. So a line that a
kill has torn spoils no other, and processes can share the file with no lock, which a cluster's file
system may lack.
"""

from __future__ import annotations

import base64
import json
import os
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from needsim.base.spelling import shown
from needsim.base.version import __version__
from needsim.base.wording import listed
from needsim.equation import is_compiled, runs_in_python
from needsim.experiments.batches import free_paths, structures
from needsim.experiments.experiment import Experiment
from needsim.experiments.fingerprint import Fingerprints, telling_fields
from needsim.experiments.points import Column, Floats, Indices, Points, alike, blaming
from needsim.model import Model

#: Where finished work is kept; None for nowhere.
CheckpointPath = str | os.PathLike[str] | None

_MOST_KNOWN = 16
_MAGIC = b"needsim-checkpoint 1 "
_MOST_HEADER_BYTES = 65_536


class Checkpoint:
    """The file at `path`, which is made if need be. It belongs to nobody until it holds work.

    Parameters
    ----------
    call
        By name, whatever else the results depend on, such as the grid.

    Raises
    ------
    ValueError
        If the file holds anything but the work of this experiment.
    """

    def __init__(
        self, path: str | os.PathLike[str], experiment: Experiment, call: Mapping[str, object]
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(
                f"checkpoint must be a file's path, such as 'sweep.checkpoint', got {shown(path)}"
            )
        self._path = Path(path).absolute()
        self._fingerprints = Fingerprints()
        named = {"needsim version": __version__, **telling_fields(experiment), **call}
        self._identity = {name: self._fingerprints.of(value) for name, value in named.items()}
        # Asked only now, since an equation may fill a cache as it answers.
        answers = _answers(experiment.model, _known(experiment, {}))
        self._identity["model"] = self._fingerprints.of((self._identity["model"], answers))
        self._header = _MAGIC + json.dumps(self._identity).encode() + b"\n"
        if self._path.exists() and not self._path.is_file():
            raise self._refusal("is not a regular file")
        self._missing_header()
        self._append(b"")  # A path that cannot be written is found before any work is done.
        self._offsets = self._index()

    def key(self, experiment: Experiment, points: Points) -> bytes:
        """Names one table of results. A search fills many, one for each generation."""
        return self._fingerprints.of(
            (experiment, points, _equations_at(experiment, points))
        ).encode()

    def read(self, key: bytes, metrics: int) -> Iterator[tuple[Indices, Floats]]:
        """The batches of that table that were there at the start: (rows,) and (rows, metrics)."""
        with open(self._path, "rb") as file:
            for offset in self._offsets.get(key, ()):
                file.seek(offset)
                found, data = _parse(file.readline())
                if found == key:
                    batch = np.frombuffer(base64.b64decode(data), _row_type(metrics))
                    yield batch["row"], batch["metrics"]

    def keep(self, key: bytes, rows: Indices, measured: Floats) -> None:
        """Adds a batch. When this returns, the batch outlives the process."""
        batch = np.empty(len(rows), _row_type(measured.shape[1]))
        batch["row"], batch["metrics"] = rows, measured
        while missing := self._missing_header():
            self._append(missing, sync=True)
        body = b"%s %s" % (key, base64.b64encode(batch.tobytes()))
        self._append(b"\n%08x %s\n" % (zlib.crc32(body), body))

    def _index(self) -> dict[bytes, list[int]]:
        offsets = defaultdict(list)
        offset = 0
        with open(self._path, "rb") as file:
            for line in file:
                offsets[_parse(line)[0]].append(offset)
                offset += len(line)
        return offsets

    def _append(self, data: bytes, sync: bool = False) -> None:
        try:
            with open(self._path, "ab", buffering=0) as file:
                while data:
                    data = data[file.write(data) :]
                if sync:
                    os.fsync(file.fileno())
        except OSError as error:
            raise OSError(
                error.errno, f"cannot write the checkpoint: {error.strerror}", str(self._path)
            ) from None

    def _missing_header(self) -> bytes:
        """What the first line still lacks. Refuses a file that begins in any other way."""
        line = b""
        with suppress(FileNotFoundError), open(self._path, "rb") as file:
            line = file.readline(_MOST_HEADER_BYTES)
        if self._header.startswith(line):
            return self._header[len(line) :]
        try:
            theirs = dict(json.loads(line.removeprefix(_MAGIC))) if line.startswith(_MAGIC) else {}
        except (ValueError, TypeError):
            theirs = {}
        if not theirs:
            raise self._refusal("is not a checkpoint that this release of needsim can read")
        differing = [name for name, ours in self._identity.items() if theirs.get(name) != ours]
        if "function" in differing or not differing:
            raise self._refusal("is the checkpoint of another kind of experiment")
        note = " (a Python equation's settings count too)" if "model" in differing else ""
        raise self._refusal(
            f"is the checkpoint of another experiment, which differs in its {listed(differing)}"
            + note
        )

    def _refusal(self, cause: str) -> ValueError:
        return ValueError(
            f"checkpoint: {self._path} {cause}, so it is left as it is; give another path"
        )


def _known(experiment: Experiment, varied: Mapping[str, Column]) -> dict[str, list[Any]]:
    """Some of the names and numbers that the agents have, in which to ask the equations."""
    if not any(runs_in_python(drive.equation) for drive in experiment.model.drive_types):
        return {}
    given = [
        (each.path, each.value) for each in (*experiment.setup().columns, *experiment.overrides)
    ]
    known = {"agent.name": list(experiment.names.values())}
    for path, value in (*given, *((path, each.numbers) for path, each in varied.items())):
        if isinstance(value, np.ndarray | int | float):
            numbers = np.unique(value)
            numbers = numbers[np.isfinite(numbers)]
            spread = numbers[:: len(numbers) // _MOST_KNOWN + 1].tolist() + numbers[-1:].tolist()
            known.setdefault(path.rpartition(":")[2], []).extend(spread)
    return {path: values for path, values in known.items() if values}


def _answers(model: Model, known: Mapping[str, list[Any]]) -> list[list[str]]:
    """Of each equation that is called. Its code does not show all the settings that it reads."""
    from needsim.tracing import answers_of

    drives = (drive for drive in model.drive_types if runs_in_python(drive.equation))
    return [answers_of(model, drive, known) for drive in drives]


def _equations_at(experiment: Experiment, points: Points) -> list[str]:
    """Their traces and answers in each model that the points need, where they may read more."""
    given = (each.values for each in points.columns.values() if each.values.dtype == object)
    equations = chain((drive.equation for drive in experiment.model.drive_types), *given)
    if not any(is_compiled(each) or runs_in_python(each) for each in equations):
        return []

    def model_at(index: int) -> Model:
        with blaming(points[index]):
            return experiment.model._at_point(points[index])

    order, starts = alike(points.count, structures(points, free_paths(model_at(0), points)))
    models = map(model_at, order[starts[:-1]])
    known = _known(experiment, points.columns)
    return [Fingerprints().of((each.__dict__["_traced"], _answers(each, known))) for each in models]


def _row_type(metrics: int) -> np.dtype[np.void]:
    return np.dtype([("row", "<i8"), ("metrics", "<f8", (metrics,))])


def _parse(line: bytes) -> tuple[bytes, bytes]:
    """A batch's key and data, which are empty if the line is torn or is no batch."""
    checksum, _, body = line.removesuffix(b"\n").partition(b" ")
    key, _, data = body.partition(b" ")
    return (key, data) if checksum == b"%08x" % zlib.crc32(body) else (b"", b"")
