"""Changes the values in a model's TOML file, and keeps its comments, layout and line ends.

tomlkit makes each change in the standard form of the text, which may differ from what was typed
(`TRUE`, a name in another script without quotes). Only the lines that it changed are carried back.
"""

import dataclasses
import difflib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from needsim.equation import ExpressionEquation
from needsim.errors import ModelError
from needsim.model.declarations import Declaration
from needsim.model.files import check_size
from needsim.model.model import Model
from needsim.model.readers import read_toml, standard_toml
from needsim.model.records import Record, fields_of, plain
from needsim.model.spelling import fold, normalize, plain_characters
from needsim.model.toml_writer import spelled

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class _Step(NamedTuple):
    """A key on the way to a value, with the old and the new thing there, or None."""

    key: str
    is_field: bool
    old: object
    new: object


def edited(file: bytes, model: Model) -> bytes:
    """The content of a model's TOML `file`, changed no more than it takes to load as `model`.

    Raises ModelError if the file is not valid, or if it cannot be made to load as `model`.
    """
    encoding = json.detect_encoding(file)
    lines = _LINE.findall(file.decode(encoding))
    try:
        for route in _differences(_loaded(lines), model, ()):
            before = _standard(lines)
            document = tomlkit.parse(before)
            _change(document, route)
            lines = _carried_back(lines, _LINE.findall(before), _LINE.findall(document.as_string()))
        is_right = _is_same(_loaded(lines), model)
    except TOMLKitError:
        is_right = False
    if not is_right:
        raise ModelError("its layout cannot take these changes; write a .json file instead")
    content = "".join(lines).encode(encoding)
    check_size(len(content))
    return content


def _standard(lines: list[str]) -> str:
    text = "".join(line.rstrip("\r\n") + "\n" for line in lines)
    return standard_toml(text, fields_of(Model))


def _loaded(lines: list[str]) -> Model:
    return Model.from_dict(read_toml(_standard(lines), fields_of(Model)))


def _is_same(loaded: Model, model: Model) -> bool:
    """The order of an agent type's overrides means nothing, and a file cannot always keep it."""
    reordered = dataclasses.replace(loaded, agent_types=model.agent_types)
    return reordered == model and loaded.to_dict() == model.to_dict()


def _parts(thing: Any) -> Mapping[str, object] | None:
    """What a table in the file would hold for `thing`, defaults included. None for a value."""
    if isinstance(thing, Record):
        return {name: getattr(thing, name) for name in fields_of(type(thing))}
    if isinstance(thing, ExpressionEquation):
        return dataclasses.asdict(thing)
    if isinstance(thing, tuple) and thing and isinstance(thing[0], Declaration):
        return {declaration.name: declaration for declaration in thing}
    return thing if isinstance(thing, Mapping) else None


def _differences(old: object, new: object, route: Sequence[_Step]) -> Iterator[Sequence[_Step]]:
    """The route to each smallest part in which two things differ."""
    olds, news = _parts(old), _parts(new)
    if olds is None or news is None or type(old) is not type(new):
        if old != new:
            yield route
        return
    for key in {**olds, **news}:
        step = _Step(key, not isinstance(old, Mapping | tuple), olds.get(key), news.get(key))
        yield from _differences(step.old, step.new, [*route, step])


def _change(table: Any, route: Sequence[_Step]) -> None:
    """Follows `route` as far as the file goes, and puts the new thing there."""
    step, *rest = route
    found = None if step.old is None else _find(table, step.key, step.is_field)
    if found is None:
        if step.new is not None:
            _add(table, step.key, _plain(step.new))
        return
    holder, key = found
    if rest:
        _change(holder[key], rest)
    elif step.new is None:
        del holder[key]
    else:
        holder[key] = tomlkit.value(spelled(_plain(step.new)))


def _find(table: Any, wanted: str, is_field: bool) -> tuple[Any, str | int] | None:
    """Where the file holds `wanted`, however it is spelt: a table or a list, and a place in it."""
    if isinstance(table, list):  # Of declarations, each with a `name`.
        names = [next(each[key] for key in each if fold(key) == "name") for each in table]
        return table, [_name(name) for name in names].index(wanted)
    if is_field:
        return next(((table, key) for key in table if fold(key) == fold(wanted)), None)
    # An override's path may be spread over nested tables, and its fields be in any letter case.
    places = dict(_places(table, ""))
    alike = (place for path, place in places.items() if path.lower() == wanted.lower())
    return places.get(wanted) or next(alike, None)


def _places(table: Any, prefix: str) -> Iterator[tuple[str, tuple[Any, str]]]:
    """The dotted path of everything in `table`, at any depth, with its own table and its key."""
    for key, entry in table.items():
        yield prefix + _name(key), (table, key)
        if isinstance(entry, Mapping):
            yield from _places(entry, f"{prefix}{_name(key)}.")


def _name(key: str) -> str:
    return ".".join(normalize(plain_characters(part).strip()) for part in key.split("."))


def _plain(thing: object) -> Any:
    return plain(_parts(thing) if isinstance(thing, ExpressionEquation) else thing)


def _add(table: Any, key: str, value: Any) -> None:
    if isinstance(table, tomlkit.TOMLDocument) and isinstance(value, dict):
        table[key] = value  # A section.
        return
    is_padded = isinstance(table, InlineTable) and table.as_string().endswith(" }")
    table[key] = tomlkit.value(spelled(value))
    if is_padded:
        table.append(None, tomlkit.ws(" "))


def _carried_back(typed: list[str], before: list[str], after: list[str]) -> list[str]:
    """The `typed` lines, changed as their standard form was from `before` to `after`."""
    lines = list(typed)
    usual_end = _end(typed[0]) or "\n"
    changes = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    for kind, start, stop, first, last in reversed(changes):
        if kind == "equal":
            continue
        new = [line.rstrip("\n") for line in after[first:last]]
        # tomlkit puts a new key last, beneath the comments that lead the next section.
        if kind == "insert" and not any(line.startswith("[") for line in new):
            start = stop = _past_last_entry(before, start)
        end = _end(lines[start]) if start < stop else ""
        lines[start:stop] = [line + (end or usual_end) for line in new]
    lines = [line if _end(line) else line + usual_end for line in lines]
    return lines if _end(typed[-1]) else [*lines[:-1], lines[-1].rstrip("\r\n")]


def _past_last_entry(lines: list[str], place: int) -> int:
    """The place after the last line above `place` that is neither blank nor a comment, if any."""
    entries = (at for at in reversed(range(place)) if lines[at].strip()[:1] not in ("", "#"))
    return next(entries, place - 1) + 1


def _end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]
