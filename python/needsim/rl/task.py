"""What all the environments share: worlds, with their orders, rewards and observations."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from needsim.arguments.durations import Duration, duration
from needsim.base.docstrings import sharing
from needsim.base.spelling import shown
from needsim.errors import ModelError, SimulationError
from needsim.examples import example
from needsim.model import Model
from needsim.model.values import to_expr
from needsim.population.network import Links
from needsim.simulation import Simulation
from needsim.simulation.arguments import Agents, whole
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]

_DRIVE_REDUCTION = "drive_reduction"

sets_task = sharing("""
model : Model or str
    A Model, or the name of an example.
reward : str, default "mood"
    An expression, read after each `step`, or "drive_reduction" for the rise in mood.
observe : str or list of str, optional
    The expressions that make an observation. By default they are each drive's satisfaction, and
    then `hour / 24`.
days : float or timedelta, default 7
    The game days after which an episode is truncated.
steps : int, default 1
    How many of the model's steps one action is given for.
overrides : dict, optional
    For each path, a number, expression, curve or array, as a Simulation takes them.
map : Map, optional
    The zones of a town. The agent lives in the first.
venues : pandas.DataFrame or Venues, optional
    That town's venues, as a Simulation takes them.
render_mode : None
    Ignored, as there is nothing to render.
""")


class Outcome(NamedTuple):
    """Of one step, each as (worlds, agents)."""

    reward: Floats
    terminated: Flags
    truncated: Flags


class Task:
    """Worlds that each live one episode after another. Arrays begin with (worlds, agents)."""

    def __init__(
        self,
        model: Model | str,
        agents: Agents,
        worlds: int,
        *,
        reward: str,
        observe: str | Iterable[str] | None,
        days: Duration,
        steps: int,
        overrides: Mapping[str, object] | None,
        map: Map | None,
        venues: pd.DataFrame | Venues | None,
        network: Links = None,
    ) -> None:
        model = example(model) if isinstance(model, str) else model
        self._arguments: dict[str, Any] = {
            "worlds": worlds,
            "overrides": overrides,
            "network": network,
            "map": map,
            "venues": venues,
        }
        self._agents = agents
        self.simulation = Simulation(model, agents, **self._arguments)
        self._model = model
        if not model.action_names:
            raise ModelError("an environment needs a model with actions to choose from; add one")
        if not self.simulation.shape[-1]:
            raise ValueError("agents: an environment needs one at least")
        self._steps = whole(steps, "steps", least=1)
        length = duration(days, "days") * 1440 / model.step_minutes
        if length == 0:
            raise ValueError("days must be above 0")
        self._episode_steps = max(math.ceil(length - 1e-9), 1)

        satisfactions = [f"{drive}.satisfaction" for drive in model.drive_names]
        texts = [*satisfactions, "hour / 24"] if observe is None else _listed(observe)
        self._parsed: dict[str, Any] = {}
        self._observed = [self._checked(text, "observe") for text in texts]
        self._is_of_mood = reward == _DRIVE_REDUCTION
        self._reward = self._checked("mood" if self._is_of_mood else reward, "reward")
        self._bounds = (0.0, 1.0) if observe is None else (-math.inf, math.inf)
        #: The number of the action "stop".
        self.stop = len(model.action_names)
        self._too_large = [
            place
            for place, action in enumerate(model.actions)
            if action.participants > self.simulation.shape[-1]
        ]
        self._travel = [place for place, action in enumerate(model.actions) if action.travel]
        self._elapsed: NDArray[np.int64] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_parsed": list(self._parsed)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _parsed={text: to_expr(text, text) for text in state["_parsed"]})

    def observation_space(self) -> spaces.Space[Any]:
        """A new one, of one agent."""
        return spaces.Box(*self._bounds, (len(self._observed),), np.float32)

    def action_space(self) -> spaces.Discrete[np.int64]:
        """A new one, of one agent."""
        return spaces.Discrete(self.stop + 1)

    def restart(self, seed: int | None, random: np.random.Generator) -> None:
        """Starts all worlds: those of a seed, or else the next. At first `random` gives one."""
        if seed is None and self._elapsed is not None:
            return self.reset(np.ones_like(self._elapsed, dtype=bool))
        seed = int(random.integers(2**63)) if seed is None else seed
        self.simulation = Simulation(self._model, self._agents, seed=seed, **self._arguments)
        self._elapsed = np.zeros(self.simulation.shape[0], dtype=np.int64)

    def reset(self, worlds: Flags) -> None:
        """Starts the next episode of those worlds."""
        elapsed = self._require_started()
        self.simulation._core.reset(np.flatnonzero(worlds))
        elapsed[worlds] = 0

    def step(self, actions: NDArray[np.integer[Any]], over: Flags | None = None) -> Outcome:
        """Gives each agent its action, or none for -1 and a travel action, and takes the steps.

        The worlds whose episode is `over` get no orders, and their outcome means nothing.
        """
        if over is not None:
            actions = np.where(over[:, None], -1, actions)
        if self._travel:
            actions = np.where(np.isin(actions, self._travel), -1, actions)
        elapsed, simulation = self._require_started(), self.simulation
        before = self._evaluate(self._reward) if self._is_of_mood else 0.0
        stops = actions == self.stop
        if stops.any():
            simulation._core.stop_action(np.flatnonzero(stops & self._are_occupied()))
            actions = actions - (self.stop + 1) * stops  # To -1.
        simulation.step(actions, steps=self._steps, decide=False)
        elapsed += self._steps
        terminated = self.gone()
        truncated = (elapsed >= self._episode_steps)[:, None] & ~terminated
        return Outcome(self._evaluate(self._reward, over) - before, terminated, truncated)

    def checked_actions(self, given: object, shape: tuple[int, ...]) -> NDArray[np.int64]:
        """Raises ValueError unless they are numbers of actions, in that shape."""
        actions = np.asarray(given)
        if actions.shape != shape:
            raise ValueError(f"actions: the shape must be {shape}, not {actions.shape}")
        if actions.dtype.kind not in "iu" or actions.min() < 0 or actions.max() > self.stop:
            stray = (
                actions[(actions < 0) | (actions > self.stop)]
                if actions.dtype.kind in "iu"
                else actions
            )
            raise ValueError(
                f"actions: {shown(stray.flat[0:1].tolist()[0])} is no action; give a place in "
                f"{list(self._model.action_names)}, or {self.stop} to stop"
            )
        return actions.astype(np.int64, copy=False)

    def observations(self) -> NDArray[np.float32]:
        """The last axis has one number for each expression."""
        observed = np.empty((*self.simulation.shape, len(self._observed)), dtype=np.float32)
        for place, text in enumerate(self._observed):
            observed[..., place] = self._evaluate(text)
        return observed

    def action_masks(self) -> NDArray[np.int8]:
        """`can_start`, less what needs more agents than there are, then 1 for "stop"."""
        masks = np.ones((*self.simulation.shape, self.stop + 1), dtype=np.int8)
        able = self.simulation.can_start.view(np.int8)
        # As one string of bytes for each agent, since NumPy is slow along a short last axis.
        masks[..., :-1].view(f"V{self.stop}")[...] = able.view(f"V{self.stop}")
        masks[..., self._too_large] = 0
        return masks

    def gone(self) -> Flags:
        """Who has died."""
        return self.simulation._core.gone().reshape(self.simulation.shape)

    def _are_occupied(self) -> Flags:
        """Who is busy, or has just come to where it was sent."""
        busy: Flags = self.simulation.busy
        if not self._travel:
            return busy
        return busy | (self.simulation._core.goals() >= 0).reshape(busy.shape)

    def _checked(self, text: object, place: str) -> str:
        if not isinstance(text, str):
            raise TypeError(f"{place} takes expressions as text, such as 'mood', got {shown(text)}")
        if place == "reward" and get_close_matches(text, [_DRIVE_REDUCTION], cutoff=0.85):
            hint = f"; for the rise in mood, write {_DRIVE_REDUCTION!r}"
        else:
            hint = ""
        try:
            self._parsed[text] = to_expr(text, place)
            self._evaluate(text)
        except ModelError as error:
            cause = str(error).removeprefix("evaluate: ").removeprefix(f"{place}: ")
            raise ModelError(f"{place}: {cause}{hint}") from None
        return text

    def _evaluate(self, text: str, over: Flags | None = None) -> Floats:
        """What has no number, for one who is not alive, is 0."""
        numbers: Floats = self.simulation._core.evaluate(self._parsed[text], True)[0]
        if not math.isnan(numbers.max()):
            return numbers
        is_lacking = np.isnan(numbers)
        is_wrong = is_lacking & self.simulation.alive
        if is_wrong[slice(None) if over is None else ~over].any():
            raise SimulationError(
                f"{shown(text)} is NaN for a living agent; look for a division by zero, or a log, "
                "root or power of a number below zero"
            )
        return np.where(is_lacking, 0.0, numbers)

    def _require_started(self) -> NDArray[np.int64]:
        if self._elapsed is None:
            raise ResetNeeded("call reset() first, with no mask")
        return self._elapsed


def checked_seed(seed: object) -> int | None:
    """As Python's own integer, since Gymnasium refuses NumPy's."""
    return None if seed is None else whole(seed, "seed", most=2**64 - 1)


def _listed(observe: str | Iterable[str]) -> list[str]:
    texts = [observe] if isinstance(observe, str) else list(observe)
    if not texts:
        raise ValueError("observe is empty; name an expression, or leave it out")
    return texts
