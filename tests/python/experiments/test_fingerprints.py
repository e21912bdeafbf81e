import dataclasses
import sys
import types

import pytest

import needsim as ns
from needsim.experiments.fingerprint import Fingerprints

SOURCE = """
import dataclasses, functools, threading
import numpy as np
import needsim as ns
import settings

FLOOR = 1
UNREAD = 7
TAGS = {"bread", "milk", "eggs", "rice"}

@functools.cache
def helper(scale=2):
    return scale * FLOOR

def adder(step):
    return lambda level: level + step

class Base(ns.DriveTypeEquation):
    lock = threading.Lock()
    share = 0.25

    @property
    def spare(self):
        return 3

    @staticmethod
    def change_in_output_change(agent, drive_type, output_change, mapping):
        return 11 * (output_change.target in {"a", "b", "c"})

@dataclasses.dataclass
class Pantry(Base):
    full: float

    def get_equation_max(self, agent):
        return self.full + settings.extra

    def get_equation_raw_level(self, agent):
        return np.sqrt(sum(helper() for _ in TAGS))

pantry = Pantry(20)
pantry.more, pantry.table, pantry.itself = adder(5), np.arange(4000), pantry
model = ns.Model(drive_types=[ns.DriveType("worry", equation=pantry)])
"""


@pytest.fixture
def settings(monkeypatch):
    module = types.ModuleType("settings")
    module.extra = 0
    monkeypatch.setitem(sys.modules, "settings", module)
    return module


def fingerprint(source):
    names = {"__name__": "__main__"}
    exec(source, names)
    return Fingerprints().of(names["model"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Pantry(20)", "Pantry(21)"),
        ("self.full +", "self.full -"),
        ("np.sqrt", "np.cbrt"),
        ("FLOOR = 1", "FLOOR = 2"),
        ("scale=2", "scale=3"),
        ('"rice"', '"oats"'),
        ("share = 0.25", "share = 0.5"),
        ("return 3", "return 4"),
        ("return 11", "return 12"),
        ("adder(5)", "adder(6)"),
        ("np.arange(4000)", "np.arange(4000) * (np.arange(4000) != 2000)"),
        ("UNREAD = 7", "settings.extra = 1"),
    ],
)
def test_whatever_an_equation_reads_identifies_it(settings, old, new):
    assert fingerprint(SOURCE) != fingerprint(SOURCE.replace(old, new))


def test_comments_lines_and_unread_names_do_not(settings):
    edited = "# A note.\n\n" + SOURCE.replace("UNREAD = 7", "UNREAD = settings.other = 8")
    assert fingerprint(SOURCE) == fingerprint(edited)


def test_it_is_the_same_in_another_process_and_after_use(settings, python):
    done = python(
        "import sys, types; sys.modules['settings'] = types.ModuleType('settings')",
        SOURCE,
        """
        import pickle
        from needsim.experiments.fingerprint import Fingerprints

        settings.extra = 0
        ns.Simulation(model).run(hours=1)
        pickle.dumps(Pantry(1))
        print(Fingerprints().of(model))
        """,
    )
    assert done.stdout.strip() == fingerprint(SOURCE)


@dataclasses.dataclass
class Shop(ns.DriveTypeEquation):
    """Its code names neither the module of its settings nor what that holds."""

    shelves: int = 0

    def get_equation_max(self, agent):
        import settings

        tops = settings.tops[self.shelves]
        return tops[1] if agent["weekday"] == 5 and int(agent.hour) == 3 else tops[0]

    def get_equation_raw_level(self, agent):
        return agent["food"]

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        import settings

        return settings.extra * output_change.amount if output_change.timing == "on_finish" else 0


def worries(path, compiled, shelves=(0,)):
    equation = Shop()
    equation.compiled = compiled
    model = ns.Model(
        step_minutes=60,
        drive_types=[ns.DriveType("worry", equation=equation)],
        stocks=[ns.Stock("food", start=5)],
        actions=[ns.Action("shop", on_finish={"food": 1}, minutes=60)],
    )
    grid = {"worry.equation.shelves": shelves}
    swept = ns.sweep(model, grid, "worry.max", days=1, checkpoint=path)
    return swept["worry.max"].values.ravel().tolist()


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize("change", [{"tops": [(10, 20)]}, {"tops": [(20, 10)]}, {"extra": 1}])
def test_a_checkpoint_is_refused_once_a_setting_has_changed(settings, tmp_path, compiled, change):
    settings.tops = [(20, 20)]
    assert worries(tmp_path / "kept", compiled) == worries(tmp_path / "kept", compiled) == [75]
    vars(settings).update(change)
    with pytest.raises(ValueError, match="checkpoint.*differs in its model.*settings"):
        worries(tmp_path / "kept", compiled)


@pytest.mark.parametrize("compiled", [False, True])
def test_a_setting_that_only_one_point_reads_is_not_left_stale(settings, tmp_path, compiled):
    settings.tops = [(20, 20), (10, 10)]
    assert worries(tmp_path / "kept", compiled, [0, 1]) == [75, 50]
    settings.tops[1] = (25, 25)
    assert worries(tmp_path / "kept", compiled, [0, 1]) == [75, 80]


def test_a_compiled_equation_is_identified_by_its_trace_alone(settings):
    source = SOURCE.replace("share = 0.25", "share, compiled = 0.25, True")
    assert fingerprint(source) == fingerprint(source.replace("return 3", "return 4"))
    assert fingerprint(source) != fingerprint(source.replace("FLOOR = 1", "FLOOR = 2"))


def test_a_global_that_is_named_only_as_an_attribute_does_not_count(monkeypatch):
    before = Fingerprints().of(Shop())
    monkeypatch.setitem(globals(), "hour", 7)
    assert Fingerprints().of(Shop()) == before
