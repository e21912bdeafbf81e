"""Finds, in a function's bytecode, the names that it reads and what it does at each place."""

from __future__ import annotations

import dis
import functools
import itertools
from collections import Counter
from types import CodeType
from typing import NamedTuple

_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_SCOPES = {"LOAD_GLOBAL": "global", "LOAD_DEREF": "closure", **dict.fromkeys(_ATTRIBUTES, "self")}
_STORES = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")
_DRAWING = frozenset(["random", "rvs", "sample"])
_DATING = frozenset(["datetime64", "Timestamp", "to_datetime"])
_PRESENT = ("now", "utcnow", "today")
_COLLECTING = ("append", "extend")
#: How the instructions begin by which a value goes somewhere, or decides something.
_USES = ("STORE_", "POP_", "JUMP_IF_", "RETURN_VALUE", "YIELD_VALUE")


class Read(NamedTuple):
    """A name in the scope "global", "closure" or "self", then the attributes read from it."""

    scope: str
    names: tuple[str, ...]
    line: int | None


@functools.lru_cache(maxsize=256)
def reads_in(code: CodeType) -> list[Read]:
    """All but those that serve only to count or to collect, as in `calls += 1`."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    # The target of an assignment begins where its statement does.
    targets = {
        _start(step)
        for step in steps
        if step.opname in ("STORE_ATTR", "STORE_SUBSCR")
        or (step.opname == "BINARY_OP" and step.argrepr.endswith("="))
    }
    updated = {(step.argval, _start(step)[0]) for step in steps if step.opname in _STORES}
    discarding = {_start(step)[0] for step in steps if step.opname == "POP_TOP"}
    uses = Counter(
        _start(step)[0]
        for before, step in itertools.pairwise(steps)
        if step.opname.startswith(_USES)
        and not (step.opname == "RETURN_VALUE" and before.opname == "LOAD_CONST")
    )
    asks_by_text = not {"getattr", "hasattr"}.isdisjoint(code.co_names)
    found = []
    for at, step in enumerate(steps):
        is_text = asks_by_text and step.opname == "LOAD_CONST" and isinstance(step.argval, str)
        if step.opname not in _SCOPES and not is_text:
            continue
        names = [step.argval]
        for following in steps[at + 1 :]:
            if following.opname not in _ATTRIBUTES:
                break
            names.append(following.argval)
        line = _start(step)[0]
        # A set's `add` gives nothing, but another's may give a running total.
        is_adding = names[-1] == "add" and line in discarding
        if _start(step) in targets or (len(names) > 1 and (names[-1] in _COLLECTING or is_adding)):
            updated.add((step.argval, line))
        elif (step.opname, step.argval) == ("LOAD_GLOBAL", "vars"):
            found.append(Read("self", ("__dict__",), line))
        else:
            found.append(Read(_SCOPES.get(step.opname, "self"), tuple(names), line))
    # In `last = self.n = self.n + 1`, what was read goes further than back where it came from.
    return [r for r in found if (r.names[0], r.line) not in updated or uses[r.line] > 1]


def line_that_may_draw(code: CodeType) -> int | None:
    """A line that names a way to NumPy's common generator, whose calls no hook sees."""
    for step in dis.get_instructions(code):
        if step.opcode in dis.hasname and not _DRAWING.isdisjoint(step.argval.split(".")):
            return _start(step)[0]
    return None


def rebound_in(code: CodeType) -> set[str]:
    """The names of its closure that it assigns, with `nonlocal`."""
    stored = {step.argval for step in dis.get_instructions(code) if step.opname == "STORE_DEREF"}
    return stored & set(code.co_freevars)


def tests_for_true(code: CodeType) -> bool:
    """Whether an `is`, or a `case` of True or False, may be asked of a condition."""
    return any(
        second.opname == "IS_OP" and _may_give_a_truth(first)
        for first, second in itertools.pairwise(dis.get_instructions(code))
    )


def _may_give_a_truth(step: dis.Instruction) -> bool:
    if step.opname == "LOAD_CONST":
        return type(step.argval) is bool
    # A name in capitals is taken for a member of an Enum, or a sentinel.
    return not (isinstance(step.argval, str) and step.argval.isupper())


@functools.lru_cache(maxsize=256)
def is_guarded(code: CodeType, offset: int) -> bool:
    """Whether the instruction there is within `try` or `with`."""
    entries = dis.Bytecode(code).exception_entries  # type: ignore[attr-defined]
    # From Python 3.12, comprehensions and generators have handlers too, which only raise again.
    for _ in entries:
        handlers = [entry.target for entry in entries if entry.start <= offset < entry.end]
        if not handlers:
            break
        offset = handlers[0]
        if dis.opname[code.co_code[offset]] == "PUSH_EXC_INFO":
            return True
    return False


@functools.lru_cache(maxsize=256)
def is_plus(code: CodeType, offset: int) -> bool:
    """Whether the instruction there is `+` or `+=`."""
    return any(
        step.offset == offset and step.opname == "BINARY_OP" and step.argrepr in ("+", "+=")
        for step in dis.get_instructions(code)
    )


def line_asking_the_date(code: CodeType) -> int | None:
    """A line that asks NumPy or pandas for "now" or "today", whose calls no hook sees."""
    if _DATING.isdisjoint(code.co_names):
        return None
    asking = (step for step in dis.get_instructions(code) if step.argval in _PRESENT)
    return next((_start(step)[0] for step in asking), None)


def _start(step: dis.Instruction) -> tuple[int | None, int | None]:
    return (step.positions.lineno, step.positions.col_offset) if step.positions else (None, None)
