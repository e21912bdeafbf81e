"""Environments for reinforcement learning, on Gymnasium and PettingZoo.

Importing this registers each example that has actions as "needsim/NAME-v0".
"""

try:
    import gymnasium
    import pettingzoo  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f'needsim.rl needs {error.name}; install it with: pip install "needsim[rl]"',
        name=error.name,
    ) from None

from needsim.rl.env import Env
from needsim.rl.parallel_env import ParallelEnv
from needsim.rl.vector_env import VectorEnv

__all__ = ["Env", "ParallelEnv", "VectorEnv"]

#: The examples that have actions.
_EXAMPLES = ("colony", "house", "household", "time_use", "town", "two_process_sleep", "village")

for _name in _EXAMPLES:
    if f"needsim/{_name}-v0" not in gymnasium.registry:
        gymnasium.register(
            f"needsim/{_name}-v0",
            entry_point="needsim.rl:Env",
            vector_entry_point="needsim.rl:VectorEnv",
            kwargs={"model": _name},
        )
