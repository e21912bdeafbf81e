import matplotlib
import pytest
from matplotlib import pyplot

import needsim as ns

matplotlib.use("agg")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="session")
def household():
    return ns.example("household")


@pytest.fixture(scope="session")
def timetable():
    """Everybody works from 09:00 to 12:00 and sleeps from 22:00 to 06:00. It starts at 08:00."""

    def daily(name, hour, minutes):
        return ns.Action(name, on_finish={"duty": 1e-9}, when=f"hour == {hour}", minutes=minutes)

    return ns.Model(
        step_minutes=30,
        needs=[ns.Need("duty", start=0.5), ns.Need("fun", decay=0.01)],
        actions=[daily("work", 9, 180), daily("sleep", 22, 480)],
    )
