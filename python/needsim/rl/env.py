"""A Gymnasium environment of one agent."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from needsim.arguments.durations import Duration
from needsim.model import Model
from needsim.rl.task import Task, checked_seed
from needsim.simulation import Simulation
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd

_Observation = NDArray[np.float32]


class Env(gymnasium.Env[_Observation, np.int64]):
    """One agent, who does only what it is told.

    An action is a place in `model.action_names`, and one more means "stop". An action that cannot
    start changes nothing. `info["action_mask"]` has 1 for each that can, and for "stop". An episode
    terminates at death.

    In a town the agent sets out for an action that is elsewhere, and starts it on arrival. To give
    that action again on the way changes nothing. A travel action can never be given.

    Args:
        model: A Model, or the name of an example.
        reward: An expression, read after each step, or "drive_reduction" for the rise in mood.
        observe: Expressions; by default each drive's satisfaction, and then `hour / 24`.
        days: The game days after which an episode is truncated.
        steps: How many of the model's steps one action is given for.
        overrides: As a Simulation takes them.
        map: Likewise. The agent lives in its first zone.
        venues: Likewise.
        render_mode: Ignored, as there is nothing to render.
    """

    def __init__(
        self,
        model: Model | str,
        *,
        reward: str = "mood",
        observe: str | Iterable[str] | None = None,
        days: Duration = 7,
        steps: int = 1,
        overrides: Mapping[str, object] | None = None,
        map: Map | None = None,
        venues: pd.DataFrame | Venues | None = None,
        render_mode: None = None,
    ) -> None:
        self._task = Task(
            model,
            1,
            1,
            reward=reward,
            observe=observe,
            days=days,
            steps=steps,
            overrides=overrides,
            map=map,
            venues=venues,
        )
        self.observation_space = self._task.observation_space()
        self.action_space = self._task.action_space()

    @property
    def simulation(self) -> Simulation:
        """The one that is under way, of one world. A `reset` with a seed makes another."""
        return self._task.simulation

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[_Observation, dict[str, Any]]:
        """Starts world 0 of that seed or, without one, the world after the last."""
        seed = checked_seed(seed)
        super().reset(seed=seed)
        self._task.restart(seed, self.np_random)
        return self._task.observations()[0, 0], self._info()

    def step(
        self, action: int | np.integer[Any]
    ) -> tuple[_Observation, float, bool, bool, dict[str, Any]]:
        """Gives the action as an order, and takes `steps` steps."""
        task = self._task
        reward, terminated, truncated = task.step(task.checked_actions(action, ()).reshape(1, 1))
        return (
            task.observations()[0, 0],
            reward.item(),
            terminated.item(),
            truncated.item(),
            self._info(),
        )

    def _info(self) -> dict[str, Any]:
        return {"action_mask": self._task.action_masks()[0, 0]}
