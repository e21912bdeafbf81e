"""Learned weights, beside the ratings against the mood that they give."""

import numpy as np
from matplotlib.figure import Figure

from needsim.base.wording import shortened
from needsim.display.palette import NEUTRAL, colour
from needsim.display.plots import canvas
from needsim.moods import MoodFit

_MOST_BINS, _LEAST_IN_A_BIN = 20, 10


def plot_mood_fit(fit: MoodFit) -> Figure:
    """See `MoodFit.plot`."""
    weights, rating = fit.weights, shortened(fit._rating, canvas.LONGEST_NAME)
    figure = canvas.new_figure(9, max(3.4, 1 + 0.25 * len(weights)))
    left, right = figure.subplots(1, 2)
    rows = np.arange(len(weights))
    left.hlines(rows, weights["low"], weights["high"], color=colour(1))
    left.plot(weights["value"], rows, "o", color=colour(1), clip_on=False)
    left.set_yticks(rows, [shortened(name, canvas.LONGEST_NAME) for name in weights.index])
    canvas.literal(left.get_yticklabels())
    left.set(xlim=(0, 1), ylim=(len(rows) - 0.5, -0.5), xlabel="weight")
    canvas.title(left, "Weights, with 95% intervals")

    bins = np.array_split(
        np.argsort(fit._moods), min(_MOST_BINS, len(fit._moods) // _LEAST_IN_A_BIN)
    )
    moods, ratings = (
        np.array([own[each].mean() for each in bins]) for own in (fit._moods, fit._ratings)
    )
    right.plot(moods, fit.slope * moods, color=NEUTRAL)
    right.plot(moods, ratings, "o", color=colour(1))
    right.set_xlabel("mood, less the person's mean")
    label = f"{rating}, less the person's mean\n(share of its scale; up is better)"
    canvas.literal(right.set_ylabel(label))
    canvas.title(right, f"Means of {len(bins)} equal groups; r² is {fit.r2:.3f}")
    for ax in (left, right):
        canvas.tidy(ax)
    return figure
