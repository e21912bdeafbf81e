"""A map from CSV files: square matrices, tables of pairs of zones, and the zones' centres."""

import re
from collections.abc import Iterable

import pandas as pd

from needsim.base.spelling import at, fold, number_in, shown, suggestion
from needsim.base.wording import listed
from needsim.cli import tables
from needsim.cli.ids import plain_id, spelt_as, with_empty_cells
from needsim.cli.numbers import with_decimal_points
from needsim.errors import ModelError
from needsim.model import Model
from needsim.town import Map, matrices

#: Other names for the two ends of a trip, which may have "id", "zone" or "taz" after them.
_ENDS = ["origin destination", "from to", "orig dest", "o d", "source target", "input target"]
_ALSO = {
    name + ending: usual
    for pair in _ENDS
    for name, usual in zip(pair.split(), ("origin", "destination"), strict=True)
    for ending in ("", "id", "zone", "taz")
}
_ALSO |= {"easting": "x", "northing": "y", "id": "zone", "taz": "zone", "zoneid": "zone"}
_ALSO |= {"lat": "latitude", **dict.fromkeys(["lon", "lng", "long"], "longitude")}
_PAIRS, _POINTS, _DEGREES = {"origin", "destination"}, {"x", "y"}, {"longitude", "latitude"}
_SEPARATORS = tables.SEPARATORS + " "
#: A line's first cell: in quotes, before a separator, or before a space.
_FIRST_CELLS = [
    re.compile(each) for each in (r'\s*"([^"]*)"', f"([^{tables.SEPARATORS}]*)", r"\s*(\S*)")
]


def read_map(files: Iterable[tuple[str | None, str]], model: Model, decimal: str | None) -> Map:
    """The map in those files, each after its measure or None. Raises ModelError."""
    if not model.map:
        raise ModelError(
            "--map: the model has no measure of a trip; declare one with the value that it has "
            "without a map, as in [map] km = 1"
        )
    sources: dict[str, tuple[str, Map]] = {}
    for measure, path in files:
        if measure is not None and measure not in model.map:
            hint = suggestion(measure, model.map)
            raise ModelError(f"--map: the model's map has no measure {shown(measure)}{hint}")
        with at(path):
            part = _MapFile(path, measure, model, decimal).read()
        for name in part.measures:
            if name in sources:
                raise ModelError(f"--map: {sources[name][0]} and {path} both give {name}; keep one")
            sources[name] = path, part
    if lacking := [name for name in model.map if name not in sources]:
        raise ModelError(f"--map: no file gives {listed(lacking)}; add --map {lacking[0]}=FILE")
    (first_path, first), *others = sources.values()
    if all(part is first for _, part in others):
        return first
    frames = {}
    for name, (path, part) in sources.items():
        zones = pd.Index(spelt_as(part.zones.to_series(), first.zones))
        if len(odd := zones.symmetric_difference(first.zones)):
            raise ModelError(
                f"--map: only one of {first_path} and {path} has the zone {shown(odd[0])}; give "
                "both the same zones"
            )
        frames[name] = part[name].set_axis(zones).set_axis(zones, axis=1)
    return Map(zones=first.zones, points=None, **frames)


class _MapFile:
    """One file, whose header says which of the three forms it has."""

    def __init__(self, path: str, measure: str | None, model: Model, decimal: str | None) -> None:
        self._path, self._measure, self._decimal = path, measure, decimal
        self._declared = list(model.map)
        self._lines = tables.read_lines(path)
        matches = (form.match(line) for line in self._lines for form in _FIRST_CELLS)
        self._firsts = {plain_id(found[1].strip()) for found in matches if found}
        self._start = tables.find_start(self._lines, _SEPARATORS, self._score)

    def read(self) -> Map:
        form = self._form(self._start.cells)
        if form == _PAIRS:
            return self._pairs()
        if form == _POINTS:
            return self._points()
        if form == _DEGREES:
            raise ModelError(
                f"line {self._start.line}: degrees are no lengths; project the centres to columns "
                f"x and y in {self._declared[0]}, or give a matrix of the trips"
            )
        return self._matrix()

    def _form(self, row: list[str]) -> set[str] | None:
        """The names by which a header shows its form. A matrix may have the zones O and D."""
        names = {
            _usual(cell) for cell in row if cell[:1] > "9" and plain_id(cell) not in self._firsts
        }
        names.update(map(_usual, row[:1]))
        return next((form for form in (_PAIRS, _POINTS, _DEGREES) if form <= names), None)

    def _score(self, row: list[str]) -> int:
        """A matrix's header has the most cells with which other lines begin."""
        if self._form(row):
            return len(self._firsts) + 1
        return len(self._firsts.intersection(map(plain_id, filter(None, row[1:]))))

    def _pairs(self) -> Map:
        table = tables.read_table(self._lines, self._start, self._start.cells, "pair of zones")
        origin, destination = (_column(table, name) for name in ("origin", "destination"))
        others = [name for name in table.columns if name not in (origin, destination)]
        wanted = [self._measure] if self._measure else self._declared
        columns = {name: each for each in others for name in wanted if fold(each) == fold(name)}
        if self._measure and len(others) == 1:
            columns = {self._measure: others[0]}
        if not columns:
            fix = f"name one {listed(map(repr, wanted), 'or')}"
            if len(others) == 1:
                fix = (
                    f"if {shown(others[0])} is in {wanted[0]}, give --map {wanted[0]}={self._path}"
                )
            raise ModelError(f"line {self._start.line}: no column is a measure of the model; {fix}")
        numbers = {
            name: with_decimal_points(table[column], self._decimal)
            for name, column in columns.items()
        }
        table[destination] = spelt_as(table[destination], table[origin].unique())
        return Map.from_pairs(table[[origin, destination]].assign(**numbers), origin, destination)

    def _points(self) -> Map:
        first, *rest = self._start.cells
        has_zone = "zone" in map(_usual, rest)
        names = [first or ("" if has_zone else "zone"), *rest]
        table = tables.read_table(self._lines, self._start, names, "zone")
        x, y = _column(table, "x"), _column(table, "y")
        zone = _column(table, "zone") if has_zone else table.columns[0]
        if zone in (x, y):
            raise ModelError(f"line {self._start.line}: add a column 'zone' with the zones' ids")
        _check_zones(table[zone])
        for axis in (x, y):
            table[axis] = with_decimal_points(table[axis], self._decimal)
        points = matrices.points_of(table, x, y, "centres")
        frame = pd.DataFrame(points, pd.Index(table[zone]), ["x", "y"])
        return Map.from_points(frame, name=self._only_measure())

    def _matrix(self) -> Map:
        start, measure = self._start, self._only_measure()
        matrices.require_room(len(start.cells) - 1, 1)
        rows = tables.without_notes(tables.read_rows(self._lines, start).iloc[1:], self._lines)
        header = start.cells
        if len(rows) and header[0] and {*map(plain_id, header)} == {*map(plain_id, rows[0])}:
            header = ["", *header]  # R leaves out the corner.
        zones = {*map(plain_id, header[1:])} & {*map(plain_id, rows[0])} - {""}
        if number_in(header[0] if header else "") is not None or 2 * len(zones) < max(len(rows), 1):
            raise ModelError(
                f"no line names the columns as origin,destination,{measure} or as zone,x,y; rename "
                "them so, or give a matrix with the zones' ids in its first line and first column"
            )
        table = tables.with_names(rows, ["", *header[1:]], start)
        ids = rows[0].rename(header[0] or "zone")
        _check_zones(ids)
        # One mark holds for the whole matrix.
        flat = pd.Series(
            table.to_numpy().ravel(), rows.index.repeat(table.shape[1]), object, measure
        )
        numbers = with_decimal_points(with_empty_cells(flat), self._decimal).to_numpy()
        columns = pd.Index(spelt_as(table.columns.to_series(), ids))
        frame = pd.DataFrame(numbers.reshape(table.shape), pd.Index(ids), columns, dtype=object)
        return Map(zones=None, points=None, **{measure: frame})

    def _only_measure(self) -> str:
        if self._measure is None and len(self._declared) > 1:
            raise ModelError(
                f"the model's map has {listed(self._declared)}; say which this is, as in --map "
                f"{self._declared[0]}={self._path}"
            )
        return self._measure or self._declared[0]


def _check_zones(zones: "pd.Series[str]") -> None:
    tables.check_ids(zones, "zone", "give each zone one line")
    if len(zones) > 1 and tables.SUMS.fullmatch(fold(zones.iloc[-1])):
        raise ModelError(
            f"line {zones.index[-1]}: seems to sum up the others; remove it or, if it is a zone, "
            "move it up"
        )


def _usual(name: str) -> str:
    word = fold(name).lstrip("#")
    return _ALSO.get(word, word)


def _column(table: pd.DataFrame, usual: str) -> str:
    """The one that has that name, or else the only one that has another name for it."""
    alike = [name for name in table.columns if _usual(name) == usual]
    alike = [name for name in alike if fold(name) == usual] or alike
    if len(alike) > 1:
        raise ModelError(f"the columns {listed(map(shown, alike))} may each be {usual}; keep one")
    return alike[0]
