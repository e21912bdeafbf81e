"""Watches the user's code as it is traced, for what a trace would freeze: chance, clocks, memory.

Python's profiling hook shows each function as it is first called. What it reads from outside is
noted then, and must be the same afterwards.
"""

from __future__ import annotations

import functools
import hashlib
import inspect
import io
import pickle
import random
import sys
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple

from needsim.equation_fields import attributes_of, is_cached
from needsim.tracing.branches import Impure
from needsim.tracing.places import Line, UsersCode
from needsim.tracing.reads import (
    Read,
    line_asking_the_date,
    line_that_may_draw,
    reads_in,
    rebound_in,
    tests_for_true,
)
from needsim.tracing.stand_ins import STAND_INS
from needsim.tracing.symbols import Symbol

_RANDOM = (
    "draws a random number, which would be drawn once and kept; declare a parameter such as "
    '"uniform(0, 1)", which each agent draws for itself, and read that'
)
_CLOCK = "reads the computer's clock, which would be read once and kept; read agent.time"
_DATES = ("datetime.now", "datetime.utcnow", "datetime.today", "date.today")
#: Of more bytes than this, nothing is looked at again once the model is built.
_MOST_RECHECKED = 100_000


class Digest(NamedTuple):
    """What an object held at one time, within this process."""

    sum: bytes
    size: int


class Input(NamedTuple):
    """Something from outside that the user's code reads, and what it held at first."""

    name: str
    line: Line
    get: Callable[[], object]
    digest: Digest

    @property
    def has_changed(self) -> bool:
        """Whether it now holds something else."""
        return digest_of(self.get()) != self.digest


class _Pickler(pickle.Pickler):
    def persistent_id(self, thing: Any) -> Hashable:
        if type(thing) is Symbol:
            return id(thing.node)
        if isinstance(thing, FunctionType):
            return id(thing.__code__)
        return id(thing) if isinstance(thing, type | ModuleType) else None


def digest_of(thing: object) -> Digest:
    """As much of it as can be pickled."""
    stream = io.BytesIO()
    pickler = _Pickler(stream)
    try:
        pickler.dump(thing)
    except Exception:  # Pickling can raise anything.
        stream.write(type(thing).__qualname__.encode())
    return Digest(hashlib.sha256(stream.getbuffer()).digest(), stream.tell())


class Watch:
    """Lasts for one trace. Meanwhile the user's modules have STAND_INS for some built-ins.

    Attributes:
        needs_plain_truths: Whether the code has `is True`, which no Symbol can answer.
    """

    def __init__(self, users_code: UsersCode) -> None:
        self._users_code = users_code
        self._inputs: dict[Hashable, Input] = {}
        self._equations: list[object] = []
        self._attributes: dict[str, Line] = {}
        #: For each function seen or defined by one, the names of its closure that outlast a call.
        self._lasting: dict[CodeType, set[str]] = {}
        self._seen: set[CodeType] = set()
        #: The functions that may come to be called. A frame does not show their defaults.
        self._functions: dict[CodeType, FunctionType] = {}
        self._closures: dict[str, Line] = {}
        self._rebound: set[str] = set()
        self._lent: list[tuple[dict[str, Any], str]] = []
        self._found: Impure | None = None
        self.needs_plain_truths = False

    @contextmanager
    def over(self, equation: object) -> Iterator[None]:
        """Watches a call of one of its methods."""
        if not any(equation is known for known in self._equations):
            self._equations.append(equation)
            for kind in type(equation).__mro__:
                for member in vars(kind).values():
                    self._expect(member)
            for name in self._attributes:
                self._note_attribute(equation, name)
        profiler: Any = sys.getprofile()
        sys.setprofile(self._notice)
        try:
            yield
        finally:
            if callable(profiler) or profiler is None:
                sys.setprofile(profiler)
            else:  # cProfile's own.
                sys.setprofile(None)
                getattr(profiler, "enable", lambda: None)()

    def check(self) -> None:
        """Raises Impure if anything seen so far would be frozen."""
        if self._found is not None:
            raise self._found
        changed = [
            (each.name, each.line, each.get())
            for each in self._inputs.values()
            if each.has_changed or _is_used_up(each.get())
        ]
        changed += [
            (name, line, None) for name, line in self._closures.items() if name in self._rebound
        ]
        for name, line, thing in changed:
            if _is_generator(thing):
                raise Impure(line, _RANDOM)
            raise Impure(
                line,
                f"reads {name}, which the equation itself changes, and no such change is made in "
                "a run; use a local variable, or keep that state in an Attribute of the model",
            )

    def inputs_of(self, equation: object) -> list[Input]:
        """What the trace has taken in from `equation` and from globals, if it is small."""
        inputs = [each for key, each in self._inputs.items() if isinstance(key, _Outer)]
        for name, line in self._attributes.items():
            if not is_cached(equation, name):
                inputs.append(_input(f"self.{name}", line, _attribute(equation, name)))
        return [each for each in inputs if each.digest.size <= _MOST_RECHECKED]

    def close(self) -> None:
        """Leaves the user's modules as they were."""
        for scope, name in self._lent:
            if scope.get(name) is STAND_INS[name]:
                del scope[name]

    def _notice(self, frame: FrameType, event: str, called: Any) -> None:
        if event == "call":
            if frame.f_code is _SEEDING and frame.f_locals["a"] is None and self._found is None:
                self._find(frame, _RANDOM)
            if frame.f_code not in self._seen and self._users_code.runs_in(frame):
                self._seen.add(frame.f_code)
                if frame.f_code.co_flags & inspect.CO_OPTIMIZED and not _is_importing(frame):
                    self._meet(frame)
        elif event == "c_call" and self._found is None:
            name = called.__qualname__
            is_clock = name in _DATES or (called.__module__ == "time" and name != "sleep")
            if getattr(called, "__self__", None) is _COMMON_GENERATOR or name == "urandom":
                self._find(frame, _RANDOM)
            elif is_clock and self._users_code.runs_in(frame):
                self._find(frame, _CLOCK)

    def _find(self, frame: FrameType, problem: str) -> None:
        if not _is_importing(frame):
            self._found = Impure(self._users_code.current_line(), problem)

    def _meet(self, frame: FrameType) -> None:
        code, scope = frame.f_code, frame.f_globals
        lasting = self._lasting.setdefault(code, set(code.co_freevars))
        for inner in code.co_consts:
            if isinstance(inner, CodeType):
                self._lasting.setdefault(inner, lasting & set(inner.co_freevars))
        self._rebound |= rebound_in(code) & lasting
        self.needs_plain_truths |= tests_for_true(code)
        if (number := line_asking_the_date(code)) is not None:
            self._found = self._found or Impure(Line.of(code, number), _CLOCK)
        if (number := line_that_may_draw(code)) is not None:
            self._note("NumPy's generator", "np.random", Line.of(code, number), _numpys_generator)
        if code in self._functions:
            self._note_defaults(self._functions[code])
        for read in reads_in(code):
            name, line = read.names[0], Line.of(code, read.line)
            if read.scope == "self":
                self._attributes.setdefault(name, line)
                for equation in self._equations:
                    self._note_attribute(equation, name)
            elif read.scope == "closure" and name in lasting:
                self._closures.setdefault(name, line)
                self._note_outer({name: frame.f_locals.get(name)}, read, line)
            elif read.scope == "global" and name in STAND_INS:
                if name not in scope:
                    scope[name] = STAND_INS[name]
                    self._lent.append((scope, name))
            elif read.scope == "global":
                self._note_outer(scope, read, line)

    def _expect(self, thing: object) -> None:
        function = thing.__func__ if type(thing) in (staticmethod, classmethod) else thing  # type: ignore[attr-defined]
        if type(function) is FunctionType:
            self._functions[function.__code__] = function

    def _note_defaults(self, function: FunctionType) -> None:
        """A default outlasts a call, as in `def smoothed(x, seen=[])`."""
        code = function.__code__
        names = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(names, reversed(function.__defaults__ or ()), strict=False))
        defaults.update(function.__kwdefaults__ or {})
        for name in defaults:
            self._note((code, name), name, Line.of(code), functools.partial(defaults.get, name))

    def _note_outer(self, scope: dict[str, Any], read: Read, line: Line) -> None:
        """Follows a name through modules, classes and functions, to the thing that is read."""
        get: Callable[[], object] = functools.partial(scope.get, read.names[0])
        key, count = _Outer(id(scope), read.names[0]), 1
        while isinstance(owner := get(), _NAMESPACES) and count < len(read.names):
            name = read.names[count]
            if isinstance(owner, ModuleType) and not hasattr(owner, name):  # It may load lazily.
                break
            get, key, count = _attribute(owner, name), _Outer(id(owner), name), count + 1
        if not any(get() is equation for equation in self._equations):
            self._note(key, ".".join(read.names[:count]), line, get)

    def _note_attribute(self, equation: object, name: str) -> None:
        if not is_cached(equation, name):
            line = self._attributes[name]
            self._note(
                (id(equation), name, "self"), f"self.{name}", line, _attribute(equation, name)
            )

    def _note(self, key: Hashable, name: str, line: Line, get: Callable[[], object]) -> None:
        if key not in self._inputs:
            self._inputs[key] = _input(name, line, get)
            self._expect(get())


class _Outer(NamedTuple):
    owner: int
    name: str


_COMMON_GENERATOR = random.random.__self__  # type: ignore[attr-defined]
_SEEDING = random.Random.seed.__code__
_NAMESPACES = (ModuleType, type, FunctionType)


def _input(name: str, line: Line, get: Callable[[], object]) -> Input:
    return Input(name, line, get, digest_of(get()))


def _attribute(owner: object, name: str) -> Callable[[], object]:
    """Reads it without running any property, which is watched when it is called."""

    def get() -> object:
        if name == "__dict__":
            return attributes_of(owner)
        found = inspect.getattr_static(owner, name, None)
        return getattr(owner, name, None) if inspect.ismemberdescriptor(found) else found

    return get


def _numpys_generator() -> object:
    import numpy.random

    return numpy.random.random


def _is_generator(thing: object) -> bool:
    owner = type(getattr(thing, "__self__", thing))
    return any("random" in kind.__module__.split(".") for kind in owner.__mro__)


def _is_used_up(thing: object) -> bool:
    return isinstance(thing, Iterator) and not isinstance(thing, io.IOBase)


def _is_importing(frame: FrameType | None) -> bool:
    """Whether it runs for an import that the traced code has begun."""
    while frame and frame.f_globals.get("__name__") != "needsim.tracing.tracer":
        if frame.f_code.co_filename.startswith("<frozen importlib"):
            return True
        frame = frame.f_back
    return False
