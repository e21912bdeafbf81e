"""Tells the user's code from the libraries that it calls, and names a line of it."""

from __future__ import annotations

import inspect
import linecache
import os
import traceback
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import NamedTuple

from needsim.base.libraries import is_library, package_of

_LONGEST_LINE = 100
_LONGEST_ERROR = 300


class Line(NamedTuple):
    """A line of the user's code."""

    file: str
    number: int

    @classmethod
    def of(cls, code: CodeType, number: int | None = None) -> Line:
        """That line of a function, or else its first."""
        return cls(code.co_filename, number or code.co_firstlineno)

    @property
    def source(self) -> str:
        """Its text, if that is to be had."""
        return linecache.getline(self.file, self.number).strip()

    def __str__(self) -> str:
        # Without the folders, since a model file may come to hold it.
        place = f"{os.path.basename(self.file)}, line {self.number}"
        return f"{place}, `{self.source[:_LONGEST_LINE]}`" if self.source else place


class UsersCode:
    """The code that is not installed, and that of the packages which define an equation."""

    def __init__(self, equation: object) -> None:
        self._packages = {package_of(kind.__module__) for kind in type(equation).__mro__}
        self._packages -= {"needsim", "builtins", "abc", "typing"}
        self._known: dict[str | None, bool] = {}

    def runs_in(self, frame: FrameType) -> bool:
        """Whether a frame is of such code."""
        module = frame.f_globals.get("__name__")
        if module not in self._known:
            self._known[module] = package_of(module) in self._packages or not is_library(module)
        return self._known[module]

    def current_frame(self) -> FrameType | None:
        """The innermost frame of such code that the tracer has called."""
        return next(filter(self.runs_in, frames()), None)

    def current_line(self) -> Line | None:
        """Its line."""
        frame = self.current_frame()
        return frame and Line.of(frame.f_code, frame.f_lineno)

    def told(self, error: Exception) -> str:
        """An exception, after the innermost such line that it came through."""
        steps = traceback.walk_tb(error.__traceback__)
        lines = [Line.of(frame.f_code, number) for frame, number in steps if self.runs_in(frame)]
        raised = f"raised {type(error).__name__}: {error}".removesuffix(": ")[:_LONGEST_ERROR]
        return f"{lines[-1]}: {raised}" if lines else raised


def frames() -> Iterator[FrameType]:
    """The calls that are under way within a traced method, the innermost first."""
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") != "needsim.tracing.tracer":
        yield frame
        frame = frame.f_back
