"""What the text of each option stands for. A mistake raises argparse's error, naming the form."""

import math
import os
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from needsim.base.spelling import at, number_in, shown
from needsim.experiments.space import LogBounds
from needsim.experiments.targets import Target
from needsim.model.readers import read_toml

_Entry = TypeVar("_Entry")

_MOST_SPACED_VALUES = 1_000_000
_QUOTED_OR_MARK = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|[][(){},]""")


def value_of(path: str, text: str) -> object:
    """What a VALUE of `--set` or `--vary` stands for. Raises ModelError for a bad table."""
    if text.startswith(("{", "[", '"')):
        with at(path):
            return read_toml(f"value = {text}", ())["value"]
    number = number_in(text)
    if number is not None:
        return number
    return None if text == "None" else text


def once_each(entries: list[tuple[str, _Entry]], option: str) -> dict[str, _Entry]:
    """The entries of a repeated option, by name. Raises ValueError for a name given twice."""
    table: dict[str, _Entry] = {}
    for name, entry in entries:
        if name in table:
            raise ValueError(f"{option}: {name} is given twice; keep only one")
        table[name] = entry
    return table


def map_file(text: str) -> tuple[str | None, str]:
    """The measure, if any, and the path of [MEASURE=]FILE."""
    name, equals, path = text.partition("=")
    if not equals or not name.strip().isidentifier() or os.path.lexists(text):
        return None, text
    return name.strip(), os.path.expanduser(path)  # Some shells leave a ~ after = as it is.


def days(text: str) -> float:
    """A number above 0."""
    if not (number := _finite(text)) > 0:
        raise _expected("a number above 0, such as 7 or 0.5", text)
    return number


def days_or_none(text: str) -> float:
    """A number, 0 or more."""
    if not (number := _finite(text)) >= 0:
        raise _expected("a number, 0 or more, such as 2 or 0.5", text)
    return number


def whole(least: int) -> Callable[[str], int]:
    """The reader of a whole number that is `least` or more."""

    def read(text: str) -> int:
        try:
            if (number := int(text)) >= least:
                return number
        except ValueError:
            pass
        raise _expected(f"a whole number, {least} or more", text)

    return read


def agents(text: str) -> int | dict[str, int]:
    """N, or TYPE=N,TYPE=N."""
    if text.lower().endswith(".csv"):
        raise ArgumentTypeError(f"expected a count; for a file of people, give --population {text}")
    if "=" not in text:
        return whole(1)(text)
    counts: dict[str, int] = {}
    for entry in text.split(","):
        name, equals, count = (part.strip() for part in entry.partition("="))
        if not (name and equals) or name in counts:
            raise _expected("each type once, with its count, as in adult=2,child=2", text)
        counts[name] = whole(0)(count)
    if not any(counts.values()):
        raise _expected("at least one agent", text)
    return counts


def change(text: str) -> tuple[str, str]:
    """PATH=VALUE."""
    return _named(text, "PATH=VALUE, as in hunger.decay=0.1")


def measure(text: str) -> tuple[str, str]:
    """NAME=EXPRESSION."""
    form = 'NAME=EXPRESSION, as in "starving=hunger < 0.1"'
    name, expression = _named(text, form)
    if expression.startswith("=") or name.endswith(("<", ">", "!")):  # Only a comparison.
        raise _expected(form, text)
    return name, expression


def metrics(text: str) -> list[str]:
    """NAME, or NAME,NAME."""
    return [name.strip() for name in text.split(",")]


def varied(text: str) -> tuple[str, list[str]]:
    """PATH=A,B,C, in which a value may be LOW:HIGH:COUNT. Gives the text of each value."""
    form = "PATH=A,B,C, as in hunger.decay=0.05,0.1"
    path, listed = _named(text, form)
    values = _split(listed)
    if "" in values:
        raise _expected(form, text)
    if len(set(values)) < len(values):
        raise _expected("each value once, and a decimal point in numbers, as in 0.05,0.1", text)
    return path, [each for value in values for each in _spaced(value)]


def bound(text: str) -> tuple[str, tuple[float, float] | LogBounds]:
    """PATH=LOW:HIGH, or PATH=LOW:HIGH:log."""
    form = "PATH=LOW:HIGH with LOW below HIGH, as in hunger.decay=0.02:0.2"
    path, span = _named(text, form)
    ends, is_log = _fields(span)
    if len(ends) != 2 or not (low := _finite(ends[0])) < (high := _finite(ends[1])):
        raise _expected(form, text)
    if is_log and low <= 0:
        raise _expected("LOW above 0 on a log scale", text)
    return path, LogBounds(float(low), float(high)) if is_log else (low, high)


def target(text: str) -> tuple[str, Target]:
    """METRIC=VALUE or METRIC=LOW:HIGH, of which one end may be left open."""
    form = "METRIC=VALUE or METRIC=LOW:HIGH, as in sleep.hours_per_day=7:9 or mood.min=0.3:"
    name, wanted = _named(text, form)
    if name.endswith(("<", ">")):
        raise _expected(form, text)
    if not math.isnan(value := math.inf if wanted == "inf" else _finite(wanted)):
        return name, value
    first, colon, second = (part.strip() for part in wanted.partition(":"))
    low = -math.inf if first in ("", "-inf") else _finite(first)
    high = math.inf if second in ("", "inf") else _finite(second)
    if not (colon and (first or second) and low <= high):
        raise _expected(form, text)
    return name, (low, high)


def _expected(form: str, text: str) -> ArgumentTypeError:
    return ArgumentTypeError(f"expected {form}, got {shown(text)}")


def _finite(text: str) -> float:
    """The finite number that `text` spells, or else NaN."""
    number = number_in(text)
    return math.nan if number is None or isinstance(number, bool) or math.isinf(number) else number


def _named(text: str, form: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not (name and value):
        raise _expected(form, text)
    return name, value


def _split(text: str) -> list[str]:
    """Cuts at each comma that is outside brackets and quotes."""
    pieces, start, depth = [], 0, 0
    for found in _QUOTED_OR_MARK.finditer(text):
        depth += (found[0] in "([{") - (found[0] in ")]}")
        if found[0] == "," and depth == 0:
            pieces.append(text[start : found.start()])
            start = found.end()
    return [piece.strip() for piece in (*pieces, text[start:])]


def _fields(text: str) -> tuple[list[str], bool]:
    """What stands between colons, apart from a last `log`, and whether that is there."""
    fields = [field.strip() for field in text.split(":")]
    is_log = fields[-1].lower() == "log"
    return fields[: -1 if is_log else None], is_log


def _spaced(text: str) -> list[str]:
    """The values of LOW:HIGH:COUNT or LOW:HIGH:COUNT:log. Any other text is one value."""
    fields, is_log = _fields(text)
    if ":" not in text or math.isnan(_finite(fields[0])):
        return [text]
    low, high, count = map(_finite, fields) if len(fields) == 3 else [math.nan] * 3
    if math.isnan(high) or not isinstance(count, int) or not 2 <= count <= _MOST_SPACED_VALUES:
        raise _expected("LOW:HIGH:COUNT, with a COUNT of 2 to a million, as in 0.02:0.2:10", text)
    if is_log and min(low, high) <= 0:
        raise _expected("LOW and HIGH above 0 on a log scale", text)
    numbers = (np.geomspace if is_log else np.linspace)(low, high, count)
    if not is_log:  # So that a range across 0 holds 0 itself.
        numbers[np.abs(numbers) < 1e-12 * abs(high - low)] = 0
    return [f"{number:.12g}" for number in numbers]
