"""Tells installed code from the user's own."""

import sys
from pathlib import PurePath


def package_of(module: str | None) -> str:
    """The first part of a module's name."""
    return (module or "").partition(".")[0]


def is_library(module: str | None) -> bool:
    """Whether a module is installed, rather than being the user's work in progress."""
    if module == "__main__":
        return False
    file = getattr(sys.modules.get(module or ""), "__file__", None) or ""
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(PurePath(file).parts)
    return is_installed or package_of(module) in {"needsim", *sys.stdlib_module_names}
