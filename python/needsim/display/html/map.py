"""A Map in a notebook."""

from needsim.base.wording import counted, number, shortened
from needsim.display.html.markup import Html, card, note, row, table
from needsim.town import Map

_MOST_ZONES = 6


def map_html(town: Map) -> str:
    """The first zones of each measure's matrix, and its range."""
    headline = counted(len(town.zones), "zone")
    headline += ", without points" if town.points is None else ", with points"
    ranges = (
        f"{name} is {number(matrix.min())} to {number(matrix.max())}"
        for name, matrix in town._matrices.items()
    )
    some = f"The first {_MOST_ZONES} zones. " * (len(town.zones) > _MOST_ZONES)
    remark = note(some, f"From the row's zone to the column's, {'; '.join(ranges)}.")
    return card("Map", headline, row(*(_corner(town, name) for name in town.measures)), remark)


def _corner(town: Map, measure: str) -> Html:
    names = [shortened(str(zone), 16) for zone in town.zones[:_MOST_ZONES].tolist()]
    corner = town._matrices[measure][:_MOST_ZONES, :_MOST_ZONES].tolist()
    rows = [[name, *map(number, cells)] for name, cells in zip(names, corner, strict=True)]
    return table([measure, *names], rows, figures=range(1, len(names) + 1))
