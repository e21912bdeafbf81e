"""Programs that follow the last release's manual keep working."""

import shutil
import subprocess
import sys
import types
from functools import partial
from pathlib import Path

import distributed
import pytest
from matplotlib import pyplot, rc_context

EXAMPLES = Path(__file__).parents[1] / "released_examples"
PAGES = sorted(EXAMPLES.glob("*.txt"))
#: By default, Dask serves a dashboard to the whole network on a fixed port.
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0", "dashboard": False},
}


def test_no_page_is_missing():
    assert len(PAGES) == 20


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_released_pages_examples_run_and_their_assertions_hold(page, tmp_path, monkeypatch):
    script = types.ModuleType("__main__")
    monkeypatch.setitem(sys.modules, "__main__", script)  # Where pickle looks for its classes.
    monkeypatch.setattr(distributed, "LocalCluster", partial(distributed.LocalCluster, **LOOPBACK))
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    try:
        with rc_context():
            exec(compile(page.read_text(encoding="utf-8"), str(page), "exec"), vars(script))
    finally:
        pyplot.close("all")


def test_the_released_test_file_passes_under_pytest(tmp_path):
    shutil.copy(EXAMPLES / "testing.txt", tmp_path / "test_household.py")
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
