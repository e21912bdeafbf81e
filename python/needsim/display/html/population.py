"""A Population in a notebook."""

from needsim.base.wording import counted, number, shortened
from needsim.display.html.markup import card, muted, note, table, tag
from needsim.population import Population
from needsim.population.cells import plain

_MOST_ROWS = 6
_MOST_COLUMNS = 12


def population_html(population: Population) -> str:
    """Its first rows, with the columns that have a role first and marked."""
    frame, roles, headline = population._frame, population._roles, population._headline()
    role_of = {name: role for role, name in roles.items() if name in frame.columns}
    names = [*role_of, *(name for name in frame.columns if name not in role_of)][:_MOST_COLUMNS]
    head = frame.iloc[:_MOST_ROWS]
    header = [
        tag("span", _text(name), muted(f" {role_of[name]}" if name in role_of else ""))
        for name in names
    ]
    columns = [[shortened(str(plain(id)), 30) for id in head.index]]
    columns += [[_text(cell) for cell in head[name].tolist()] for name in names]
    figures = [at for at, name in enumerate(names, 1) if head[name].dtype.kind in "iuf"]
    left_out = [
        counted(count, f"more {noun}")
        for count, noun in (
            (len(frame) - len(head), "row"),
            (frame.shape[1] - len(names), "column"),
        )
        if count
    ]
    body = table(["id", *header], zip(*columns, strict=True), figures)
    return card("Population", headline, body, *([note(" and ".join(left_out))] if left_out else []))


def _text(cell: object) -> str:
    is_fraction = isinstance(cell, float) and not cell.is_integer()
    return number(cell) if is_fraction else shortened(str(cell), 30)  # type: ignore[arg-type]
