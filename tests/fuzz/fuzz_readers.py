"""Fuzzes the model and Unity readers: any input must load, or raise ModelError.

    pip install atheris
    python tests/fuzz/fuzz_readers.py model CORPUS_FOLDER -max_total_time=120

The first argument is `model` or `unity`, and the rest go to libFuzzer. Put a few valid files in
the corpus folder first, and keep it outside the checkout.
"""

import contextlib
import sys
import tempfile
from pathlib import Path

import atheris

import needsim as ns


def read_model(path):
    try:
        model = ns.Model.load(path)
    except ns.ModelError:
        return
    for name in ("again.toml", "again.json"):
        model.save(path.with_name(name))
        assert ns.Model.load(path.with_name(name)) == model


def read_unity(path):
    with contextlib.suppress(ns.ModelError):
        ns.Model(drive_types=[ns.unity.load_drive_type(path)])
    try:
        curves = ns.unity.load_curves(path)
    except ns.ModelError:
        return
    for _, curve in curves:
        curve([-1.5, 0, 0.3, 1, 2.5])
        assert len(ns.unity.load_curve(ns.unity.dump_curve(curve)).keys) == len(curve.keys)


def main():
    read = {"model": read_model, "unity": read_unity}[sys.argv.pop(1)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "input"

        def one_input(data):
            path.write_bytes(data)
            read(path)

        atheris.instrument_all()  # Its import hook does not see an editable install.
        atheris.Setup(sys.argv, one_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
