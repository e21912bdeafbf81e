"""What the commands print and write. A file's path is checked first, so that no run is wasted."""

from __future__ import annotations

import csv
import io
import json
import math
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from needsim import examples
from needsim.base.spelling import at, shown
from needsim.cli.inputs import is_example
from needsim.model import Model
from needsim.model.files import atomic_write, is_json, read_text

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_PICTURE_FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "eps", "tif", "tiff", "webp")
_STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")


def print_json(content: object) -> None:
    """Prints strict JSON, with null for a number that is not finite."""

    def strict(thing: Any) -> Any:
        if isinstance(thing, dict):
            return {key: strict(entry) for key, entry in thing.items()}
        if isinstance(thing, list):
            return [strict(entry) for entry in thing]
        return None if isinstance(thing, float) and not math.isfinite(thing) else thing

    print(json.dumps(strict(content), indent=2))


def print_csv(rows: Iterable[Sequence[object]], file: TextIO | None = None) -> None:
    """Prints numbers exactly, NaN as nothing, and text so that no spreadsheet runs it."""

    def cell(value: object) -> object:
        if isinstance(value, str) and value.startswith(_STARTS_A_FORMULA):
            return f"'{value}"
        return "" if isinstance(value, float) and math.isnan(value) else value

    csv.writer(file or sys.stdout, lineterminator="\n").writerows(map(cell, row) for row in rows)


def check_table_paths(wanted: Mapping[str, str], read: Iterable[str]) -> None:
    """Refuses a CSV file, by its option, that could not be written or would replace another."""
    taken = {os.path.realpath(name): "is also read" for name in read}
    for option, name in wanted.items():
        _check_path(option, Path(name), ("csv",), ".csv")
        if cause := taken.get(path := os.path.realpath(name)):
            raise ValueError(f"{option}: {name} {cause}; name another file")
        taken[path] = f"is also that of {option}"


def write_table(table: pd.DataFrame, name: str) -> None:
    """Writes its columns to the CSV file of that name."""
    text = io.StringIO()
    print_csv(chain([[*table.columns]], table.itertuples(index=False, name=None)), text)
    atomic_write(name, text.getvalue().encode())


def check_picture_path(name: str | None) -> None:
    """Refuses a `--plot` that could not be written."""
    if name is not None:
        _check_path("--plot", Path(name), _PICTURE_FORMATS, ".png, .svg or .pdf")


def draw(plot: Callable[[], Figure], name: str) -> None:
    """Writes the figure that `plot` makes to the file of that name."""
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot

    figure = plot()
    picture = io.BytesIO()
    figure.savefig(picture, format=Path(name).suffix[1:].lower(), dpi=150)
    pyplot.close(figure)
    atomic_write(name, picture.getvalue())


class ModelCopy:
    """What `--write` makes: the file of the model named `source`, with other values in it."""

    def __init__(self, source: str, target: str) -> None:
        self._source, self._target = source, Path(target)
        self._is_in_place = (
            os.path.isfile(source) and self._target.exists() and self._target.samefile(source)
        )
        if not self._is_in_place:
            _check_path("--write", self._target, ("toml", "json"), ".toml or .json")
        if is_example(source):
            self._file = examples.example_text(source).encode()
        elif os.path.isfile(source):
            self._file = Path(source).read_bytes()
        else:
            raise ValueError(f"--write: {source} cannot be read twice; save it to a file first")
        has_json = not is_example(source) and is_json(source, read_text(source))
        self._keeps_text = not has_json and self._target.suffix.lower() != ".json"

    def write(self, model: Model) -> None:
        """Writes a file that loads as `model`, or leaves the old one as it is."""
        from needsim.model.toml_editor import edited

        if self._is_in_place and self._target.read_bytes() != self._file:
            raise ValueError(
                f"--write: {self._source} was changed during the search, so it is left as it is; "
                "copy the values into it, or tune again"
            )
        if not self._keeps_text:
            model.save(self._target)
            return
        with at(f"--write: {self._source}"):
            atomic_write(self._target, edited(self._file, model))


def _check_path(option: str, path: Path, formats: Sequence[str], advised: str) -> None:
    if path.suffix[1:].lower() not in formats:
        raise ValueError(f"{option}: {shown(str(path))} must end in {advised}")
    if not path.parent.is_dir():
        raise ValueError(f"{option}: there is no folder {shown(str(path.parent))}; make it first")
    if path.is_dir():
        raise ValueError(f"{option}: {shown(str(path))} is a folder; name a file")
