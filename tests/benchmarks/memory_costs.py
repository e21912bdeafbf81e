"""The peak memory of building and running the household, each time in a fresh process."""

import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from workloads import household


def peak_bytes(from_now=False):
    """The most that this process has held. On Linux, `from_now` forgets an earlier peak."""
    # On Linux ru_maxrss starts from the parent's peak, and /proc has this process's own.
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if from_now:
        Path("/proc/self/clear_refs").write_text("5")
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))


def _growth(worlds, days):
    household(1, 1)
    before = peak_bytes()
    household(worlds, days)
    return (peak_bytes() - before) / (4 * worlds)


def measure(scale=1.0):
    worlds = max(round(250_000 * scale), 1)
    rows = []
    for days in (1, 10):
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            used = pool.submit(_growth, worlds, days).result()
        rows.append((f"peak bytes an agent, {4 * worlds:,} agents for {days} d", used, "<= 400"))
    return rows
