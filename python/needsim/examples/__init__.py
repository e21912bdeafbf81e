"""The models that ship with needsim: one TOML file each, in this folder."""

from __future__ import annotations

from importlib.resources import as_file, files
from importlib.resources.abc import Traversable

from needsim.base.spelling import shown, suggestion
from needsim.errors import ModelError
from needsim.examples import time_use
from needsim.examples.towns import made_up_town
from needsim.model import Model

__all__ = ["example", "made_up_town", "time_use"]


def example(name: str) -> Model:
    """One of the models that ship with needsim.

    Parameters
    ----------
    name : str
        "basic", "colony", "house", "household", "time_use", "town", "two_process_sleep" or
        "village".

    Returns
    -------
    Model

    Raises
    ------
    ModelError
        If there is no such example.

    Examples
    --------
    >>> import needsim as ns
    >>> model = ns.example("household")
    >>> model.drive_names
    ['hunger', 'energy', 'social', 'fun']
    >>> model.action_names
    ['eat', 'sleep', 'chat', 'play']
    """
    with as_file(_file(name)) as path:
        return Model.load(path)


def example_names() -> list[str]:
    """The names that `example` takes, in alphabetical order."""
    names = (entry.name for entry in files(__name__).iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def example_text(name: str) -> str:
    """The TOML file of a shipped model, comments included, to start a model of your own from."""
    return _file(name).read_text(encoding="utf-8")


def _file(name: str) -> Traversable:
    names = example_names()
    if name not in names:
        raise ModelError(f"unknown example {shown(name)}{suggestion(str(name), names)}")
    return files(__name__) / f"{name}.toml"


def __dir__() -> list[str]:
    return __all__
