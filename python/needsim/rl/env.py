"""A Gymnasium environment of one agent."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from needsim.model import Model
from needsim.rl.task import Task, checked_seed, sets_task
from needsim.simulation import Simulation
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd

_Observation = NDArray[np.float32]


@sets_task
class Env(gymnasium.Env[_Observation, np.int64]):
    """One agent, who does only what it is told: a Gymnasium environment.

    An action is an index in `model.action_names`, and one more means "stop". An action that cannot
    start changes nothing. `info["action_mask"]` has 1 for each that can, and for "stop". An episode
    terminates at death.

    In a town the agent sets out for an action that is elsewhere, and starts it on arrival. To give
    that action again on the way changes nothing. A travel action can never be given.

    Parameters
    ----------
    {shared}

    Examples
    --------
    >>> from needsim import rl
    >>> env = rl.Env("household", days=1)
    >>> observation, info = env.reset(seed=7)
    >>> play = env.simulation.model.action_names.index("play")
    >>> observation, reward, terminated, truncated, info = env.step(play)
    >>> observation.shape, env.simulation.action.item()
    ((5,), 'play')
    """

    def __init__(
        self,
        model: Model | str,
        *,
        reward: str = "mood",
        observe: str | Iterable[str] | None = None,
        days: float | timedelta | np.timedelta64 = 7,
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
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Starts an episode.

        Parameters
        ----------
        seed : int, optional
            Starts world 0 of that seed. Without one, it starts the world after the last.
        options : dict, optional
            Ignored.

        Returns
        -------
        tuple
            The observation, and the info with its "action_mask".
        """
        seed = checked_seed(seed)
        super().reset(seed=seed)
        self._task.restart(seed, self.np_random)
        return self._task.observations()[0, 0], self._info()

    def step(
        self, action: int | np.integer[Any]
    ) -> tuple[NDArray[np.float32], float, bool, bool, dict[str, Any]]:
        """Gives the action as an order, and takes `steps` steps.

        Parameters
        ----------
        action : int
            An index in `model.action_names`, or one more to stop.

        Returns
        -------
        tuple
            The observation, the reward, whether the agent has died (terminated), whether `days`
            have passed (truncated), and the info with its "action_mask".
        """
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
