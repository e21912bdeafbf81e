"""The worlds and the agents, or households, that an array or an index is about."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from needsim.arguments.labels import is_counting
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

    Attributes
    ----------
    sizes
        The size of "world" and then of "agent" or "household", for those that the array has.
    named
        Agents' indices by name.
    ids
        A pandas Index with the id of each agent or household. With None, their labels are their
        places and names.
    id_columns
        The names of the columns that hold those ids, in a table or a result.
    other
        With a population's households, theirs for the agents' layout, and the reverse.
    homes
        With those, it gives the index of each agent's household.
    """

    sizes: Mapping[str, int]
    named: Mapping[str, int] = field(default_factory=dict)
    ids: Any = None
    id_columns: tuple[Any, ...] = ()
    other: "Layout | None" = None
    homes: Callable[[], NDArray[np.int64]] | None = None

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

    @property
    def last(self) -> str:
        """The dimension of the array's last axis."""
        return self.member if self.member in self.sizes else "world"

    def count(self, dimension: str) -> int:
        """How many worlds, agents or households there are."""
        return self._owner(dimension).sizes.get(dimension, 1)

    def dimension_of(self, name: Any) -> str | None:
        """The dimension that the name of an axis or of a column stands for, if any."""
        for each in (self, self.other):
            if each is not None and name is not None and name in each.id_columns:
                return each.member
        return str(name) if name in (*DIMENSIONS, "household") else None

    def pairs(self, labels: Any) -> dict[str, Any]:
        """The two levels of an index such as a summary's (world, agent), or else nothing."""
        if getattr(labels, "nlevels", 1) != 2:
            return {}
        names = [self.dimension_of(name) or "" for name in labels.names]
        if names.count("world") != 1 or not all(names):
            return {}
        return {name: labels.get_level_values(at) for at, name in enumerate(names)}

    def ids_for(self, dimension: str, labels: Any) -> Any:
        """The ids that a pandas Index holds some of, or None if it holds places or names."""
        ids = None if dimension == "world" else self._owner(dimension).ids
        return ids if ids is None or labels.name != "agent" or ids.name == "agent" else None

    def known(self, dimension: str, labels: Any) -> Any:
        """A pandas Index of what such labels call each world, agent or household."""
        import pandas as pd

        ids = self.ids_for(dimension, labels)
        return pd.RangeIndex(self.count(dimension)) if ids is None else ids

    def indices(self, dimension: str, labels: Any) -> NDArray[np.intp]:
        """The index along a dimension of each label in a pandas Index, or -1 for a stranger."""
        if self.ids_for(dimension, labels) is not None:
            return self._owner(dimension).found(labels)
        found = np.array(self.known(dimension, labels).get_indexer(labels.to_flat_index()))
        if dimension == "agent" and labels.dtype.kind not in "biuf":
            lost = labels[found < 0]
            found[found < 0] = [self.named.get(x, -1) if isinstance(x, str) else -1 for x in lost]
        return found

    def check_not_people(
        self, dimension: str, labels: Any, found: Any, place: str, *, are_all_needed: bool = False
    ) -> None:
        """Raises BadIndexError if the ids of the households `found` could as well be people's."""
        if dimension != "household" or self.other is None or self.dimension_of(labels.name):
            return
        people = self.other.found(labels)
        if self.homes is None or (people < 0).any() or np.array_equal(self.homes()[people], found):
            return
        if not are_all_needed or np.isin(found, self.homes()[people]).all():
            raise BadIndexError(
                f"{place}: its labels could be the people's ids or the households'; label it by "
                f"household, in an index named {self.id_columns[-1]!r}, as .groupby(...) does"
            )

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
        if dimension not in self._lines:
            self._lines[dimension] = replace(self, sizes={dimension: self.sizes.get(dimension, 1)})
        return self._lines[dimension]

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
            return self._with_id(value, "name or id" if self.named else "id")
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

    def is_id(self, number: int) -> bool:
        """Whether a number is an id or spells one, where ids are not simply places."""
        return number >= self.least_id and any(each(number) in self.ids for each in self._spellings)

    @cached_property
    def least_id(self) -> float:
        """No number below this is an id or spells one."""
        if not self._spellings:
            return math.inf
        return float(self.ids.min()) if self.ids.dtype.kind in "iuf" else -math.inf

    def id_of_another(self, places: int | NDArray[Any]) -> Any:
        """The first id that is one of those numbers or spells it, unless it is at that place."""
        if not (self.is_id(places) if isinstance(places, int) else self._spellings):
            return None
        import pandas as pd

        numbers = np.ravel(places)
        for spell in self._spellings:
            found = self.found(labels := pd.Index(numbers.astype(spell)))
            if (others := (found >= 0) & (found != numbers)).any():
                return labels[others].tolist()[0]
        return None

    def with_ids(self, given: Any) -> NDArray[np.intp]:
        """The index of one id, or those of a list of ids. Without `ids`, a place is the id."""
        import pandas as pd

        if self.ids is None:
            ids = pd.RangeIndex(self.count(self.member))
            return Layout({self.member: len(ids)}, ids=ids).with_ids(given)
        name = getattr(given, "name", None)
        are_places = name == "agent" != self.ids.name and not is_counting(self.ids)
        if are_places or self.dimension_of(name) not in (None, self.member):
            raise BadIndexError(
                f"these labels are named {name!r}, so they do not seem to be {self.member}s' ids; "
                "give them by position, or use .to_numpy() if they are"
            )
        given = lone(given)
        is_one = isinstance(given, tuple) and self.ids.inferred_type in ("mixed", "empty")
        if is_one or isinstance(given, str | bytes) or not isinstance(given, Iterable):
            return np.array(self._with_id(given, "id"))
        if not isinstance(given, pd.Index):
            given = pd.Index([lone(each) for each in given])
        found = self.found(given).copy()
        found[found < 0] = [self._with_id(each, "id") for each in given[found < 0].tolist()]
        return found

    @cached_property
    def _lines(self) -> dict[str, "Layout"]:
        return {}

    @cached_property
    def _spellings(self) -> tuple[type, ...]:
        """The types as which a place could be another's id."""
        if not self.has_ids or self.ids.nlevels > 1 or self.ids.dtype.kind in "bmM":
            return ()
        if self.ids.dtype.kind in "iuf":
            return () if self.ids[0] == 0 and is_counting(self.ids) else (int,)
        if self.ids.inferred_type == "string":
            return (str,) if any(map(str.isdigit, self.ids.tolist())) else ()
        return int, str

    def _owner(self, dimension: str) -> "Layout":
        return self.other if self.other and dimension == self.other.member else self

    def _with_id(self, given: Any, sought: str) -> int:
        import pandas as pd

        if (index := int(self.found(pd.Index([given]))[0])) >= 0:
            return index
        is_number = isinstance(given, str) and _WHOLE_NUMBER.fullmatch(given)
        if is_number and (index := int(self.found(pd.Index([int(str(given))]))[0])) >= 0:
            return index
        given = given.item() if isinstance(given, np.generic) else given
        names = [] if sought == "id" else self.named
        raise UnknownNameError(
            f"no {self.member} has the {sought} {given!r}"
            + suggestion(str(given), [*names, *self.text_ids()])
        )
