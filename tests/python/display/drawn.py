"""Reads back what a figure or a display shows."""

import io
from xml.etree import ElementTree

from matplotlib.text import Text


def panels(figure):
    return {ax.get_ylabel(): ax for ax in figure.axes}


def words(figure):
    figure.savefig(io.BytesIO(), dpi=30)
    return [text.get_text() for text in figure.findobj(Text)]


def collection(ax, label):
    (match,) = (each for each in ax.collections if each.get_label() == label)
    return match


def spans(ax, label):
    """The (row, left, right) of each rectangle of that name."""
    boxes = (path.get_extents() for path in collection(ax, label).get_paths())
    return [(round((box.y0 + box.y1) / 2), box.x0, box.x1) for box in boxes]


def bars(ax):
    names = [label.get_text() for label in ax.get_yticklabels()]
    return dict(zip(names, (bar.get_width() for bar in ax.patches), strict=True))


def parsed(thing):
    """The display's tree. Parsing it as XML also proves that all is closed and escaped."""
    return ElementTree.fromstring(thing._repr_html_())


def text_of(thing):
    return " ".join(" ".join(parsed(thing).itertext()).split())


def rows_of(thing):
    rows = (["".join(cell.itertext()) for cell in row] for row in parsed(thing).iter("tr"))
    return {name: cells for name, *cells in rows}
