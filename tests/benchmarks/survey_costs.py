"""The time_use example, fitted to the survey's diaries of 2013 and judged on its tables of 2014.

NEEDSIM_ATUS is the folder of the survey's files. Without it, the diaries are the example's own.
Run this file by itself to draw the README's picture.
"""

import os
import time
from pathlib import Path

import numpy as np
from recoveries import at_middle

import needsim as ns
from needsim.examples import time_use

MODEL = ns.example("time_use")
PEOPLE, BUDGET = 400, 800
#: Each error's bound, and the aim: twice the survey's own change between the years.
TARGETS = {
    "rmse": (0.015, 0.014),
    "sd_error": (0.10, 0.06),
    "share_error": (0.03, 0.015),
    "bouts_error": (0.12, 0.06),
}


def a_weekday(model, people, seed):
    sim = ns.Simulation(model, people, seed=seed)
    sim.advance(48)
    return sim.run(days=1, diaries=True, record=0, metrics=[]).diaries


def errors_in_2014(model, people):
    """Those of `Fit.score`, against full-time workers' weekdays."""
    diaries, day, real = a_weekday(model, people, 2014), time_use.day(), time_use.bouts()
    own = diaries.statistics().loc[real.index]
    return {
        "rmse": np.sqrt(((diaries.tempogram()[day.columns] - day) ** 2).mean(axis=None)),
        "sd_error": (own["sd_hours"] / real["sd_hours"] - 1).abs().mean(),
        "share_error": (own["share_doing"] - real["share_doing"]).abs().mean(),
        "bouts_error": (own["bouts_per_day"] / real["starts_per_day"] - 1).abs().mean(),
    }


def weekdays_of(status):
    if folder := os.environ.get("NEEDSIM_ATUS"):
        return time_use.read_atus(folder).query(
            f"status == '{status}' and weekday < 5 and not holiday"
        )
    return a_weekday(MODEL, 2600, 2013)


def fitted(start, observed, scale=1.0):
    """The fit, and its processor seconds on one thread."""
    people, budget = (max(round(each * scale**0.5), 2) for each in (PEOPLE, BUDGET))
    run = {"days": 1, "warmup_days": 2, "threads": 1, "progress": False}
    began = time.process_time()
    fit = ns.fit(start, time_use.BOUNDS, observed, agents=people, budget=budget, **run)
    return fit, time.process_time() - began


def measure(scale=1.0):
    """Rows of (label, figure, target). `scale` multiplies the work."""
    source = "the survey's" if os.environ.get("NEEDSIM_ATUS") else "SIMULATED"
    fit, seconds = fitted(at_middle(MODEL, time_use.BOUNDS), weekdays_of("fulltime"), scale)
    yield f"{source} full-time weekdays, from the middle: processor s", seconds, "<= 60"
    yield "  points, with the intervals", len(fit.history) + fit.check_points, "<= 2000"
    yield f"  paths identified, of {len(fit.values)}", fit.intervals["identified"].sum(), ""
    for name, error in errors_in_2014(fit.model, max(round(40_000 * scale), 100)).items():
        most, aim = (100 * each for each in TARGETS[name])
        yield f"  {name} in 2014, in hundredths", 100 * error, f"<= {most:g}, aim {aim:g}"
    for status in ("parttime", "retired"):
        other, seconds = fitted(fit.model, diaries := weekdays_of(status), scale)
        yield f"{source} {len(diaries)} {status} weekdays, from that fit: processor s", seconds, ""
        for name, error in other.score(diaries).items():
            yield f"  {name} on those, in hundredths", 100 * error, ""


if __name__ == "__main__":
    fit, _ = fitted(at_middle(MODEL, time_use.BOUNDS), weekdays_of("fulltime"))
    fit.plot().savefig(Path(__file__).parents[2] / "docs/images/time_use.png", dpi=100)
