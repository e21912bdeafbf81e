"""The widget that `explore` returns."""

import math
import threading
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import ipywidgets as widgets
import numpy as np

from needsim.base.wording import number
from needsim.display.html import markup
from needsim.display.overview import overall_metrics
from needsim.errors import SimulationError
from needsim.experiments.space import Axis, StepAxis
from needsim.exploring.picture import Picture
from needsim.exploring.trial import Trial
from needsim.model import Model
from needsim.simulation import Result

_LEAST_POSITIONS = 100
_TABLES = 3


class Explorer(widgets.VBox):  # type: ignore[misc]
    """Sliders above a plot that follows them.

    A move is drawn before its handler returns. While the kernel is busy with it the browser keeps
    only a slider's newest value, so a drag never queues up old ones.

    Attributes
    ----------
    sliders
        Each path's ipywidgets slider. Setting its `value` draws the plot anew.
    image
        The ipywidgets Image of the plot, whose `value` is a PNG file's content.
    result
        The run that is drawn.
    error
        Why the sliders' values could not be drawn, or None.
    """

    def __init__(self, trial: Trial, picture: Picture) -> None:
        self._trial, self._picture = trial, picture
        self._lock = threading.RLock()  # JupyterLab may run widgets beside a cell.
        self._is_resetting = False
        self.result: Result = trial.run(trial.start)
        self.error: Exception | None = None
        self._first_metrics = self._metrics()
        png = picture(self.result)

        label = f"{min(max(map(len, trial.start)), 40) + 1}ch"
        self.sliders: Mapping[str, Any] = MappingProxyType(
            {axis.path: _slider(axis, trial.start[axis.path], label) for axis in trial.space.axes}
        )
        for slider in self.sliders.values():
            slider.observe(self._follow, "value")
        reset = widgets.Button(description="Reset", layout={"width": "auto"})
        reset.on_click(lambda _: self.reset())
        size = {"width": f"{png.page_pixels}px", "max_width": "100%", "height": "auto"}
        self.image = widgets.Image(value=png.content, format="png", layout=size)
        self._message, self._table = widgets.HTML(), widgets.HTML(self._comparison())
        controls = widgets.Box([*self.sliders.values(), reset], layout={"flex_flow": "row wrap"})
        super().__init__([controls, self._message, self.image, self._table])

    @property
    def values(self) -> dict[str, float]:
        """Each slider's value, by path."""
        values = {path: slider.value for path, slider in self.sliders.items()}
        # A browser hands a value back with a rounding error.
        starts = self._trial.start.items()
        return values | {path: at for path, at in starts if math.isclose(values[path], at)}

    @property
    def model(self) -> Model:
        """The model at the sliders' values. Raises ModelError if they make it invalid."""
        return self._trial.model.replace(self.values)

    def reset(self) -> None:
        """Puts every slider back where it began."""
        with self._lock:
            self._is_resetting = True
            try:
                for path, slider in self.sliders.items():
                    slider.value = self._trial.start[path]
            finally:
                self._is_resetting = False
            self._follow()

    def __repr__(self) -> str:
        values = ", ".join(f"{path} = {value:g}" for path, value in self.values.items())
        return f"<Explorer: {values}>"

    def _follow(self, _: object = None) -> None:
        with self._lock:
            if self._is_resetting:
                return
            try:
                result = self._trial.run(self.values)
                png = self._picture(result)
            except Exception as error:  # A notebook would show it nowhere.
                self.error = error
                self._message.value = _complaint(error)
                return
            self.result, self.error = result, None
            self.image.value = png.content
            self._message.value, self._table.value = "", self._comparison()

    def _metrics(self) -> dict[str, float]:
        every = overall_metrics(self.result)
        usual = [*(f"{name}.hours_per_day" for name in self.result.model.action_names), "mood.mean"]
        return {name: every[name] for name in self._trial.metrics or usual if name in every}

    def _comparison(self) -> str:
        """The metrics now and at first, in tables side by side."""
        rows = [
            [name, number(now), markup.muted(number(self._first_metrics[name]))]
            for name, now in self._metrics().items()
        ]
        height = max(math.ceil(len(rows) / _TABLES), 1)
        parts = (rows[at : at + height] for at in range(0, len(rows), height))
        tables = (markup.table(["metric", "now", "at first"], part, (1, 2)) for part in parts)
        return markup.tag("div", markup.row(*tables), style="line-height:1.4")


def _complaint(error: Exception) -> str:
    is_ours = isinstance(error, ValueError | SimulationError)
    cause = str(error) if is_ours else f"{type(error).__name__}: {error}"
    heading = markup.tag("b", "The plot is of the last values that worked. ")
    style = f"line-height:1.4;padding:4px 8px;border-left:4px solid {markup.ALARM}"
    return markup.tag("div", heading, cause, role="alert", style=style)


def _slider(axis: Axis, value: float, label_width: str) -> Any:
    common = {
        "value": value,
        "description": axis.path,
        "style": {"description_width": label_width},
        "layout": {"width": f"calc({label_width} + 260px)"},
    }
    if isinstance(axis, StepAxis):
        steps = axis.from_unit((np.arange(axis.count) + 0.5) / axis.count).tolist()
        return widgets.SelectionSlider(options=[(f"{step:.4g}", step) for step in steps], **common)
    if axis.is_whole:
        return widgets.IntSlider(min=math.ceil(axis.low), max=math.floor(axis.high), **common)
    if axis.is_log:
        low, high = math.log10(axis.low), math.log10(axis.high)
        step = _step_through(math.log10(value) - low, (high - low) / (2 * _LEAST_POSITIONS))
        return widgets.FloatLogSlider(min=low, max=high, step=step, readout_format=".3g", **common)
    round_step = 10.0 ** math.floor(math.log10((axis.high - axis.low) / _LEAST_POSITIONS))
    step = _step_through(value - axis.low, round_step)
    ends = {"min": axis.low, "max": axis.high}
    return widgets.FloatSlider(**ends, step=step, readout_format=".4g", **common)


def _step_through(distance: float, step: float) -> float:
    """A step near `step` that divides `distance`, since a browser moves any value onto a step."""
    if math.isclose(distance / step, round(distance / step), abs_tol=1e-9):
        return step
    return distance / math.ceil(distance / step)
