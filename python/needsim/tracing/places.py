"""Tells the user's code from the libraries that it calls, and names a line of it."""

from __future__ import annotations

import linecache
import os
import sys
from types import CodeType, FrameType
from typing import NamedTuple

from needsim.base.libraries import is_library, package_of

_LONGEST_LINE = 100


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

    def current_line(self) -> Line | None:
        """The innermost such line that the tracer has called."""
        frames = self.frames()
        return Line.of(frames[0].f_code, frames[0].f_lineno) if frames else None

    def frames(self) -> list[FrameType]:
        """The frames of such code that the tracer has called, the innermost first."""
        found = []
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__name__") != "needsim.tracing.tracer":
            if self.runs_in(frame):
                found.append(frame)
            frame = frame.f_back
        return found
