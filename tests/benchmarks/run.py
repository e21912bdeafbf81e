"""Prints needsim's speed and memory figures, each a ratio within this run where it has a target.

After tests/run:  .venv/bin/python tests/benchmarks/run.py [--scale 0.01] [SECTION ...]
"""

import argparse
import importlib
import os

SECTIONS = (
    "peer",
    "scaling",
    "memory",
    "equation",
    "plan",
    "populations",
    "together",
    "experiment",
    "fit",
    "explore",
)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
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
    for section in arguments.sections or SECTIONS:
        print(f"\n{section} costs")
        for label, figure, target in importlib.import_module(f"{section}_costs").measure(
            arguments.scale
        ):
            print(f"  {label:<72} {figure:>10,.2f}  {target}", flush=True)


if __name__ == "__main__":
    main()
