"""The parts of a display. Every plain string is escaped, so users' text is never markup.

Styles are inline, since a notebook shares one page and strips style sheets from some outputs.
"""

import html
import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from needsim.base.wording import number
from needsim.display.palette import colour

_RULE = "1px solid rgba(128,128,128,0.3)"
_TRACK = "rgba(128,128,128,0.25)"
_CELL = "padding:3px 12px 3px 0;border:none;background:none;vertical-align:middle"

#: Fine and not fine. A word or a figure always says the same.
CALM, ALARM = "#2f8fd0", colour(5)


class Html(str):
    """Text that is markup already."""


def tag(name: str, /, *children: str, **attributes: object) -> Html:
    """An element. In an attribute's name, "_" stands for "-", and a last one is dropped."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{html.escape(str(value))}"'
        for key, value in attributes.items()
    )
    inside = "".join(each if isinstance(each, Html) else html.escape(each) for each in children)
    return Html(f"<{name}{written}>{inside}</{name}>")


def card(kind: str, headline: str, *body: str) -> Html:
    """A whole display. Its classes keep MathJax from reading "$" as mathematics."""
    return tag(
        "div",
        tag("div", tag("b", kind), " ", muted(headline)),
        *body,
        class_="needsim tex2jax_ignore mathjax_ignore",
        style="font-size:13px;line-height:1.4;overflow-x:auto",
    )


def muted(*children: str) -> Html:
    """Words that matter less."""
    return tag("span", *children, style="opacity:0.7")


def note(*children: str) -> Html:
    """A line of such words."""
    return tag("div", muted(*children), style="margin-top:6px")


def code(text: str) -> Html:
    """An expression or a path."""
    style = "background:none;color:inherit;padding:0;font-size:12px;white-space:normal"
    return tag("code", text, style=f"{style};overflow-wrap:anywhere")


def row(*children: str) -> Html:
    """Things side by side, which wrap on a narrow page."""
    style = "display:flex;flex-wrap:wrap;gap:0 28px;align-items:flex-start"
    return tag("div", *children, style=style)


def table(
    header: Sequence[str], rows: Iterable[Sequence[str]], figures: Collection[int] = ()
) -> Html:
    """A table whose columns at the indices in `figures` are aligned to the right."""

    def line(cells: Sequence[str], element: str) -> Html:
        sides = ["right" if index in figures else "left" for index in range(len(cells))]
        written = (
            tag(element, cell, style=f"{_CELL};text-align:{side}")
            for cell, side in zip(cells, sides, strict=True)
        )
        return tag("tr", *written, style=f"background:none;border-bottom:{_RULE}")

    return tag(
        "table",
        tag("thead", line(header, "th"), style="border:none"),
        tag("tbody", *(line(cells, "td") for cells in rows)),
        style="border-collapse:collapse;margin:8px 0 0;color:inherit;font-size:inherit;width:auto;"
        "table-layout:auto;font-variant-numeric:tabular-nums",
    )


def unbroken(*children: str) -> Html:
    """Things that stay on one line."""
    return tag("span", *children, style="white-space:nowrap")


def swatch(fill: str, name: str) -> Html:
    """A name after a square of its colour."""
    style = "display:inline-block;width:10px;height:10px;border-radius:2px;margin-right:6px"
    return unbroken(tag("span", style=f"{style};background:{fill}"), name)


def bar(share: float, fill: str, width_pixels: int = 90) -> Html:
    """A bar that is filled to `share`, 0..1."""
    filled = f"display:block;height:100%;width:{min(max(share, 0), 1):.1%};background:{fill}"
    track = f"display:inline-block;width:{width_pixels}px;height:8px;background:{_TRACK}"
    return tag(
        "span", tag("span", style=filled), style=f"{track};border-radius:4px;overflow:hidden"
    )


def gauge(mood: float) -> Html:
    """A half circle that is filled to `mood`, 0..1."""
    arc = {"d": "M 8 42 A 34 34 0 0 1 76 42", "fill": "none", "stroke_width": 9, "pathLength": 1}
    words = {"x": 42, "y": 41, "text_anchor": "middle", "font_size": 15, "fill": "currentColor"}
    return _svg(
        (84, 46),
        f"mood {mood:.2f}",
        tag("path", stroke=_TRACK, **arc),
        tag("path", stroke=CALM, stroke_dasharray=f"{mood:.3f} 2", **arc),
        tag("text", f"{mood:.2f}", **words),
    )


def line_chart(x: NDArray[np.float64], y: NDArray[np.float64], label: str) -> Html:
    """A small chart of y over ascending x, with the ends of each axis marked. NaN is a gap."""
    left, right, top, bottom = 52, 232, 8, 118
    known = ~np.isnan(y)
    low, high = y[known].min(initial=0), y[known].max(initial=-math.inf)
    high = high if high > low else low + 1
    across = np.interp(x, (x[0], x[-1]), (left, right))
    down = np.interp(y, (low, high), (bottom, top))
    moves = np.where(np.append(False, known[:-1]), "L", "M")
    points = zip(moves[known], across[known], down[known], strict=True)
    path = "".join(f"{move}{a:.1f} {b:.1f}" for move, a, b in points)

    def mark(figure: float, at_x: int, at_y: int, anchor: str) -> Html:
        place = {"x": at_x, "y": at_y, "text_anchor": anchor}
        return tag("text", number(figure), font_size=11, fill="currentColor", opacity=0.7, **place)

    axes = f"M{left} {top}V{bottom}H{right}"
    return _svg(
        (240, 138),
        label,
        tag("path", d=axes, fill="none", stroke="currentColor", opacity=0.4),
        tag("path", d=path, fill="none", stroke=CALM, stroke_width=2, stroke_linejoin="round"),
        mark(high, left - 5, top + 4, "end"),
        mark(low, left - 5, bottom + 3, "end"),
        mark(x[0], left, bottom + 15, "start"),
        mark(x[-1], right, bottom + 15, "end"),
    )


def _svg(size: tuple[int, int], label: str, *children: Html) -> Html:
    width, height = size
    style = f"display:block;width:{width}px;height:{height}px;margin-top:4px"
    box = f"0 0 {width} {height}"
    return tag("svg", *children, viewBox=box, role="img", aria_label=label, style=style)
