"""What `help()` and Shift-Tab show of the public calls."""

import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar

_Documented = TypeVar("_Documented", bound=Callable[..., Any])
_ENTRY = re.compile(r"^(\w+) : .*(?:\n +\S.*)*", re.MULTILINE)

#: The `__signature__` of a class that only needsim makes, whose constructor is private.
NO_ARGUMENTS = inspect.Signature()


def sharing(entries: str) -> Callable[[_Documented], _Documented]:
    """A decorator for calls that share parameters, so that each is explained once.

    A docstring's line `{shared}` becomes the NumPy-style `entries` of those of the call's
    parameters that have no entry of their own.
    """
    shared = {entry[1]: entry[0] for entry in _ENTRY.finditer(entries)}

    def fill(documented: _Documented) -> _Documented:
        text = inspect.cleandoc(documented.__doc__ or "")  # `python -OO` drops docstrings.
        own = _ENTRY.findall(text)
        taken = inspect.signature(documented).parameters
        lacking = [shared[name] for name in taken if name in shared and name not in own]
        documented.__doc__ = text.replace("{shared}", "\n".join(lacking))
        return documented

    return fill


class WithoutAnnotations:
    """The `__signature__` of dataclasses whose annotations are needsim's own checks."""

    def __get__(self, instance: object, owner: Any) -> inspect.Signature | None:
        if instance is not None:  # A curve is callable itself.
            return None
        _, *fields = inspect.signature(owner.__init__).parameters.values()
        return inspect.Signature([field.replace(annotation=field.empty) for field in fields])
