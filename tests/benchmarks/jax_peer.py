"""decay.toml in JAX, compiled as one scan, with the arguments and results of numba_peer."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
from numpy_peer import decay_step

jax.config.update("jax_enable_x64", True)


@functools.partial(jax.jit, static_argnums=1)
def _decay(start, steps):
    def advance(carried, step):
        levels, total, least = carried
        levels, mood = decay_step(jnp, levels, step)
        return (levels, total + mood, jnp.minimum(least, mood)), None

    first = (tuple(start), jnp.zeros(start.shape[1]), jnp.ones(start.shape[1]))
    (_, total, least), _ = jax.lax.scan(advance, first, jnp.arange(steps))
    return total / steps, least


def decay(start, steps):
    return np.array(_decay(start, steps))
