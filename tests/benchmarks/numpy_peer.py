"""The two benchmark models in plain NumPy, with the arguments and results of numba_peer."""

import numpy as np

FALL = np.array([0.08, 0.045, 0.04, 0.09])
GAIN = np.array([1.1, 0.09, 0.5, 0.35])
WEIGHTS = np.array([0.4, 0.3, 0.15, 0.15])
EAT, SLEEP, IDLE = 0, 1, 4
#: Each need's change in a five-minute step, under each action and then idle.
CHANGE = np.tile(-FALL, (5, 1))
CHANGE[SLEEP] *= 0.3
CHANGE[range(4), range(4)] = GAIN
CHANGE /= 12


def decay_step(xp, levels, step):
    """One minute of decay.toml with the array module `xp`: the new levels, and their mood."""
    tired = 0.025 + 0.015 * xp.cos(2 * np.pi * (480 + step + 0.5) / 1440)
    rates = (0.03, tired, 0.02, 0.035)
    a, b, c, d = (xp.maximum(x - rate / 60, 0.0) for x, rate in zip(levels, rates, strict=True))
    mood = 0.4 * xp.sqrt(a) + 0.3 / (1 + xp.exp(-10 * (b - 0.4))) + 0.15 * (c + 1 - (1 - d) ** 2)
    return (a, b, c, d), mood


def decay(start, steps):
    levels, total, least = tuple(start), 0.0, 1.0
    for step in range(steps):
        levels, mood = decay_step(np, levels, step)
        total, least = total + mood, np.minimum(least, mood)
    return total / steps, least


def household(start, chronotype, steps, exponent=2):
    levels, food = start.copy(), np.full(len(start), 14.0)
    doing, last_meal = np.full(chronotype.shape, IDLE), np.full(chronotype.shape, -1)
    out = np.zeros((4, *chronotype.shape))
    out[1] = 1
    for step in range(steps):
        hour = ((480 + 5 * step) % 1440 / 60 - chronotype) % 24
        scores = WEIGHTS * (1 - levels) ** exponent
        mealtime = sum((a <= hour) & (hour < b) for a, b in ((5, 8.5), (12, 14), (18, 20)))
        scores[..., EAT] *= np.where(mealtime, 2.0, 0.2)
        scores[..., SLEEP] *= np.where((hour >= 22.5) | (hour < 6), 2.0, 0.1)
        idle, critical = doing == IDLE, (levels[..., 0] <= 0.15) & (doing != EAT)
        best_other = np.maximum(scores[..., 1:].max(axis=-1), 0.05)
        hungry = critical | (idle & (scores[..., EAT] > 0.05) & (scores[..., EAT] >= best_other))
        doing = np.where(idle & (best_other > 0.05), scores[..., 1:].argmax(axis=-1) + 1, doing)

        meals = np.floor(food + 1e-9)
        if (hungry.sum(axis=1) > meals).any():
            wish = np.where(hungry, scores[..., EAT] + 10 * critical, -1)
            hungry &= np.lexsort((last_meal, -wish)).argsort(axis=1) < meals[:, None]
        doing[hungry], last_meal[hungry] = EAT, step
        food = np.minimum(np.maximum(food - hungry.sum(axis=1), 0) + 0.05, 40)

        levels = np.clip(levels + CHANGE[doing], 0, 1)
        out[0] += levels @ WEIGHTS
        out[1] = np.minimum(out[1], levels[..., 0])
        out[2] += doing == SLEEP
        out[3] += hungry
        served = np.take_along_axis(levels, (doing % IDLE)[..., None], axis=-1)[..., 0]
        doing[served >= 1 - 1e-9] = IDLE
    return out * np.array([1 / steps, 1, 24 / steps, 288 / steps])[:, None, None]
