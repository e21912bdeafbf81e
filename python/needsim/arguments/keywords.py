"""Calls whose arguments need their names, as the name gives the unit."""

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

_Method = TypeVar("_Method", bound=Callable[..., Any])


def keywords_only(example: str) -> Callable[[_Method], _Method]:
    """A decorator for a keyword-only method, so that a positional argument's error has the fix."""

    def decorate(method: _Method) -> _Method:
        @functools.wraps(method)
        def checked(self: object, /, *positional: object, **keywords: object) -> object:
            if positional:
                raise TypeError(f"an argument has no name; give each by keyword, as in {example}")
            return method(self, **keywords)

        return cast(_Method, checked)

    return decorate
