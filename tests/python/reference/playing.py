"""Plays generated scenarios: many against the reference, or one in two ways on the engine."""

import collections
import random
import tempfile

from comparing import readings
from reference.agreement import check
from reference.scenario import perform
from reference.strategies import LONG_RUN

import needsim as ns


def check_seeds(author, count, coverage, **options):
    first = random.randrange(2**32) if LONG_RUN else 0
    seeds, counts = range(first, first + (LONG_RUN or count)), collections.Counter()
    for seed in seeds:
        try:
            counts.update(check(author(seed, **options)))
        except Exception as error:
            error.add_note(f"in {author.__name__}({seed})")
            raise
    print(dict(counts.most_common()))
    for happening, share in coverage.items():
        assert counts[happening] >= int(share * len(seeds)), happening


def play_directly_and_in_pieces(scenario, readings=readings):
    direct, broken = scenario.simulation(threads=1), scenario.simulation(threads=3)
    # A save holds a compiled equation, but a reload asks the simulation for its instance.
    reloads = any(call[0] == "reload" for call in scenario.script)
    handed_back = {n: one for n, one in scenario.equations.items() if reloads or not one.compiled}
    with tempfile.TemporaryDirectory() as folder:
        for call, homes in scenario.calls():
            direct, _ = perform(direct, call, homes)
            for part in [("tick", call[1] / 7)] * 7 if call[0] in ("run", "tick") else [call]:
                broken, _ = perform(broken, part, homes)
                readings(broken)
            broken.save(f"{folder}/save")
            broken = ns.Simulation.load(f"{folder}/save", handed_back)
            assert readings(broken) == readings(direct), call
            assert broken.can_start.tolist() == direct.can_start.tolist(), call
            assert broken["noted"].tolist() == direct["noted"].tolist(), call
