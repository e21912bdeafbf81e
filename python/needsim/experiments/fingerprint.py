"""Digests of values, which are equal in every process for values that were made alike.

A pickle will not do: its bytes depend on which objects are shared and on the order of sets, and it
names a class where a change to that class's code changes the results.
"""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import linecache
import re
import types
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from needsim.base.libraries import is_library, package_of
from needsim.model import Model
from needsim.population import Population
from needsim.town import Town

#: The `metadata` of a dataclass's field on which no result depends.
INCIDENTAL = {"incidental": True}

_SCALARS = (type(None), bool, int, float, complex, str, bytes, types.EllipsisType)
# Other special names are Python's bookkeeping, or only make the state that is read anyway.
_SPECIAL_METHODS = ("__call__", "__getattr__", "__getitem__")


class Fingerprints:
    """Takes digests. An object keeps the one that it had when it was first seen."""

    def __init__(self) -> None:
        # The object is held so that no other takes its id.
        self._seen: dict[int, tuple[object, str]] = {}

    def of(self, value: object) -> str:
        """32 hexadecimal digits."""
        if type(value) in _SCALARS:
            return _digest(ascii(value).encode())
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return _digest(f"{value.dtype}{value.shape}".encode(), np.ascontiguousarray(value))
        if id(value) not in self._seen:
            self._seen[id(value)] = value, "cycle"
            parts = [self.of(part) for part in self._parts(value)]
            self._seen[id(value)] = value, _digest(" ".join(parts).encode())
        return self._seen[id(value)][1]

    def _parts(self, value: Any) -> list[object]:
        kind = type(value)
        if kind in (tuple, list):
            return ["sequence", *value]
        if kind in (dict, types.MappingProxyType):
            return ["mapping", *value, *value.values()]
        if kind in (set, frozenset):
            return ["set", *sorted(map(self.of, value))]
        if isinstance(value, Population):
            return ["population", value._fingerprint]
        if isinstance(value, Town):
            return ["town", value.fingerprint]
        if isinstance(value, Model):
            return ["model", telling_fields(value._as_traced())]
        if dataclasses.is_dataclass(kind) and package_of(kind.__module__) == "needsim":
            return [kind.__name__, telling_fields(value)]
        return _code_parts(value) or _state_parts(value)


def telling_fields(instance: Any) -> dict[str, object]:
    """The fields of a dataclass, but for those that are INCIDENTAL."""
    fields = dataclasses.fields(instance)
    return {f.name: getattr(instance, f.name) for f in fields if "incidental" not in f.metadata}


def _digest(*chunks: Any) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()[:32]


def _code_parts(value: Any) -> list[object]:
    """What decides how code behaves, without its file and line numbers. Empty for data."""
    match value:
        case types.ModuleType():
            return ["module", value.__name__]
        case types.CodeType():
            return [value.co_code, value.co_consts, value.co_names, value.co_exceptiontable]
        case types.FunctionType():
            return list(_function_parts(value))
        case types.MethodType():
            return [value.__func__, value.__self__]
        case property():
            return [value.fget]
        case functools.cached_property():
            return [value.func]
        case type() if is_library(value.__module__) and not _is_equation(value):
            return [package_of(value.__module__), value.__qualname__]
        case type():
            members = {
                name: member
                for name, member in sorted(vars(value).items())
                if name in _SPECIAL_METHODS or not name.startswith(("__", "_abc_"))
            }
            return [value.__name__, value.__bases__, members]
    # A static or class method, or a function behind a cache or a compiler.
    wrapped = getattr(value, "__wrapped__", None)
    return [wrapped] if isinstance(wrapped, types.FunctionType) else []


def _function_parts(function: types.FunctionType) -> Iterator[object]:
    yield from (function.__code__, function.__defaults__, function.__kwdefaults__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # It is not yet assigned.
            yield cell.cell_contents
    if is_library(function.__globals__.get("__name__")):
        return
    names = sorted(set(_names_in(function.__code__)))
    scopes = [{name: function.__globals__[name] for name in _globals_of(function, names)}]
    for scope in scopes:
        for found in (scope[name] for name in names if name in scope):
            yield found
            is_own_module = isinstance(found, types.ModuleType) and not is_library(found.__name__)
            if is_own_module and all(vars(found) is not other for other in scopes):
                scopes.append(vars(found))


def _names_in(code: types.CodeType) -> Iterator[str]:
    """The globals and the attributes that `code` names."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _globals_of(function: types.FunctionType, names: list[str]) -> list[str]:
    """Those of `names` that its module has, unless its text has one only after a dot."""
    code = function.__code__
    numbers = {number for _, _, number in code.co_lines() if number}
    last = max(numbers, default=0)
    text = "".join(linecache.getlines(code.co_filename)[code.co_firstlineno - 1 : last])
    attributes = {*re.findall(r"\.(\w+)", text)} - {*re.findall(r"(?<![\w.])\w+", text)}
    return [name for name in names if name in function.__globals__ and name not in attributes]


def _state_parts(value: object) -> list[object]:
    """What pickle would keep of an object; of one that it cannot, such as a lock, the type."""
    try:
        reduced = value.__reduce_ex__(4)
    except Exception:
        reduced = ()
    if isinstance(reduced, str):
        return [type(value), reduced]
    return [type(value), *(list(part) if isinstance(part, Iterator) else part for part in reduced)]


def _is_equation(kind: type) -> bool:
    return hasattr(kind, "get_equation_raw_level") and package_of(kind.__module__) != "needsim"
