"""Compares a trace with the method that it was made from, on plain numbers."""

from __future__ import annotations

import functools
import gc
import math
import pickle
import random
from collections.abc import Mapping
from types import FunctionType, SimpleNamespace
from typing import Any

import numpy as np

from needsim.base.libraries import is_library
from needsim.tracing import nodes
from needsim.tracing.answers import Answer, Filled, answers
from needsim.tracing.arguments import Setting
from needsim.tracing.branches import UNSTEADY, NeedsPlainTruths, Trace, Untraceable
from needsim.tracing.evaluating import evaluated
from needsim.tracing.places import UsersCode
from needsim.tracing.sampling import Search
from needsim.tracing.subject import copied

_TOLERANCE = 1e-9
_NOISY_TRIALS = 64
_GENERATORS = {random.Random, np.random.Generator, np.random.RandomState}
_FURTHEST_GENERATOR, _LARGEST_HOLDER_BYTES = 5, 4096
_is_library = functools.cache(is_library)
_Fields = tuple[tuple[str, float], ...]


class _Exam:
    """The states for one trace, and what it gives in each. No code of the user's goes into it.

    Attributes
    ----------
    by_fields
        The states' places, under the fields' numbers that are not their own.
    """

    def __init__(self, trace: Trace, setting: Setting, fields: _Fields) -> None:
        self._trace, self._setting = trace, setting
        search = Search(trace, setting, dict(fields))
        self._order, self._leaves, self._columns = search.order, search.leaves, search.states()
        rows = zip(*(column.tolist() for column in self._columns.values()), strict=True)
        self.states = [Filled(dict(zip(self._columns, row, strict=True)), _one) for row in rows]
        values = evaluated(self._order, self._columns, setting)
        self.expected: list[float] = values[trace.result].tolist()
        self._routes: list[float] = values[trace.route].tolist()
        self._least = _TOLERANCE * min(1, max(filter(math.isfinite, [0, *map(abs, self.expected)])))
        computed = {node for run in trace.runs for node in run.computed if node.operands}
        self._is_regular = np.ones(len(self.states), bool)
        for node in computed:
            self._is_regular &= np.isfinite(values[node])
        self.by_fields: dict[_Fields, list[int]] = {}
        leaves = [(name, own, nodes.reading(f"self.{name}")) for name, own in fields]
        for at, state in enumerate(self.states):
            changed = ((n, type(own)(state[leaf])) for n, own, leaf in leaves if state[leaf] != own)
            self.by_fields.setdefault(tuple(changed), []).append(at)

    def fault(self, at: int) -> str | None:
        """What went wrong on the way that a state takes, if anything did."""
        if math.isnan(self._routes[at]):
            return None
        result = self._trace.runs[int(self._routes[at])].result
        return result.text if result.op in ("fault", "refuse") else None

    def allows(self, at: int, answer: Answer) -> bool:
        """Whether the plain method may give that in a state."""
        expected = self.expected[at]
        if isinstance(answer, Exception) or not math.isfinite(answer):
            # Python raises where the core goes on with an infinity, which it may never use.
            return not (math.isfinite(expected) and self._is_regular[at])
        if not math.isfinite(expected):
            return self.fault(at) is None  # A run stops at an infinity or a NaN.
        slack = max(_TOLERANCE * abs(expected), self._least)
        if abs(answer - expected) <= slack:
            return True
        # The last digits of a sum or a function may have tipped a comparison, or been magnified.
        copies = {key: np.full(_NOISY_TRIALS, column[at]) for key, column in self._columns.items()}
        noisy = evaluated(self._order, copies, self._setting, np.random.default_rng(0))
        reach = np.nanmax(np.append(abs(noisy[self._trace.result] - expected), 0))
        return bool(abs(answer - expected) <= 2 * reach + slack)

    def described(self, at: int) -> str:
        """As much of a state as the method reads."""
        state, options = self.states[at], self._setting.options
        asked = dict.fromkeys(question for run in self._trace.runs for question, _ in run.chosen)
        parts = [f"{q} = {options[q][int(state[q])]}" for q in asked if q in options]
        parts += [f"{leaf.text} = {state[leaf]:.12g}" for leaf in self._leaves]
        return f"where {', '.join(parts)}" if parts else "in any state"


_exam = functools.lru_cache(maxsize=32)(_Exam)


def check(
    trace: Trace, drive_type: Any, method: str, setting: Setting, fields: Mapping[str, float]
) -> None:
    """Raises Untraceable, with the state, if the trace differs from the plain method."""
    with np.errstate(all="ignore"):
        exam = _exam(trace, setting, tuple(fields.items()))
        generators = _generators(drive_type.equation, method)
        luck = _luck(generators)

        def ask(changed: _Fields, places: list[int]) -> list[Answer]:
            try:
                twin = copied(drive_type, dict(changed) or None)
            except Exception as error:
                return [error] * len(places)
            return answers(twin, method, setting, [exam.states[at] for at in places])

        def draws(at: int) -> bool:
            before = _luck(generators)
            ask((), [at])
            return _luck(generators) != before

        for changed, places in exam.by_fields.items():
            given = ask(changed, places)
            for at, answer in zip(places, given, strict=True):
                if not exam.allows(at, answer):
                    if repr(ask(changed, places)) != repr(given):
                        raise Untraceable(None, UNSTEADY)
                    raise NeedsPlainTruths(None, _difference(exam, at, answer, drive_type))
        # A rare chance changes few answers. Another thread may draw too, but not in every call.
        if _luck(generators) != luck and any(
            draws(at) and draws(at) and draws(at) for at in range(len(exam.states))
        ):
            raise Untraceable(None, UNSTEADY)


def _difference(exam: _Exam, at: int, answer: Answer, drive_type: Any) -> str:
    told = UsersCode(drive_type.equation).told
    plain = f"an error ({told(answer)})" if isinstance(answer, Exception) else f"{answer:.12g}"
    traced = f"an error ({fault})" if (fault := exam.fault(at)) else f"{exam.expected[at]:.12g}"
    return (
        f"{exam.described(at)}, it gives {plain} when it is called, but {traced} when it is "
        "traced; give the agent's numbers only to arithmetic, `if`, lists and, one at a time, "
        "NumPy's elementwise functions, write isinstance(x, float) for type(x), and read nothing "
        "that an earlier call has changed"
    )


def _generators(equation: object, method: str) -> list[Any]:
    """Those in the method's module, or a few steps from the equation."""
    near = [each for owner in (equation, *type(equation).__mro__) for each in vars(owner).values()]
    found = [*near, *getattr(getattr(equation, method), "__globals__", {}).values()]
    for _ in range(_FURTHEST_GENERATOR):
        near = list({id(part): part for each in near for part in _parts(each)}.values())
        found += near
    return list({id(each): each for each in found if type(each) in _GENERATORS}.values())


def _parts(holder: object) -> list[object]:
    """What a small container holds, or a function, a class or an object of the user's."""
    if isinstance(holder, dict | list | tuple | SimpleNamespace):
        return gc.get_referents(holder) if holder.__sizeof__() <= _LARGEST_HOLDER_BYTES else []
    owner = holder if isinstance(holder, type | FunctionType) else type(holder)
    if _is_library(owner.__module__):
        return []
    if isinstance(holder, FunctionType):
        named = map(holder.__globals__.get, holder.__code__.co_names)
        return [*named, *gc.get_referents(*holder.__closure__ or ())]
    return [*getattr(holder, "__dict__", {}).values(), type(holder)]


def _luck(generators: list[Any]) -> object:
    """Their states, and those of the two that everybody shares."""
    _, key, place, *_ = np.random.get_state()  # noqa: NPY002
    return random.getstate(), np.asarray(key).tobytes(), place, pickle.dumps(generators)


def _one(leaf: object) -> float:
    return 1.0
