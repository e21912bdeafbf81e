"""A PettingZoo environment of a household."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
import pettingzoo
from gymnasium import spaces
from numpy.typing import NDArray

from needsim.base.spelling import shown
from needsim.model import Model
from needsim.population import Population
from needsim.rl.task import Task, sets_task
from needsim.simulation import Simulation
from needsim.town import Map, Venues

if TYPE_CHECKING:
    import pandas as pd

_Infos = dict[str, dict[str, Any]]


@sets_task
class ParallelEnv(pettingzoo.ParallelEnv[str, NDArray[np.float32], int]):  # type: ignore[misc]
    """The agents of one world, who all act at once: a PettingZoo environment.

    They share the world's stocks and seats, and their actions are those of `Env`. They are called
    "agent_0", "agent_1" and so on. One who dies leaves `agents`, and one who is yet to begin can
    only stop. A joint action starts when enough choose it in one step.

    Parameters
    ----------
    model : Model or str
        A Model, or the name of an example.
    agents : int, dict or Population
        A count, a count for each agent type, or a Population.
    network : matrix or graph, optional
        Who is linked to whom, as a Simulation takes it.
    map : Map, optional
        The zones of a town, as a Simulation takes them.
    {shared}

    Examples
    --------
    >>> from needsim import rl
    >>> env = rl.ParallelEnv("household", agents=2)
    >>> observations, infos = env.reset(seed=7)
    >>> play = env.simulation.model.action_names.index("play")
    >>> observations, rewards, *_ = env.step({"agent_1": play})
    >>> env.simulation.action.tolist()
    [['idle', 'play']]
    """

    def __init__(
        self,
        model: Model | str,
        agents: int | Mapping[str, int] | Population,
        *,
        reward: str = "mood",
        observe: str | Iterable[str] | None = None,
        days: float | timedelta | np.timedelta64 = 7,
        steps: int = 1,
        overrides: Mapping[str, object] | None = None,
        network: Any = None,
        map: Map | None = None,
        venues: pd.DataFrame | Venues | None = None,
        render_mode: None = None,
    ) -> None:
        self._task = task = Task(
            model,
            agents,
            1,
            reward=reward,
            observe=observe,
            days=days,
            steps=steps,
            overrides=overrides,
            network=network,
            map=map,
            venues=venues,
        )
        self.metadata = {"name": "needsim_v0", "render_modes": []}
        self.render_mode = None
        self.possible_agents = [f"agent_{index}" for index in range(task.simulation.shape[-1])]
        self.agents: list[str] = []
        self.observation_spaces = {name: task.observation_space() for name in self.possible_agents}
        self.action_spaces = {name: task.action_space() for name in self.possible_agents}
        self._indices = {name: index for index, name in enumerate(self.possible_agents)}

    @property
    def simulation(self) -> Simulation:
        """The one that is under way, of one world. A `reset` with a seed makes another."""
        return self._task.simulation

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """What an agent observes.

        Parameters
        ----------
        agent : str
            Its name, such as "agent_0".

        Returns
        -------
        gymnasium.spaces.Box
            With a number for each expression that is observed.
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """What an agent can be told.

        Parameters
        ----------
        agent : str
            Its name, such as "agent_0".

        Returns
        -------
        gymnasium.spaces.Discrete
            An index in `model.action_names`, or one more to stop.
        """
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, NDArray[np.float32]], dict[str, dict[str, Any]]]:
        """Starts an episode.

        Parameters
        ----------
        seed : int, optional
            Starts world 0 of that seed. Without one, it starts the world after the last.
        options : dict, optional
            Ignored.

        Returns
        -------
        tuple of dict
            The observations, and the infos with their "action_mask", each by agent.
        """
        self._task.restart(seed, np.random.default_rng())
        self.agents = list(self.possible_agents)
        return self._by_name(self._task.observations()[0]), self._infos()

    def step(
        self, actions: dict[str, int]
    ) -> tuple[
        dict[str, NDArray[np.float32]],
        dict[str, float],
        dict[str, bool],
        dict[str, bool],
        dict[str, dict[str, Any]],
    ]:
        """Gives actions as orders, and takes `steps` steps.

        Parameters
        ----------
        actions : dict
            By agent, an index in `model.action_names`, or one more to stop. An agent that is left
            out carries on.

        Returns
        -------
        tuple of dict
            The observations, rewards, terminations, truncations and infos, each by agent.
        """
        task, orders = self._task, np.full((1, len(self.possible_agents)), -1)
        if strays := actions.keys() - self._indices:
            raise ValueError(
                f"actions: there is no agent {shown(strays.pop())}; use those of `agents`"
            )
        if actions:
            places = [self._indices[name] for name in actions]
            orders[0, places] = task.checked_actions(list(actions.values()), (len(actions),))
        rewards, terminated, truncated = (
            self._by_name(each[0].tolist()) for each in task.step(orders)
        )
        observations, infos = self._by_name(task.observations()[0]), self._infos()
        self.agents = [name for name in self.agents if not (terminated[name] or truncated[name])]
        return observations, rewards, terminated, truncated, infos

    def render(self) -> None:
        """There is nothing to render."""

    def _by_name(self, rows: Any) -> dict[str, Any]:
        return {name: rows[self._indices[name]] for name in self.agents}

    def _infos(self) -> _Infos:
        masks = self._by_name(self._task.action_masks()[0])
        return {name: {"action_mask": mask} for name, mask in masks.items()}
