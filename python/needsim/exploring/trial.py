"""One run for each position of the sliders."""

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from needsim.arguments.durations import Duration, duration
from needsim.base.spelling import suggestion
from needsim.experiments.space import Bounds, Space
from needsim.experiments.varied import check_varied
from needsim.model import Model
from needsim.simulation import Result, Simulation
from needsim.simulation.arguments import measure_table, metric_names
from needsim.simulation.doubts import warn_of_model
from needsim.simulation.setup import Setup, warn_of_absent_types

_USUAL_DAYS = 3


class Trial:
    """The checked arguments of `explore`, but for those of the picture.

    Attributes
    ----------
    start
        Each path's number at first.
    metrics
        The names of those that were asked for, or None.
    """

    def __init__(
        self, model: Model, bounds: Bounds, warmup_days: Duration, arguments: Mapping[str, Any]
    ) -> None:
        building = [*inspect.signature(Simulation).parameters][1:]
        running = [*inspect.signature(Simulation.run).parameters][1:]
        for name in arguments.keys() - {*building, *running}:
            known = [*building, *running, "warmup_days", "levels", "observed", "weekdays", "plot"]
            raise TypeError(f"explore takes no argument {name!r}{suggestion(name, known)}")
        self._running = {name: arguments[name] for name in running if name in arguments}
        if not {"days", "hours"} & arguments.keys():
            self._running["days"] = _USUAL_DAYS
        asked = arguments.get("metrics")
        self.metrics = None if asked is None else metric_names(asked)
        self._running |= {"metrics": self.metrics, "progress": arguments.get("progress", False)}
        self._warmup_hours = 24 * duration(warmup_days, "warmup_days")

        given = [arguments.get(name) for name in ("agents", "worlds", "seed", "threads")]
        # Read once: a graph is slow to read, and its owner may change it.
        setup = Setup.of(model, *given).with_network(arguments.get("network"))  # type: ignore[arg-type]
        setup = setup.with_town(arguments.get("map"), arguments.get("venues"))
        self._setup = replace(setup, overrides=setup.check_overrides(arguments["overrides"]))
        self.model, self.space = model, Space.of(model, bounds)
        self.start = self.space.point(self.space.start(model))
        measures = measure_table(arguments.get("measures"))
        check_varied(self._setup, self.start, measures, ranging=self.start)
        warn_of_absent_types((each.path for each in self._setup.overrides), setup.groups)
        warn_of_model(self._setup, [self.start, self.space.point(self.space.middle)])

    def run(self, values: Mapping[str, float]) -> Result:
        """A new simulation's run, with those values in the model."""
        simulation = Simulation._from_setup(replace(self._setup, model=self.model.replace(values)))
        if self._warmup_hours:
            simulation.advance(self._warmup_hours)
        result = simulation.run(**self._running)
        if result.steps == 0:
            raise ValueError(
                f"no step of {result.model.step_minutes:g} minutes ends in this run; raise days"
            )
        return result
