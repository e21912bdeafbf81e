"""Times this checkout against another, in turns. Both must have been built with tests/run --build.

.venv/bin/python tests/benchmarks/against.py OTHER_CHECKOUT [--rounds 10] [WORD ...]
"""

import argparse
import operator
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve()


def jobs():
    """The benchmarks' workloads, most of them cut to a few tenths of a second."""
    import equation_costs
    import experiment_costs
    import formula_costs
    import plan_costs
    import policy_costs
    import populations_costs
    import social_workloads
    import together_costs
    import workloads as w

    import needsim as ns

    def frames():
        sim = ns.Simulation(w.HOUSEHOLD, 4)
        for _ in range(86_400):
            sim.tick(1 / 60)
            _ = sim.mood

    def plans(model):
        ns.Simulation(model, 64, threads=1).run(hours=10, metrics=[], record=0, progress=False)

    def steer(call, sim):
        for _ in range(20):
            policy_costs.frames(sim, call, policy_costs.FRAME)
            sim.step()

    def newcomers():
        sim = ns.Simulation(w.HOUSEHOLD)
        for _ in range(8000):
            sim.add_agent()

    orders = policy_costs.deciders_orders(1000, 2880)
    house = partial(w.household, 2500, 10)
    family = {"adult": 2, "child": 2}
    village = partial(w.live, ns.example("village"), family, 10, worlds=625, record=0)
    survey = partial(populations_costs.survey, populations_costs.table(10_000), 10)
    weights = {"hunger.weight": [at / 1000 for at in range(1, 1001)]}
    return {
        "decay, 30,000 agents": partial(w.decay, 30_000, 1),
        "decay, a million agents": partial(w.decay, 1_000_000, 1),
        "household": house,
        "household, 2 threads": partial(house, threads=2),
        "household, one world": partial(w.household, 1, 10, 1, w.scaled_larder(10_000), 10_000),
        "household, defaults": partial(w.live, w.HOUSEHOLD, 4, 10, worlds=2500),
        "tick and mood": frames,
        "steering 1,000": partial(policy_costs.steered, 1000, orders, False),
        **{
            f"frames with one {call.__name__} among {size:,}": partial(
                steer, call, policy_costs.town(size)
            )
            for call in (policy_costs.write, policy_costs.order)
            for size in (1000, 100_000)
        },
        "newcomers": newcomers,
        "time_use": partial(w.live, ns.example("time_use"), 3000, 3, record=0),
        "colony": partial(w.live, ns.example("colony"), 4, 3, worlds=2500, record=0),
        "village": partial(village, metrics="mood.mean"),
        **{
            f"utilities by {name}": partial(house, model=w.with_utilities(curve))
            for name, curve in formula_costs.CURVES.items()
        },
        **{
            f"equation: {name}": partial(
                w.household,
                2500,
                0.05 if "scalar" in name else 0.5,
                1,
                equation_costs.worried(form),
            )
            for name, form in equation_costs.forms().items()
        },
        **{
            f"plans among {size}": partial(plans, plan_costs.workshop(size)[0])
            for size in plan_costs.SIZES
        },
        "population": survey,
        "population, series": partial(survey, bin_minutes=30, by="region"),
        "population, building": partial(populations_costs.build, populations_costs.table(250_000)),
        "house": partial(social_workloads.house, 2500, 4),
        "contagion": partial(social_workloads.contagion, social_workloads.friends(100_000), 1),
        **{
            f"{size:,}: {name}": partial(together_costs.play, model, size)
            for name, model in together_costs.CROWDS.items()
            for size in (10_000, 100_000)
        },
        "sweep of weights": partial(
            ns.sweep_points, w.DECAY, weights, "mood.mean", days=1, agents=10_000, progress=False
        ),
        "sweep of points": experiment_costs.household_sweep(10_000, 2),
    }


def serve(checkout):
    """Prints the jobs' names, and then the seconds that each job takes as it is asked for."""
    sys.path.insert(0, f"{checkout}/build/dev/tests/cpp")
    known = jobs()
    print(*known, sep=";", flush=True)
    for line in sys.stdin:
        began = time.perf_counter()
        known[line.strip()]()
        print(time.perf_counter() - began, flush=True)


def start(checkout):
    command = [checkout / ".venv/bin/python", HERE, checkout, "--serve"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def seconds(server, name):
    print(name, file=server.stdin, flush=True)
    return float(server.stdout.readline())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checkout", type=Path)
    parser.add_argument("words", nargs="*", help="run only the jobs whose names hold one of these")
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_intermixed_args()
    if arguments.serve:
        return serve(arguments.checkout)
    with start(HERE.parents[2]) as ours, start(arguments.checkout) as theirs:
        names, _ = (server.stdout.readline().strip().split(";") for server in (ours, theirs))
        print(f"{f'median of {arguments.rounds}':<40}{'this, ms':>10}{'other':>10}{'ratio':>8}")
        for name in names:
            if arguments.words and not any(word in name for word in arguments.words):
                continue
            # A machine's speed drifts, so each ratio is of one turn, which each begins as often.
            took = {ours: [], theirs: []}
            for turn in range(arguments.rounds):
                for server in (ours, theirs) if turn % 2 else (theirs, ours):
                    took[server].append(seconds(server, name))
            new, old = (1e3 * median(each) for each in took.values())
            ratio = median(map(operator.truediv, *took.values()))
            print(f"{name:<40}{new:>10.1f}{old:>10.1f}{ratio:>8.2f}", flush=True)
    return None


if __name__ == "__main__":
    main()
