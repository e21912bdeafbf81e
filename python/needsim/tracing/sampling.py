"""Finds states for a trace: every hour and weekday, every way, and each side of each comparison.

It starts from a spread of numbers. From each state that shows something new, it solves for those in
which a comparison on that way is just equal, and looks at them and their neighbours in turn.
"""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from needsim.tracing import nodes
from needsim.tracing.arguments import INDEX, WORLD, Setting
from needsim.tracing.branches import Run, Trace
from needsim.tracing.evaluating import Floats, States, evaluated
from needsim.tracing.nodes import Node

_USUAL = [*range(13), 0, 0, 0, 1, 15, 18, 20, 24, 25, 27, 30, 40, 50, 60, 64, 75, 100, 1000]
_USUAL_TOO = [0.1, 0.2, 0.25, 0.3, 0.5, 0.7, 0.75, 0.9, 1.5, 2.5, -0.5, -1, -2, -5, -10]
_SIZES = [1e-3, 1e4, -1e3, 1e-6, 1e5, 1e6, -1e6, 1e9, 1e12]
_MOST_ROUNDS = 16
_SECANT_STEPS = 6
#: Nodes times states, in one round of solving.
_MOST_WORK = 400_000
#: Beyond this many states, only one that takes a new way is kept.
_MOST_STATES = 1500


def week(setting: Setting, size: int, random: np.random.Generator) -> States:
    """Names at random, and hour after hour from Monday on: whole, half past, or anywhere."""
    states: States = {
        question: (random.permutation(size) % len(options)).astype(float)
        for question, options in setting.names
    }
    days, hours = np.divmod(np.arange(size), 24)
    past = np.choose(days % 3, [0, 0.5, random.random(size)])
    clock = {"hour": hours + past, "weekday": days % 7.0}
    return states | {nodes.reading(name): clock[name] for name in setting.clock}


class Search:
    """The search for one trace, whose symbolic fields have those numbers. It always finds the same.

    Attributes
    ----------
    order
        All that the trace computes, with operands first.
    leaves
        The numbers that it reads.
    """

    def __init__(self, trace: Trace, setting: Setting, fields: Mapping[str, float]) -> None:
        self._trace, self._setting = trace, setting
        self._random = np.random.default_rng(0)
        self._fields = {nodes.reading(f"self.{name}"): own for name, own in fields.items()}
        self._gaps = [_gaps(run) for run in trace.runs]
        computed = (node for run in trace.runs for node in run.computed)
        gaps = (gap for each in self._gaps for gap in each)
        self.order = nodes.operands_first([trace.result, trace.route, *computed, *gaps])
        self._reads: dict[Node, tuple[Node, ...]] = {}
        for node in self.order:
            read = (leaf for operand in node.operands for leaf in self._reads[operand])
            is_read = node.op in ("word", "written")
            self._reads[node] = (node,) if is_read else tuple(dict.fromkeys(read))
        self.leaves = [node for node in self.order if node in self._reads[node]]
        self._spans = {nodes.reading(name): span for name, span in setting.bounded.items()}
        self._spans |= {INDEX: (0, 1e6), WORLD: (0, 1e6)}
        self._whole = {INDEX, WORLD, *(f for f, own in self._fields.items() if type(own) is int)}
        self._whole |= {nodes.reading("weekday")} & self._spans.keys()

    def states(self) -> States:
        """All that it finds."""
        found = self._spread()
        kept = _taken(found, [])
        met: dict[tuple[int, bool], set[tuple[int, float]]] = {}
        goals: list[tuple[int, Node, Node]] = []
        most = min(max(_MOST_WORK // len(self.order), 32), 512)
        for turn in range(_MOST_ROUNDS):
            values = evaluated(self.order, found, self._setting)
            is_own = np.ones(len(found["type"]), bool)
            for leaf, own in self._fields.items():
                is_own &= found[leaf] == own
            rows: list[int] = []
            for row, route in enumerate(values[self._trace.route].tolist()):
                if math.isnan(route):
                    continue
                place, gaps = len(kept["type"]) + len(rows), self._gaps[int(route)]
                is_first = (key := (int(route), bool(is_own[row]))) not in met
                seen = met.setdefault(key, set())
                sides = {(at, _sign(values[gap][row])) for at, gap in enumerate(gaps)} - seen
                if turn == 0 or is_first or (sides and place < _MOST_STATES):
                    rows.append(row)
                    seen |= sides
                    unsolved = [gaps[at] for at, _ in sorted(sides)]
                    goals += [(place, gap, leaf) for gap in unsolved for leaf in self._reads[gap]]
            kept = _joined([kept, _taken(found, rows)])
            if not goals:
                break
            goals = [goals[at] for at in self._random.permutation(len(goals))]
            found, goals = self._solved(kept, goals[:most]), goals[most:]
        return kept

    def _spread(self) -> States:
        chosen = list(dict.fromkeys(run.chosen for run in self._trace.runs))
        days = 7 if nodes.reading("weekday") in self._reads else 3
        size, random = max(24 * days, 2 * len(chosen)), self._random
        states = week(self._setting, size, random)
        for row, at in enumerate(random.permutation(size) % len(chosen)):
            for question, name in chosen[at]:
                if question in states:
                    states[question][row] = self._setting.options[question].index(name)
        for leaf in self.leaves:
            if leaf not in states and leaf not in self._fields:
                unusual = 10 ** random.uniform(-1.5, 2.2, 25) * random.choice([1, 1, 1, -1], 25)
                spread = np.resize([*_USUAL, *_USUAL_TOO, *unusual], size)
                states[leaf] = self._allowed(leaf, random.permutation(spread))
        if not self._fields:
            return states
        # The fields keep their own numbers, but in a few more states.
        others = _taken(states, random.permutation(size)[:8].tolist())
        for leaf, own in self._fields.items():
            states[leaf] = np.full(size, float(own))
            changed = own * random.choice([0.5, 1, 2], 8) + random.choice([-1, 0, 1.25], 8)
            others[leaf] = self._allowed(leaf, changed)
        return _joined([states, others])

    def _solved(self, kept: States, goals: list[tuple[int, Node, Node]]) -> States:
        """For each (state, gap, leaf), that state with the leaf at and around a root of the gap."""
        starts = _taken(kept, [place for place, _, _ in goals])
        order = nodes.operands_first(dict.fromkeys(gap for _, gap, _ in goals))
        moved = {leaf: np.array([goal[2] is leaf for goal in goals]) for leaf in self.leaves}

        def states_at(x: Floats) -> States:
            return starts | {leaf: np.where(mask, x, starts[leaf]) for leaf, mask in moved.items()}

        def gaps_at(x: Floats) -> Floats:
            values = evaluated(order, states_at(x), self._setting)
            return np.array([values[gap][row] for row, (_, gap, _) in enumerate(goals)])

        last = np.array([kept[leaf][place] for place, _, leaf in goals])
        x = last + self._random.choice([-100, -8, -1, 1, 8, 100], len(goals))
        first_gap = last_gap = gaps_at(last)
        gap = gaps_at(x)
        for _ in range(_SECANT_STEPS):
            step = np.nan_to_num(gap * (x - last) / (gap - last_gap), posinf=0, neginf=0)
            if not step.any():
                break
            last, last_gap, x = x, gap, x - step
            gap = gaps_at(x)
        # A step that has run away could make a power of plain ints take for ever.
        x = np.where((abs(x) < 1e4) | ((abs(gap) < 1e-3) & (abs(x) < 1e15)), x, 0)
        root = np.array([float(f"{each:.9g}") for each in x.round(12)])
        is_whole = np.array([leaf in self._whole for _, _, leaf in goals])
        beside = np.where(is_whole, 1, 1e-6 * np.maximum(abs(root), 1e-3))
        around = [root + side * beside for side in (0, -1, 1)]
        # Where it is flat or bends too much for that, some order of size may still be beyond it.
        is_left = ~(gaps_at(around[1]) * gaps_at(around[2]) < 0)
        beyond = np.zeros(len(goals))
        for size in _SIZES[::-1] if is_left.any() else ():
            there = gaps_at(np.full(len(goals), size))
            beyond[is_left & (abs(there) > 0) & (np.sign(there) != np.sign(first_gap))] = size
        further = _taken(states_at(beyond), np.flatnonzero(beyond).tolist())
        found = _joined([*map(states_at, around), further])
        return found | {leaf: self._allowed(leaf, found[leaf]) for leaf in self.leaves}

    def _allowed(self, leaf: Node, numbers: Floats) -> Floats:
        low, high = self._spans.get(leaf, (-math.inf, math.inf))
        return np.clip(numbers.round() if leaf in self._whole else numbers, low, high) + 0.0


def _gaps(run: Run) -> list[Node]:
    """The numbers at whose zeros something changes on a way."""
    gaps = (
        nodes.apply("-", *node.operands)
        for node in run.computed
        if node.op in (*nodes.COMPARISONS, "min", "max")
    )
    return list(dict.fromkeys(gaps))


def _sign(number: float) -> float:
    return 0 if number == 0 else 1 if number > 0 else -1


def _taken(states: States, rows: list[int]) -> States:
    return {key: column[rows] for key, column in states.items()}


def _joined(parts: list[States]) -> States:
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
