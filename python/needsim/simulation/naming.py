"""The core's messages speak of agents by index. With a population, they gain the people's ids."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from needsim import _core
from needsim.errors import ModelError, SimulationError
from needsim.population.cells import id_at

if TYPE_CHECKING:
    import pandas as pd

_AGENT = re.compile(r"(?<=\bagent )\d+(?= of world)|(?<=\bagents )\d+(?= and)|\d+(?=, who live)")


@contextmanager
def naming(ids: pd.Index[Any]) -> Iterator[None]:
    """Turns "agent 3" into "agent 3 (id 'p17')" in the core's errors."""

    def with_id(match: re.Match[str]) -> str:
        agent = int(match[0])
        return f"{agent} (id {id_at(ids, agent)})" if agent < len(ids) else match[0]

    try:
        yield
    except (ModelError, SimulationError) as error:
        error.args = (_AGENT.sub(with_id, str(error)),)
        raise


class NamingCore:
    """Stands for a core, and makes each call to it under `naming`."""

    def __init__(self, core: _core.Simulation, ids: pd.Index[Any]) -> None:
        self._core = core
        self._ids = ids

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._core, name)
        if not callable(member):
            return member
        ids = self._ids

        def call(*arguments: Any, **options: Any) -> Any:
            try:
                return member(*arguments, **options)
            except (ModelError, SimulationError):
                with naming(ids):
                    raise

        setattr(self, name, call)
        return call
