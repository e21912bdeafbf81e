"""The public names of needsim, each without the package's own, such as "curves.Power"."""

import inspect
import pkgutil
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

import needsim as ns

_API_PAGE = Path(__file__).parents[2] / "docs/reference/api.md"
#: The names on the API page.
LISTED = re.findall(r"(?m)^   ([\w.]+)$", _API_PAGE.read_text("utf-8"))
#: The functions, classes and modules that the code exports.
EXPORTED = {
    f"{module.__name__}.{name}".removeprefix("needsim."): getattr(module, name)
    for module in (ns, ns.curves, ns.unity, ns.testing)
    for name in module.__all__
    if name != "__version__"
}


def with_members(names: Iterable[str]) -> dict[str, Any]:
    """What each name stands for, and each method and property that needsim gives such a class."""
    things = {}
    for name in names:
        thing = things[name] = pkgutil.resolve_name(f"needsim.{name}")
        for owner in thing.__mro__ if inspect.isclass(thing) else ():
            for member, value in vars(owner).items():
                is_ours = owner.__module__.startswith("needsim") and not member.startswith("_")
                is_property = isinstance(value, property | cached_property)
                if is_ours and (is_property or inspect.isroutine(value)):
                    things[f"{name}.{member}"] = getattr(thing, member)
    return things
