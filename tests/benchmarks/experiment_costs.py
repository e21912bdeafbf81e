"""What a sweep costs, as a ratio to plain simulation. Run it for a table."""

import time
import tracemalloc
from pathlib import Path

import numpy as np

import needsim as ns

DECAY = Path(__file__).with_name("decay.toml")
REPEATS = 5


def cost_ratio(job, baseline):
    """The best time of `job` over the best of `baseline`, taken in turns."""
    best = [np.inf, np.inf]
    for _ in range(REPEATS):
        for index, call in enumerate((job, baseline)):
            start = time.perf_counter()
            call()
            best[index] = min(best[index], time.perf_counter() - start)
    return best[0] / best[1]


def weight_vectors(vectors, agents):
    model = ns.Model.load(DECAY)
    weights = np.random.default_rng(0).dirichlet(np.ones(len(model.drive_names)), vectors)
    points = {f"{drive}.weight": weights[:, at] for at, drive in enumerate(model.drive_names)}
    metrics = ["mood.mean", "mood.last"]
    return cost_ratio(
        lambda: ns.sweep_points(model, points, metrics, days=1, agents=agents, progress=False),
        lambda: ns.Simulation(model, agents).run(days=1, metrics=metrics, record=0, progress=False),
    )


def household_sweep(points, days):
    """Rates near the household's own, so that its people are as busy as in the plain run."""
    rng = np.random.default_rng(0)
    rates = {
        "hunger.decay": rng.uniform(0.07, 0.09, points),
        "fun.decay": rng.uniform(0.08, 0.1, points),
    }
    model = ns.example("household")
    return lambda: ns.sweep_points(model, rates, "mood.mean", days=days, agents=4, progress=False)


def household_points(points):
    model = ns.example("household")

    def simulate():
        simulation = ns.Simulation(model, 4, worlds=points)
        simulation.run(days=2, metrics="mood.mean", record=0, progress=False)

    return cost_ratio(household_sweep(points, days=2), simulate)


def peak_bytes(job):
    """The process's peak resident size during `job`; where Linux cannot tell, Python's own peak."""
    try:
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        tracemalloc.start()
        job()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak
    job()
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.partition("VmHWM:")[2].split()[0])


def memory_growth(points):
    """The megabytes by which the peak rises when a sweep runs 16 times as long."""
    short, long = (peak_bytes(household_sweep(points, days)) for days in (1, 16))
    return max(long - short, 0) / 1e6


def measure(scale: float = 1.0) -> list[tuple[str, float, str]]:
    """Each figure's label, the figure, and its target. `scale` multiplies the sizes."""
    vectors = max(round(1_000 * scale), 2)
    agents = points = max(round(10_000 * scale), 2)
    return [
        (
            f"{vectors:,} weight vectors on decay.toml ({agents:,} agents, 1 day), in runs",
            weight_vectors(vectors, agents),
            "<= 3",
        ),
        (
            f"Sweep of {points:,} household points (2 days), in simulations of as many worlds",
            household_points(points),
            "<= 1.3",
        ),
        (
            "Rise in that sweep's peak memory from 1 day to 16, MB",
            memory_growth(points),
            "",
        ),
    ]


if __name__ == "__main__":
    for label, figure, target in measure():
        print(f"{label}: {figure:.2f} ({target})")
