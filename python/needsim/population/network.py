"""Who is linked to whom: a matrix, a labelled table or a graph, as one checked sparse matrix."""

from __future__ import annotations

import numbers
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.arrays import array, floats
from needsim.arguments.labels import axes_of, is_counting
from needsim.arguments.layout import Layout
from needsim.base.spelling import fold, nearest, shown
from needsim.errors import ModelError
from needsim.population.cells import id_at, plain

#: A SciPy sparse or NumPy matrix, a square DataFrame labelled by ids, a NetworkX graph, or None.
Links: TypeAlias = Any

_HEAVIEST = 1e100
_MOST_LINKS = 2**31 - 1
_Indices = NDArray[np.integer[Any]]


@dataclass(frozen=True, eq=False)
class Network:
    """The arrays of a square CSR matrix, whose rows are sorted and hold no zero or repeat.

    Attributes
    ----------
    starts
        Where each agent's links begin in the other two, and then their end.
    others
        The agent that each link leads to.
    weights
        Each link's weight.
    """

    starts: NDArray[np.int32]
    others: NDArray[np.int32]
    weights: NDArray[np.float64]

    @classmethod
    def of(cls, given: Links, layout: Layout) -> Network:
        """A copy of the links among `layout`'s agents. Raises ModelError, or else TypeError."""
        networkx = sys.modules.get("networkx")  # Whoever has a graph has imported it.
        if networkx is not None and isinstance(given, networkx.Graph):
            matrix = _from_graph(given, layout)
        elif hasattr(given, "tocsr"):
            matrix = _from_sparse(given, layout)
        else:
            matrix = _from_table(given, layout)
        matrix.sum_duplicates()
        _check_weights(
            matrix.data,
            lambda at: (np.searchsorted(matrix.indptr, at, "right") - 1, matrix.indices[at]),
            layout,
        )
        matrix.eliminate_zeros()
        if matrix.nnz > _MOST_LINKS:
            raise ModelError(f"network: has {matrix.nnz:,} links, and the most is {_MOST_LINKS:,}")
        return cls(
            matrix.indptr.astype(np.int32, copy=False),
            matrix.indices.astype(np.int32, copy=False),
            matrix.data.astype(np.float64, copy=False),
        )

    def __len__(self) -> int:
        return len(self.weights)

    def to_core(self) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float64]]:
        """The same for the core."""
        return self.starts, self.others, self.weights

    def matrix(self, agents: int) -> Any:
        """A new SciPy `csr_array` for that many agents, of whom the last may have no links."""
        from scipy.sparse import csr_array

        starts = np.pad(self.starts, (0, agents + 1 - len(self.starts)), "edge")
        return csr_array((self.weights, self.others, starts), (agents, agents), copy=True)


def linked(
    ends: tuple[_Indices, _Indices], weights: NDArray[Any], layout: Layout, directed: bool
) -> Any:
    """The CSR matrix of a list of links. Repeats add up, and a link to oneself counts once."""
    from scipy.sparse import csr_array

    rows, columns = ends
    _check_weights(weights, lambda at: (rows[at], columns[at]), layout)
    if not directed:
        back = rows != columns
        rows, columns = np.append(rows, columns[back]), np.append(columns, rows[back])
        weights = np.append(weights, weights[back])
    return csr_array((weights, (rows, columns)), (layout.sizes["agent"],) * 2, dtype=np.float64)


def agents_called(labels: Any, layout: Layout) -> NDArray[np.intp]:
    """The agent whose id, or index if there are none, or else name, is each label; or -1.

    Text stands for the id that it spells, as files keep no types.
    """
    import pandas as pd

    ids = pd.RangeIndex(layout.sizes["agent"]) if layout.ids is None else layout.ids
    found = Layout(layout.sizes, ids=ids).found(labels).copy()
    lost = np.flatnonzero(found < 0)
    if len(lost) and labels.dtype.kind not in "biufmM":
        spelt = {**layout.named, **{str(each): at for at, each in enumerate(ids.tolist())}}
        found[lost] = [
            spelt.get(label.strip(), -1) if isinstance(label, str) else -1
            for label in labels[lost].tolist()
        ]
    return found


def nobody(label: object, layout: Layout) -> str:
    """The end of a message about a label that `agents_called` did not find."""
    if layout.ids is None:
        return (
            f"{shown(plain(label))} is no agent; without a Population they are numbered from 0 to "
            f"{layout.sizes['agent'] - 1}"
        )
    near = nearest(label, layout.text_ids()) if isinstance(label, str) else None
    hint = f"; did you mean {near!r}?" if near else f", whose first is {id_at(layout.ids, 0)}"
    return f"{shown(plain(label))} is no id of the population{hint}"


def unread_weight(attributes: Mapping[Any, object]) -> Any:
    """The name of an edge's attribute that may be meant as its weight, if it has no "weight"."""
    if "weight" not in attributes:
        for name, value in attributes.items():
            is_number = isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool)
            if is_number or fold(str(name)) in ("weight", "weights"):
                return name
    return None


def _from_graph(graph: Any, layout: Layout) -> Any:
    import pandas as pd

    nodes = list(graph)
    fix = "nx.relabel_nodes(graph, dict(enumerate(frame.index)))"
    fix = "nx.convert_node_labels_to_integers(graph)" if layout.ids is None else fix
    agents = _matched(pd.Index(nodes, dtype=object, tupleize_cols=False), "node", layout, fix)
    agent_of = dict(zip(nodes, agents.tolist(), strict=True))

    def unweighted(a: object, b: object, attributes: Mapping[Any, object]) -> int:
        if (name := unread_weight(attributes)) is not None:
            raise ModelError(
                f"network: the edge from {_who(agent_of[a], layout)} to "
                f"{_who(agent_of[b], layout)} has {shown(name)}, but no 'weight'; give "
                f"nx.set_edge_attributes(graph, nx.get_edge_attributes(graph, {shown(name)}), "
                "'weight') to weigh by it, or nx.set_edge_attributes(graph, 1, 'weight') not to"
            )
        return 1

    links = np.fromiter(
        (
            (
                agent_of[a],
                agent_of[b],
                1 if not has else has["weight"] if "weight" in has else unweighted(a, b, has),
            )
            for a, b, has in graph.edges(data=True)
        ),
        dtype=[("row", np.intp), ("column", np.intp), ("weight", object)],
    )
    ends = links["row"], links["column"]
    weights = _as_numbers(links["weight"], lambda at: (ends[0][at], ends[1][at]), layout)
    return linked(ends, weights, layout, graph.is_directed())


def _from_sparse(given: Any, layout: Layout) -> Any:
    from scipy.sparse import csr_array

    _check_shape(given.shape, layout)
    if given.dtype.kind not in "biuf":
        raise TypeError(f"network: weights must be real numbers, got {given.dtype}")
    if given.dtype.kind == "b" or given.dtype == np.float64:
        return csr_array(given, copy=True)
    # SciPy adds repeated entries in their own type, which overflows, even within `astype`.
    links = given.copy() if given.format == "coo" else given.tocsr(copy=True)
    links.data = links.data.astype(np.float64)
    return csr_array(links)


def _from_table(given: Any, layout: Layout) -> Any:
    from scipy.sparse import csr_array

    if not isinstance(given, list | tuple) and not hasattr(given, "__array__"):
        raise TypeError(
            "network must be a SciPy sparse or NumPy matrix, a square DataFrame or a NetworkX "
            f"graph, got {type(given).__name__}"
        )
    if hasattr(given, "shape"):
        _check_shape(given.shape, layout)
    order = [np.arange(layout.sizes["agent"])] * 2
    for at, (_, labels) in enumerate(axes_of(given)):
        if labels is not None:
            order[at] = _matched(labels, ("row", "column")[at], layout, "table.to_numpy()")
    if hasattr(given, "sparse") and all(kind.fill_value == 0 for kind in given.dtypes):
        links = given.sparse.to_coo()
        rows, columns, cells = links.row, links.col, links.data
    else:
        try:
            table = array(given, "network", gaps=True)
        except ValueError as error:
            raise ModelError(str(error)) from None
        _check_shape(table.shape, layout)
        rows, columns = np.nonzero(table if table.dtype.kind in "biuf" else table != 0)
        cells = table[rows, columns]
    rows, columns = order[0][rows], order[1][columns]
    weights = _as_numbers(cells, lambda at: (rows[at], columns[at]), layout)
    return csr_array((weights, (rows, columns)), (layout.sizes["agent"],) * 2)


def _matched(labels: Any, noun: str, layout: Layout, in_order: str) -> NDArray[np.intp]:
    """The agent that each label stands for. `in_order` is the code that takes them in order."""
    import pandas as pd

    agents = agents_called(labels, layout)
    if (lost := agents < 0).any():
        message = f"network: the {noun} {nobody(labels[lost.argmax()], layout)}"
        if lost.sum() > 1:
            message += f" ({lost.sum():,} are unknown)"
        if len(labels) == layout.sizes["agent"] and (layout.ids is None or is_counting(labels)):
            message += f"; to take the {noun}s as the agents in order, give {in_order}"
        elif layout.ids is not None and is_counting(layout.ids):
            message += "; if the ids are a column, give the Population frame.set_index(column)"
        raise ModelError(message)
    if (repeats := pd.Index(agents).duplicated()).any():
        raise ModelError(
            f"network: more than one {noun} stands for {_who(agents[repeats.argmax()], layout)}; "
            "merge them"
        )
    return agents


def _check_shape(shape: tuple[int, ...], layout: Layout) -> None:
    agents = layout.sizes["agent"]
    if shape == (agents, agents):
        return
    message = (
        f"network: has the shape {shape}, but needs a row and a column for each agent of a world, "
        f"{(agents, agents)}"
    )
    if len(shape) == 2 and shape[0] == shape[1] and layout.ids is None:
        message += f"; give agents={shape[0]}"
    elif len(shape) == 2 and shape[0] != shape[1] and shape[1] in (2, 3):
        message += "; make a list of links into a graph, as with nx.from_pandas_edgelist(table)"
        message += ", adding edge_attr='weight' to keep weights" if shape[1] == 3 else ""
    elif len(shape) == 3:
        message += "; it is the same in every world"
    raise ModelError(message)


def _as_numbers(
    cells: NDArray[Any], ends: Callable[[int], tuple[Any, Any]], layout: Layout
) -> NDArray[np.float64]:
    if cells.dtype.kind not in "biuf":
        kinds = set(map(type, cells))
        real = (numbers.Real, Decimal, np.bool_)
        if odd := {k for k in kinds if issubclass(k, np.timedelta64) or not issubclass(k, real)}:
            at = next(at for at, cell in enumerate(cells) if type(cell) in odd)
            raise ModelError(
                f"{_weight(*ends(at), layout)} is {shown(plain(cells[at]))}, no number"
            )
    return floats(cells, "network")


def _check_weights(
    weights: NDArray[Any], ends: Callable[[int], tuple[Any, Any]], layout: Layout
) -> None:
    """`ends` gives the two agents of the link at a place in `weights`."""
    wrong = ~((weights >= 0) & (weights <= np.float64(_HEAVIEST)))
    if wrong.any():
        at, others = int(wrong.argmax()), int(wrong.sum()) - 1
        weight = float(weights[at])
        rule = f"at most {_HEAVIEST:g}" if 0 < weight < np.inf else "finite, and 0 or more"
        raise ModelError(
            f"{_weight(*ends(at), layout)} is {weight:g}, but must be {rule}"
            + (f" ({others + 1:,} are wrong)" if others else "")
            + ("; write 0 where there is no link" if np.isnan(weight) else "")
        )


def _weight(giver: int, other: int, layout: Layout) -> str:
    return f"network: the weight that {_who(giver, layout)} gives to {_who(other, layout)}"


def _who(agent: int, layout: Layout) -> str:
    return f"agent {agent}" if layout.ids is None else f"id {id_at(layout.ids, int(agent))}"
