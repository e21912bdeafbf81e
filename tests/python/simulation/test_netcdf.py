"""Results survive `to_netcdf` with the writer that xarray picks by itself."""

import pytest
import xarray as xr

import needsim as ns

HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"


def assert_survives(dataset, path):
    dataset.to_netcdf(path)
    assert path.read_bytes().startswith(HDF5_SIGNATURE)
    xr.testing.assert_identical(xr.load_dataset(path), dataset)


@pytest.mark.parametrize("name", ["énergie", "голод", "空腹", "भूख"])
def test_names_in_any_script_survive(tmp_path, name):
    model = ns.Model(
        needs=[ns.Need(name, decay=0.1)],
        actions=[ns.Action(f"{name}_2", rates={name: 1}, minutes=30)],
    )
    swept = ns.sweep(model, {f"{name}.decay": [0.1, 0.2]}, f"{name}.mean", days=0.1)
    assert_survives(swept, tmp_path / "sweep.nc")
    assert f"{name}.mean".encode() in (tmp_path / "sweep.nc").read_bytes()
    assert_survives(ns.Simulation(model, 2).run(hours=2).history, tmp_path / "history.nc")


@pytest.mark.parametrize("worlds", [1, 2])
@pytest.mark.parametrize("example", ["basic", "household"])
@pytest.mark.parametrize(("hours", "record"), [(2, 0), (1e-3, 0), (1e-3, "all"), (2, "all")])
def test_a_history_survives_even_if_empty(tmp_path, example, worlds, hours, record):
    sim = ns.Simulation(ns.example(example), 2, worlds=worlds)
    assert_survives(sim.run(hours=hours, record=record).history, tmp_path / "history.nc")
