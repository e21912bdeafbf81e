"""The processor time that `explore` takes to follow a slider."""

import statistics
import time

from workloads import HOUSEHOLD

import needsim as ns


def redraw_seconds(moves, **arguments):
    sliders = ns.explore(HOUSEHOLD, {"hunger.decay": (0.02, 0.2)}, agents=4, **arguments).sliders
    took = []
    for move in range(moves):
        began = time.process_time()
        sliders["hunger.decay"].value = 0.09 + 0.001 * move
        took.append(time.process_time() - began)
    return statistics.median(took)


def measure(scale=1.0):
    moves = max(round(15 * scale), 1)
    history = redraw_seconds(moves)
    day = redraw_seconds(moves, worlds=100, bin_minutes=30)
    anew = redraw_seconds(moves, plot=ns.Result.plot)
    return [
        ("the household over 3 days: ms for a redraw", 1000 * history, "<= 250"),
        ("its tempogram, over 100 worlds: ms for a redraw", 1000 * day, "<= 250"),
        ("the household drawn anew, by plot=: ms for a redraw", 1000 * anew, ""),
        ("a redraw: times as fast as drawing the figure anew", anew / history, ">= 2"),
    ]
