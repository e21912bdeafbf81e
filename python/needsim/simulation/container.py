"""The bytes of a saved simulation: a checked first line, a line of JSON, then raw arrays.

The first line keeps its form in every format, so any release can tell a newer file from a damaged
one. Nothing is compressed, so no array is larger than the file.
"""

import hashlib
import json
import math
import os
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from needsim import _core
from needsim.base.spelling import shown
from needsim.errors import ModelError
from needsim.model.files import SAVE_MAGIC, atomic_write

#: The version of the format that this release writes, and the newest that it reads.
FORMAT = 3

_FIRST_LINE = re.compile(SAVE_MAGIC + rb"format=(\d+) bytes=(\d+) sha256=([0-9a-f]{64})\n")
_LONGEST_LINE = 160
_PIECE_NUMBERS = 65_536
#: The file's bytes, the core's copy of the state, and the new simulation's own.
_COPIES_TO_LOAD = 3

_Array: TypeAlias = NDArray[Any] | _core.StateColumn


class Arrays:
    """The part of a file that holds its arrays."""

    def __init__(self, block: memoryview) -> None:
        self._block = block
        # Arrays that overlapped could make a small file into any amount of memory.
        self._unclaimed = len(block)

    def take(self, described: object, place: str, axes: int, *dtypes: str) -> NDArray[Any]:
        """The read-only array that a table of `dtype`, `shape` and `offset` stands for."""
        match described:
            case {"dtype": dtype, "shape": [*shape], "offset": offset, **rest} if (
                dtype in dtypes
                and (len(shape), rest) == (axes, {})
                and all(type(n) is int and 0 <= n <= len(self._block) for n in (*shape, offset))
            ):
                size = math.prod(shape) * np.dtype(dtype).itemsize
                if size <= min(self._unclaimed, len(self._block) - offset):
                    self._unclaimed -= size
                    return np.frombuffer(self._block[offset : offset + size], dtype).reshape(shape)
        raise ModelError(
            f"{place}: expected a {axes}-dimensional array of {' or '.join(dtypes)} within the "
            f"file, got {shown(described)}"
        )


def write(path: str | os.PathLike[str], fields: dict[str, Any]) -> None:
    """Stores JSON-safe `fields`, which may hold arrays anywhere, without risk to an older file."""
    arrays: list[_Array] = []
    size = 0

    def describe(array: _Array) -> dict[str, Any]:
        nonlocal size
        arrays.append(array)
        offset, size = size, size + math.prod(array.shape) * array.dtype.itemsize
        return {"dtype": array.dtype.newbyteorder("<").str, "shape": array.shape, "offset": offset}

    text = json.dumps(fields, default=describe, allow_nan=False).encode() + b"\n"

    def body() -> Iterator[bytes]:
        return chain([text], *map(_pieces, arrays))

    # Two passes, so that no copy of the state is ever whole in memory.
    atomic_write(path, chain([_first_line(FORMAT, len(text) + size, body())], body()))


def seal(body: bytes, version: int = FORMAT) -> bytes:
    """A whole file: `body` behind the first line that vouches for it."""
    return _first_line(version, len(body), [body]) + body


def read(path: str | os.PathLike[str]) -> tuple[int, Any, Arrays]:
    """A file's format, its JSON and its arrays. Raises ModelError unless it is whole."""
    with open(path, "rb") as file:
        version, size, checksum = _parse(file.readline(_LONGEST_LINE))
        _core.require_memory(
            _COPIES_TO_LOAD * os.fstat(file.fileno()).st_size,
            "loading it",
            "load it on a machine with more",
        )
        body = file.read()
    intact = _checksum(version, [body]) == checksum
    if len(body) < size and not intact:
        raise ModelError(f"the file is truncated: {len(body):,} of its {size:,} bytes are there")
    if len(body) != size or not intact:
        raise ModelError("the file was altered or damaged: its size or checksum does not match")
    if int(version) > FORMAT:
        raise ModelError(
            f"this save has format {int(version)}, which is newer than the {FORMAT} that this "
            "release reads; upgrade needsim"
        )
    end = body.find(b"\n")
    if end < 0 or int(version) < 1:
        raise ModelError("the file does not have the layout of any format")
    try:
        return int(version), json.loads(body[:end].decode()), Arrays(memoryview(body)[end + 1 :])
    except (ValueError, RecursionError):
        raise ModelError("the file's second line is not valid JSON") from None


def _pieces(array: _Array) -> Iterator[bytes]:
    """Its bytes, little-endian and row-major, a little at a time."""
    if isinstance(array, _core.StateColumn):
        for first in range(0, math.prod(array.shape[:2]), array.rows_in_a_piece):
            yield from _pieces(array.rows(first, array.rows_in_a_piece))
        return
    flags: Any = ["external_loop", "buffered", "zerosize_ok"]
    portable = [array.dtype.newbyteorder("<")]
    for piece in np.nditer(array, flags, op_dtypes=portable, order="C", buffersize=_PIECE_NUMBERS):
        yield np.asarray(piece).tobytes()


def _first_line(version: int, size: int, body: Iterable[bytes]) -> bytes:
    checksum = _checksum(b"%d" % version, body)
    return SAVE_MAGIC + b"format=%d bytes=%d sha256=%s\n" % (version, size, checksum)


def _checksum(version: bytes, body: Iterable[bytes]) -> bytes:
    """It leaves the stated size out, so that a changed size is not taken for a cut."""
    digest = hashlib.sha256(version + b"\n")
    for piece in body:
        digest.update(piece)
    return digest.hexdigest().encode()


def _parse(line: bytes) -> tuple[bytes, int, bytes]:
    if match := _FIRST_LINE.fullmatch(line):
        return match[1], int(match[2]), match[3]
    if not SAVE_MAGIC.startswith(line[: len(SAVE_MAGIC)]):
        raise ModelError(
            "this is not a saved simulation, or its first bytes were altered; a model file is "
            "opened with Model.load"
        )
    if len(line) < _LONGEST_LINE and not line.endswith(b"\n"):
        raise ModelError(f"the file is truncated: it ends after {len(line)} bytes")
    raise ModelError("the file was altered or damaged: its first line cannot be read")
