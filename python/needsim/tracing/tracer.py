"""Traces the six methods of an equation, with as many of its fields symbolic as can be."""

from __future__ import annotations

import dis
import functools
import threading
import traceback
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

from needsim import _core, equation_fields
from needsim.base.spelling import shown
from needsim.equation import METHODS, is_compiled
from needsim.errors import field_error
from needsim.model import Model
from needsim.model.traced import TracedEquation
from needsim.tracing import nodes
from needsim.tracing.arguments import Action, Agent, Setting, UntracedChangesError, lone_number
from needsim.tracing.branches import UNSTEADY, Explorer, Impure, Untraceable, Way
from needsim.tracing.nodes import Node
from needsim.tracing.places import Line, UsersCode
from needsim.tracing.purity import Input, Watch
from needsim.tracing.subject import Subject, follows_its_fields
from needsim.tracing.writing import written

_LAST_RESORT = "Or remove `compiled = True`, to have it called as it is"
_LONGEST_ERROR = 300
#: The nodes are shared, and so are the user's modules.
_ONE_AT_A_TIME = threading.RLock()


class Trace(NamedTuple):
    """An equation as expressions, and what went into them from outside."""

    equation: TracedEquation
    inputs: list[Input]


def trace_equations(model: Model) -> dict[str, Trace]:
    """The trace of each drive whose equation is compiled. Raises ModelError, with the line."""
    untraced = model._core_fields("")  # It checks the methods' signatures.
    levels = [*model.needs, *model.drive_types, *model.attributes, *model.stocks]
    setting = Setting(
        [level.name for level in levels if getattr(level, "equation", None) is None],
        [action.name for action in model.actions],
        [kind.name for kind in model.agent_types],
        [*(level.name for level in levels), *model.parameters],
        functools.cache(lambda: _core.Model(untraced).promised_changes()),
    )
    drives = [drive for drive in model.drive_types if is_compiled(drive.equation)]
    return {drive.name: _trace(drive, setting) for drive in drives}


def _trace(drive_type: Any, setting: Setting) -> Trace:
    with _ONE_AT_A_TIME:
        try:
            return _best_attempt(drive_type, setting).trace
        except Untraceable as refusal:
            where = f"{refusal.line}: " if refusal.line else ""
            raise field_error(
                f"{drive_type.name}.equation",
                f"{refusal.method} cannot be compiled: {where}{refusal}. {_LAST_RESORT}",
            ) from None


def _best_attempt(drive_type: Any, setting: Setting) -> _Attempt:
    """A field that must be a plain number, as in `range(self.count)`, stays one."""
    names = list(equation_fields.numbers_of(drive_type.equation))
    if not names or not follows_its_fields(drive_type.equation):
        return _Attempt(drive_type, setting, [])

    def attempt(symbolic: Iterable[str]) -> _Attempt | None:
        try:
            return _Attempt(drive_type, setting, symbolic)
        except Impure:
            raise
        except Untraceable:
            return None

    whole = attempt(names)
    if whole is not None and not whole.doubtful:
        return whole
    best = _Attempt(drive_type, setting, [])
    if whole is not None and whole.doubtful <= best.doubtful:
        return whole
    for name in names:
        freer = attempt([*best.trace.equation.fields, name])
        if freer is not None and freer.doubtful <= best.doubtful:
            best = freer
    return best


class _Attempt:
    """One trace, with those fields symbolic. Raises Untraceable.

    Attributes:
        doubtful: The lines that raised what a plain number might not have.
    """

    def __init__(self, drive_type: Any, setting: Setting, symbolic: Iterable[str]) -> None:
        self._equation = equation = drive_type.equation
        self._setting = setting
        self._users_code = UsersCode(equation)
        self._watch = Watch(self._users_code)
        fixed = equation_fields.numbers_of(equation)
        fields = {name: fixed.pop(name) for name in symbolic}
        self.doubtful: set[Line | None] = set()
        try:
            for plain_truths in (False, True):
                self._plain_truths = plain_truths
                self._subject = Subject(equation, drive_type, fields)
                methods = {name: self._method(name) for name in METHODS if _defines(equation, name)}
                if not self._watch.needs_plain_truths:
                    break
        finally:
            self._watch.close()
            nodes.forget_all()
        name = type(equation).__name__
        traced = TracedEquation(compiled=name, fields=fields, fixed=fixed, **written(methods))
        self.trace = Trace(traced, self._watch.inputs_of(equation))

    def _method(self, name: str) -> Node:
        try:
            try:
                first = self._explore(name, watched=True)
            finally:
                self._watch.check()  # It knows best why a method went astray.
            if not self._subject.was_made:
                raise Untraceable(None, "its constructor takes only plain numbers")
            second = self._explore(name, watched=False)
            self._watch.check()  # What was changed before its reader was met shows only now.
            if second is not first:
                raise Impure(None, UNSTEADY)
        except Untraceable as refusal:
            refusal.method = f"{type(self._equation).__name__}.{name}"
            refusal.line = refusal.line or self._first_line(name)
            raise
        return first

    def _explore(self, name: str, *, watched: bool) -> Node:
        explorer = Explorer(self._users_code, self._setting.bounded, self._plain_truths)
        return explorer.explore(lambda way: self._run(name, way, watched))

    def _run(self, name: str, way: Way, watched: bool) -> Node:
        try:
            drive_type = self._subject.drive_type_on(way)
            equation = drive_type.equation
            agent = Agent(self._setting, equation)
            change = agent.output_change() if name == "change_in_output_change" else None
            given = {"drive_type": drive_type, "output_change": change, "agent": agent}
            arguments = [given.get(each, Action.of(agent, change)) for each in METHODS[name]]
            with self._watch.over(equation) if watched else nullcontext():
                returned = getattr(equation, name)(*arguments)
        except UntracedChangesError:
            return nodes.leaf(
                "refuse",
                "reads mapping.output_changes, and was traced when this action had other changes; "
                "write each change in the model's own action, with the amount 0 if need be, "
                "before the equation is traced",
            )
        except Exception as error:
            return self._raised(error, way)
        if way.formatted is not None:
            way.refuse(
                "turns a number into text, which is done only while it is traced; compute with the "
                "number itself, and leave out print",
                way.formatted,
            )
        if (symbol := lone_number(returned)) is not None:
            return symbol.node
        if returned is None:
            return nodes.leaf("fault", "returned None, not a number; is a `return` missing?")
        return nodes.leaf(
            "fault", f"returned the {type(returned).__name__} {shown(returned)}, not a number"
        )

    def _raised(self, error: Exception, way: Way) -> Node:
        """A fault for whoever takes this way or, if Symbols may be the cause, a refusal."""
        entries = []
        entry = error.__traceback__
        while entry is not None:
            entries.append(entry)
            entry = entry.tb_next
        own = [entry for entry in entries if self._users_code.runs_in(entry.tb_frame)]
        line = Line.of(own[-1].tb_frame.f_code, own[-1].tb_lineno) if own else None
        is_genuine = isinstance(error, ZeroDivisionError)
        if own and own[-1] is entries[-1]:
            opcode = own[-1].tb_frame.f_code.co_code[own[-1].tb_lasti]
            is_usual = isinstance(
                error, LookupError | ArithmeticError | UnboundLocalError | ValueError
            )
            is_genuine = dis.opname[opcode] == "RAISE_VARARGS" or (is_usual and not way.formatted)
        told = traceback.format_exception_only(error)[0].strip()[:_LONGEST_ERROR]
        told = f"{line}: raised {told}" if line else f"raised {told}"
        if is_genuine:
            return nodes.leaf("fault", told)
        self.doubtful.add(line)
        return nodes.leaf(
            "refuse",
            f"cannot be compiled: {told}; mend that, or use only arithmetic, `if` and NumPy's "
            f"elementwise functions on the agent's numbers. {_LAST_RESORT}",
        )

    def _first_line(self, name: str) -> Line | None:
        with suppress(AttributeError):
            return Line.of(getattr(self._equation, name).__code__)
        return None


def _defines(equation: object, name: str) -> bool:
    default = getattr(vars(_core.Equation).get(name), "__func__", None)
    return default is None or getattr(getattr(equation, name), "__func__", None) is not default
