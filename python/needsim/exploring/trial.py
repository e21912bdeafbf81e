"""One run for each position of the sliders."""

import inspect
from collections.abc import Mapping
from typing import Any

from needsim.arguments.durations import Duration, duration
from needsim.base.spelling import suggestion
from needsim.errors import field_error
from needsim.experiments.space import Bounds, Space
from needsim.model import Model, questions
from needsim.simulation import Result, Simulation
from needsim.simulation.arguments import metric_names
from needsim.simulation.setup import Setup, warn_of_absent_types

_USUAL_DAYS = 3


class Trial:
    """The checked arguments of `explore`, but for those of the picture.

    Attributes:
        start: Each path's number at first.
        metrics: The names of those that were asked for, or None.
    """

    def __init__(
        self, model: Model, bounds: Bounds, warmup_days: Duration, arguments: Mapping[str, Any]
    ) -> None:
        building = [*inspect.signature(Simulation).parameters][1:]
        running = [*inspect.signature(Simulation.run).parameters][1:]
        for name in arguments.keys() - {*building, *running}:
            known = [*building, *running, "warmup_days", "levels", "observed", "weekdays", "plot"]
            raise TypeError(f"explore takes no argument {name!r}{suggestion(name, known)}")
        self._building = {name: arguments[name] for name in building if name in arguments}
        self._running = {name: arguments[name] for name in running if name in arguments}
        if not {"days", "hours"} & arguments.keys():
            self._running["days"] = _USUAL_DAYS
        asked = arguments.get("metrics")
        self.metrics = None if asked is None else metric_names(asked)
        self._running |= {"metrics": self.metrics, "progress": arguments.get("progress", False)}
        self._warmup_hours = 24 * duration(warmup_days, "warmup_days")

        setup = Setup.of(model, arguments["agents"], arguments["worlds"], arguments["seed"], None)
        # Read once: a graph is slow to read, and its owner may change it.
        if (links := setup.with_network(arguments.get("network")).network) is not None:
            self._building["network"] = links.matrix(setup.agents)
        self.model, self.space = model, Space.of(model, bounds)
        self.start = self.space.point(self.space.start(model))
        overridden = [each.path for each in setup.check_overrides(arguments["overrides"])]
        hiding = [*setup.column_paths, *overridden]
        for path, other in questions.hidden(model, self.space.paths, hiding):
            raise field_error(
                path,
                f"its slider would change nothing, as {other} is overridden or is a column "
                "of the population; drop one of them",
            )
        warn_of_absent_types(self.space.paths, setup.groups)

    def run(self, values: Mapping[str, float]) -> Result:
        """A new simulation's run, with those values in the model."""
        simulation = Simulation(self.model.replace(values), **self._building)
        if self._warmup_hours:
            simulation.advance(self._warmup_hours)
        result = simulation.run(**self._running)
        if result.steps == 0:
            raise ValueError(
                f"no step of {result.model.step_minutes:g} minutes ends in this run; raise days"
            )
        return result
