"""Many Gymnasium environments as the worlds of one simulation."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from needsim.model import Model
from needsim.rl.task import Task, checked_seed, sets_task
from needsim.simulation import Simulation
from needsim.simulation.arguments import whole
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd

_Observations = NDArray[np.float32]


@sets_task
class VectorEnv(gymnasium.vector.VectorEnv[_Observations, NDArray[np.int64], NDArray[Any]]):
    """Many of `Env` at once, as the worlds of one simulation: a Gymnasium vector environment.

    One whose episode has ended starts its next in the next `step`, which ignores its action and
    gives it a reward of 0. An override may have a row for each.

    Parameters
    ----------
    model : Model or str
        A Model, or the name of an example.
    num_envs : int
        How many environments.
    {shared}

    Examples
    --------
    >>> from needsim import rl
    >>> envs = rl.VectorEnv("household", 64)
    >>> observations, infos = envs.reset(seed=7)
    >>> observations, rewards, *_ = envs.step(envs.action_space.sample())
    >>> observations.shape, rewards.shape
    ((64, 5), (64,))
    """

    def __init__(
        self,
        model: Model | str,
        num_envs: int,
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
        self.num_envs = whole(num_envs, "num_envs", least=1)
        self._task = Task(
            model,
            1,
            self.num_envs,
            reward=reward,
            observe=observe,
            days=days,
            steps=steps,
            overrides=overrides,
            map=map,
            venues=venues,
        )
        self.metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}
        self.single_observation_space = self._task.observation_space()
        self.single_action_space = self._task.action_space()
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._has_ended = np.zeros(self.num_envs, dtype=bool)

    @property
    def simulation(self) -> Simulation:
        """The one that is under way, with a world for each. A `reset` with a seed makes another."""
        return self._task.simulation

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[np.float32], dict[str, Any]]:
        """Starts an episode in each environment.

        Parameters
        ----------
        seed : int, optional
            One for all: it starts the first worlds of that seed. Without one, each starts its next.
        options : dict, optional
            `{"reset_mask": mask}` starts the next of only those.

        Returns
        -------
        tuple
            The observations, and the infos with their "action_mask", each with a row for each
            environment.
        """
        mask = (options or {}).get("reset_mask")
        if mask is None:
            seed = checked_seed(seed)
            super().reset(seed=seed)
            self._task.restart(seed, self.np_random)
            self._has_ended[:] = False
        elif seed is not None:
            raise ValueError("seed: one seed serves all the worlds, so give it without reset_mask")
        elif (mask := np.asarray(mask)).shape != (self.num_envs,) or mask.dtype != bool:
            raise ValueError(f"reset_mask must be {self.num_envs} booleans, one for each world")
        else:
            self._task.reset(mask)
            self._has_ended &= ~mask
        return self._task.observations()[:, 0], self._info()

    def step(
        self, actions: NDArray[np.int64]
    ) -> tuple[
        NDArray[np.float32],
        NDArray[np.float64],
        NDArray[np.bool_],
        NDArray[np.bool_],
        dict[str, Any],
    ]:
        """Gives each its action as an order, and takes `steps` steps.

        Parameters
        ----------
        actions : numpy.ndarray
            For each environment, an index in `model.action_names`, or one more to stop.

        Returns
        -------
        tuple
            The observations, rewards, terminations, truncations and infos, as `Env.step` gives them
            but with a row for each environment.
        """
        task, has_ended = self._task, self._has_ended
        given = task.checked_actions(actions, (self.num_envs,))
        any_ended = has_ended.any()
        outcome = task.step(given[:, None], has_ended if any_ended else None)
        reward = outcome.reward[:, 0]
        terminated, truncated = outcome.terminated[:, 0], outcome.truncated[:, 0]
        if any_ended:
            task.reset(has_ended)
            reward[has_ended] = terminated[has_ended] = truncated[has_ended] = 0
        self._has_ended = terminated | truncated
        return task.observations()[:, 0], reward, terminated, truncated, self._info()

    def _info(self) -> dict[str, Any]:
        has_one = np.ones(self.num_envs, dtype=bool)
        return {"action_mask": self._task.action_masks()[:, 0], "_action_mask": has_one}
