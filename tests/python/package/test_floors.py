"""The packages form floors: each imports only those before it, as the layers of the core do."""

import ast
import inspect
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

import needsim as ns
from needsim.lending import LENT

PACKAGE = Path(ns.__file__).parent
SOURCES = {
    path.relative_to(PACKAGE): ast.parse(path.read_text(encoding="utf-8"))
    for path in sorted(PACKAGE.rglob("*.py"))
}
FLOORS = [
    *("_core", "errors", "base", "arguments", "equation_fields", "equation"),
    *("model", "curves", "tracing", "unity", "population", "town", "diaries", "examples"),
    *("simulation", "experiments", "testing", "fitting", "moods", "diagnosis", "display"),
    *("plotting", "exploring", "rl", "lending", "__init__", "cli", "__main__"),
]


def floor_of(path: Path) -> str:
    return path.parts[0].removesuffix(".py")


def imported_floors(tree: ast.AST, path: Path) -> set[str]:
    """Of every import, in a function or under TYPE_CHECKING too."""
    names = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            names += [alias.name.split(".") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            start = ["needsim", *path.parts][: -node.level] if node.level else []
            module = node.module.split(".") if node.module else []
            names += [[*start, *module, alias.name] for alias in node.names]
    inside = [name[1] if name[1:] else "" for name in names if name[0] == "needsim"]
    return {name if name in FLOORS else "__init__" for name in inside}


@pytest.mark.parametrize(
    ("code", "floor"),
    [
        ("def f():\n    from needsim.display.plots import canvas", "display"),
        ("if TYPE_CHECKING:\n    import needsim.fitting.result", "fitting"),
        ("from needsim import testing", "testing"),
        ("from needsim import Model", "__init__"),
        ("import needsim", "__init__"),
        ("from ..cli import main", "cli"),
        ("from . import files", "model"),
    ],
)
def test_every_way_to_import_is_seen(code: str, floor: str) -> None:
    assert imported_floors(ast.parse(code), Path("model/model.py")) == {floor}


def test_each_module_lies_on_a_floor() -> None:
    assert {floor_of(path) for path in SOURCES} == set(FLOORS) - {"_core"}


def test_a_floor_imports_only_those_before_it() -> None:
    upward = [
        f"{path} imports {floor}"
        for path, tree in SOURCES.items()
        for floor in imported_floors(tree, path)
        if FLOORS.index(floor) > FLOORS.index(floor_of(path))
    ]
    assert upward == []


def test_the_methods_that_are_only_a_docstring_are_those_that_are_lent() -> None:
    declared = {
        (owner.name, method.name)
        for path, tree in SOURCES.items()
        if "empty-body" in (PACKAGE / path).read_text(encoding="utf-8")
        for owner in tree.body
        if isinstance(owner, ast.ClassDef)
        for method in owner.body
        if isinstance(method, ast.FunctionDef) and ast.get_docstring(method) and not method.body[1:]
    }
    assert declared == {(owner.__name__, name) for owner, name in LENT}


@pytest.mark.parametrize(("owner", "name"), LENT)
def test_a_lent_method_has_the_parameters_of_its_function(owner: type, name: str) -> None:
    method, function = getattr(owner, name), pkgutil.resolve_name(LENT[owner, name])
    declared, taken = ([*inspect.signature(each).parameters] for each in (method, function))
    assert declared[1:] == taken[1:]
    assert method.__qualname__ == f"{owner.__name__}.{name}"
    assert method.__doc__


def test_a_wrong_argument_names_the_lent_method() -> None:
    with pytest.raises(TypeError, match=r"Model.plot_curves\(\) got an unexpected keyword"):
        ns.example("basic").plot_curves(colour="red")


def test_importing_needsim_loads_no_heavy_library() -> None:
    code = "import sys, needsim; print(*sys.modules)"
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    loaded = set(run.stdout.split())
    assert "needsim.lending" in loaded
    assert not loaded & {"matplotlib", "pandas", "scipy", "xarray", "needsim.display"}
