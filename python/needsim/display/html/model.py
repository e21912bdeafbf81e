"""The displays of a model and of a curve."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from needsim.base.wording import clock_time, counted, shortened
from needsim.display import samples
from needsim.display.html import markup
from needsim.display.html.markup import Html, tag
from needsim.display.overview import describe_model
from needsim.display.palette import colour
from needsim.errors import ModelError

if TYPE_CHECKING:
    from needsim.model import Model, Place
    from needsim.model.curves import Curve
    from needsim.model.records import Record

_LONGEST_VALUE = 300


def model_html(model: Model) -> str:
    """Every declaration, with the fields that are not at their defaults, and the warnings."""
    levels = {
        "need (0 to 1)": model.needs,
        "drive type (0 to 100)": model.drive_types,
        "attribute": model.attributes,
        "stock": model.stocks,
    }
    sections: dict[str, list[tuple[str, Html]]] = {
        kind: [(each.name, _fields(each)) for each in declared] for kind, declared in levels.items()
    }
    sections["map"] = [(name, _value(each)) for name, each in model.map.items()]
    sections["place"] = [(each.name, _place(each)) for each in model.places]
    sections["action"] = [
        (markup.swatch(colour(index), action.name), _fields(action))
        for index, action in enumerate(model.actions)
    ]
    sections["event"] = [(each.name, _fields(each)) for each in model.events]
    sections["mood"] = [("", _value(model.mood))] if "mood" in model._given() else []
    sections["life"] = [("", _fields(model.life))] if model.life._given() else []
    sections["agent type"] = [(each.name, _pairs(each.overrides)) for each in model.agent_types]
    sections["parameter"] = [(name, _value(each)) for name, each in model.parameters.items()]
    sections["curve"] = [(name, _value(each)) for name, each in model.curves.items()]
    decider = {name: getattr(model.decider, name) for name in ("threshold", "plan_depth")}
    decider |= model.decider._given()
    sections["decider"] = [("", _pairs(decider))] if model.actions else []
    rows = [
        ("" if index else markup.unbroken(markup.muted(kind)), tag("b", name), fields)
        for kind, entries in sections.items()
        for index, (name, fields) in enumerate(entries)
    ]
    headline = f"{describe_model(model)}, from {clock_time(model.start_hour)}"
    body = markup.table(["kind", "name", "fields, where not the default"], rows)
    return markup.card("Model", headline, body, *_warnings(model))


def curve_html(curve: Curve) -> str:
    """A curve's name and a small chart of it."""
    name = shortened(repr(curve), _LONGEST_VALUE)
    try:
        chart = markup.line_chart(*samples.sample(curve), label=name)
    except ModelError:
        chart = markup.note("Its shape depends on a model: see model.plot_curves().")
    return markup.card("Curve", name, chart)


def _warnings(model: Model) -> Iterator[Html]:
    if warnings := model.warnings:
        mark = f"border-left:3px solid {markup.ALARM};padding-left:8px;margin-top:4px"
        lines = (tag("div", warning, style=mark) for warning in warnings)
        title = tag("summary", counted(len(warnings), "warning"), style="cursor:pointer")
        state = {"open": ""} if model.actions else {}  # Without actions, they are no surprise.
        yield tag("details", title, *lines, style="margin-top:8px", **state)


def _place(place: Place) -> Html:
    """With its seats, even if a household's has the usual one."""
    seats = {} if place.scope == "world" else {"seats": place.seats}
    return _flattened(place._given() | seats)


def _fields(declaration: Record) -> Html:
    return _flattened(declaration._given())


def _flattened(fields: Mapping[str, object]) -> Html:
    flat: dict[str, object] = {}
    for name, given in fields.items():
        if isinstance(given, Mapping):
            flat |= {f"{name}.{level}": amount for level, amount in given.items()}
        else:
            flat[name] = given
    return _pairs(flat)


def _pairs(fields: Mapping[str, object]) -> Html:
    pairs = (tag("span", markup.muted(name), " ", _value(each)) for name, each in fields.items())
    return tag("div", *pairs, style="display:flex;flex-wrap:wrap;gap:0 16px")


def _value(given: object) -> Html:
    if isinstance(given, float):
        return markup.code(f"{given:.6g}")
    if type(given).__repr__ is object.__repr__:  # An equation, whose address would say nothing.
        return markup.code(type(given).__name__)
    return markup.code(shortened(_without_comments(str(given)), _LONGEST_VALUE))


def _without_comments(expression: str) -> str:
    """On one line, a comment would seem to swallow the lines after it."""
    return " ".join(line.partition("#")[0] for line in expression.splitlines())
