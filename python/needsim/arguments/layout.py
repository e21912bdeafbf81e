"""The worlds and the agents, or households, that an array or an index is about."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.scalars import lone, whole
from needsim.base.spelling import suggestion
from needsim.errors import BadIndexError, UnknownNameError

DIMENSIONS = ("world", "agent")
#: For each dimension, the index along it of each place that is meant. They broadcast together.
Places = dict[str, NDArray[np.intp]]
#: How many ids are searched for one that a mistyped id is like.
_MOST_COMPARED = 100_000
_WHOLE_NUMBER = re.compile(r"0|[1-9][0-9]{0,19}")


@dataclass(frozen=True, eq=False)
class Layout:
    """The axes of a per-agent, per-household or per-world array.

    Attributes:
        sizes: The size of "world" and then of "agent" or "household", for those that the array has.
        named: Agents' indices by name.
        ids: A pandas Index with the id of each agent or household, by which a Series is matched to
            them. With None, a Series is taken in order.
        id_columns: The names of the columns that hold those ids, in a table or a result.
    """

    sizes: Mapping[str, int]
    named: Mapping[str, int] = field(default_factory=dict)
    ids: Any = None
    id_columns: tuple[Any, ...] = ()

    @cached_property
    def shape(self) -> tuple[int, ...]:
        """The array's shape."""
        return tuple(self.sizes.values())

    @cached_property
    def blank(self) -> NDArray[np.bool_]:
        """An array of that shape which takes no memory, to try an index on."""
        return np.broadcast_to(False, self.shape)

    @property
    def member(self) -> str:
        """The dimension within a world: "agent" or "household"."""
        return "household" if "household" in self.sizes else "agent"

    @property
    def has_ids(self) -> bool:
        """Whether the array has an axis whose places have ids."""
        return self.ids is not None and self.member in self.sizes

    def is_of_ids(self, labels: Any) -> bool:
        """Whether a pandas Index is read as ids. A result's "world" and "agent" are indices."""
        return self.has_ids and (labels.name not in DIMENSIONS or labels.name == self.ids.name)

    def found(self, labels: Any) -> NDArray[np.intp]:
        """The index of each id in a pandas Index, or -1 for what is no id."""
        if labels.nlevels != self.ids.nlevels:
            return np.asarray(self.ids.to_flat_index().get_indexer(labels.to_flat_index()))
        if labels.nlevels > 1 and set(labels.names) == set(self.ids.names) - {None}:
            labels = labels.reorder_levels(self.ids.names)
        return np.asarray(self.ids.get_indexer(labels))

    def text_ids(self) -> list[str]:
        """The ids that a mistyped one is compared with."""
        return [each for each in self.ids[:_MOST_COMPARED].tolist() if isinstance(each, str)]

    def only(self, dimension: str) -> "Layout":
        """The layout of one dimension. One that the array lacks has the size 1."""
        return replace(self, sizes={dimension: self.sizes.get(dimension, 1)})

    def places(self, rows: NDArray[np.intp] | None = None) -> Places:
        """Where those rows of the flattened array lie, or else all of them."""
        if rows is None or not self.sizes:
            return dict(zip(self.sizes, np.indices(self.shape, sparse=True), strict=True))
        if len(self.sizes) == 1:
            return dict.fromkeys(self.sizes, rows)
        return dict(zip(self.sizes, np.divmod(rows, max(self.shape[1], 1)), strict=True))

    def one(self, dimension: str, given: Any) -> int:
        """The index of one agent, household or world. A negative one is from the end.

        Text is an agent's name or else spells an id, and a tuple is an id of several levels.
        """
        value = lone(given)
        if dimension != "world" and isinstance(value, str) and value in self.named:
            return self.named[value]
        if dimension != "world" and self.has_ids and isinstance(value, str | tuple):
            return self._with_id(value)
        if dimension != "world" and isinstance(value, str):
            name = str(value)
            raise UnknownNameError(f"no agent is named {name!r}{suggestion(name, self.named)}")
        index, count = whole(value, dimension, least=-(2**63)), self.sizes.get(dimension, 1)
        if dimension != "world" and index >= count and (hint := self.hint_of_id(index)):
            raise BadIndexError(f"there is no {dimension} {index} among {count}{hint}")
        return index + count if -count <= index < 0 else index

    def hint_of_id(self, number: int) -> str:
        """The end of a message about a place that is out of range, if that number is an id."""
        if not self.has_ids or self.ids.nlevels > 1 or number not in self.ids:
            return ""
        return f"; a number picks by place, so write '{number}' for the {self.member} with that id"

    def _with_id(self, given: str | tuple[Any, ...]) -> int:
        import pandas as pd

        if (index := int(self.found(pd.Index([given]))[0])) >= 0:
            return index
        is_number = isinstance(given, str) and _WHOLE_NUMBER.fullmatch(given)
        if is_number and (index := int(self.found(pd.Index([int(str(given))]))[0])) >= 0:
            return index
        given = str(given) if isinstance(given, str) else given
        raise UnknownNameError(
            f"no {self.member} has the {'name or id' if self.named else 'id'} {given!r}"
            + suggestion(str(given), [*self.named, *self.text_ids()])
        )
