"""What all plots share: the figure, the look of a panel, and text that is never markup."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager, pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text

#: The most characters of a name in a label.
LONGEST_NAME = 28


class _ShownOnce(Figure):
    """A notebook shows a cell's value, and then every figure that is still open."""

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> None:
        if "inline" in mpl.get_backend():
            pyplot.close(self)

    def __repr__(self) -> str:
        return super().__repr__().replace(type(self).__name__, "Figure", 1)


def new_figure(width_inches: float, height_inches: float) -> Figure:
    """An empty figure that `pyplot.show` knows of."""
    size = (width_inches, height_inches)
    layout = ConstrainedLayoutEngine(w_pad=0.08, h_pad=0.05)
    return pyplot.figure(figsize=size, layout=layout, FigureClass=_ShownOnce)


def panel(ax: Axes | None, width_inches: float, height_inches: float) -> tuple[Figure, Axes]:
    """`ax` and its figure, or else a new figure of that size with one panel."""
    if ax is None:
        ax = new_figure(width_inches, height_inches).subplots()
    elif not isinstance(ax, Axes):
        raise TypeError(f"ax must be one Matplotlib Axes, got {type(ax).__name__}")
    tidy(ax)
    return ax.figure.figure, ax


def tidy(ax: Axes) -> None:
    """Leaves only the two axes that carry ticks."""
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize="small")


def ink() -> Any:
    """The colour of text in the style in force."""
    return mpl.rcParams["text.color"]


def literal(texts: Text | Iterable[Text]) -> None:
    """Shows users' words as they are: never as TeX, and in a font that has their script."""
    for text in [texts] if isinstance(texts, Text) else texts:
        text.set_parse_math(False)
        text.set_usetex(False)
        usual = str(font_manager.findfont(text.get_fontproperties()))
        missing = {ord(letter) for letter in text.get_text() if not letter.isascii()}
        others = {_family_with(code) for code in missing - _characters(usual)} - {""}
        text.set_fontfamily([*text.get_fontfamily(), *sorted(others)])


def title(ax: Axes, words: str) -> None:
    """Puts a title over a panel."""
    literal(ax.set_title(words, loc="left", fontsize="medium"))


def legend(
    ax: Axes | Figure, handles: Sequence[Artist], names: Sequence[str], **placement: Any
) -> None:
    """Adds a legend, if there is anything to put in it."""
    if not handles:
        return
    # Matplotlib drops a label that begins with "_", so the names go in afterwards.
    box = ax.legend(handles, ["-"] * len(handles), frameon=False, fontsize="small", **placement)
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set_text(name)
    literal([*box.get_texts(), box.get_title()])


@cache
def _characters(font_file: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(font_file).get_charmap())
    except (OSError, RuntimeError):  # Matplotlib's list of fonts may be out of date.
        return frozenset()


@cache
def _family_with(code: int) -> str:
    """The name of an installed font that has this character, or "" if none has."""
    plain = [font for font in font_manager.fontManager.ttflist if font.style == "normal"]
    for font in sorted(plain, key=lambda font: ("Sans" not in font.name, font.name)):
        if "Last Resort" not in font.name and code in _characters(font.fname):
            return font.name
    return ""
