"""Prints needsim's speed and memory figures, each a ratio within this run where it has a target.

tests/benchmarks/run [--targets] [--scale 0.01] [SECTION ...]

A section is a module NAME_costs.py. Its `targets(scale)` gives the rows that have an aim as well
as a bound, and its `measure(scale)` the rest. A row is (label, figure, target), where the target
reads like ">= 1.6, aim 2.4" or "<= 300", or is empty.
"""

import argparse
import importlib
import operator
import os

SECTIONS = (
    "days",
    "peer",
    "together",
    "town",
    "formula",
    "equation",
    "policy",
    "game",
    "shipping",
    "learning",
    "scaling",
    "memory",
    "table",
    "diagnosis",
    "model",
    "plan",
    "populations",
    "experiment",
    "fit",
    "survey",
    "mood",
    "contrast",
    "explore",
)
RELATIONS = {">=": operator.ge, "<=": operator.le}


def judged(figure, target):
    """The target, and whether the figure meets it."""
    if not target:
        return ""
    must, _, aim = target.partition(", aim ")
    relation, bound = must.split()
    verdict = "holds" if RELATIONS[relation](figure, float(bound)) else "MISSED"
    if aim and RELATIONS[relation](figure, float(aim)):
        verdict = "holds, and meets the aim"
    return f"{f'must be {target}':<26}{verdict}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("--targets", action="store_true", help="only the rows that have an aim")
    parser.add_argument(
        "--scale", type=float, default=1.0, help="the part of the full sizes to run"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()!r}")
    # Every peer gets one thread. These are read when their libraries load.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    os.environ["NPROC"] = "1"

    import needsim as ns

    print(", ".join(f"{name} {text}" for name, text in ns.build_info().items()))
    if arguments.scale < 1:
        print(f"The targets are for the full sizes, and this is {arguments.scale:g} of them.")
    wanted = ["targets"] if arguments.targets else ["targets", "measure"]
    for section in arguments.sections or SECTIONS:
        module = importlib.import_module(f"{section}_costs")
        parts = [getattr(module, name) for name in wanted if hasattr(module, name)]
        if parts:
            print(f"\n{section} costs")
        for part in parts:
            for label, figure, target in part(arguments.scale):
                print(f"  {label:<72} {figure:>10,.2f}  {judged(figure, target)}", flush=True)


if __name__ == "__main__":
    main()
