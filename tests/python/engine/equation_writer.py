"""Writes the source of random equations, in many styles of Python.

In a style, A and B stand for numbers, C and D for conditions, and K for a constant. Each gives a
finite number wherever its parts do.
"""

import random
import re
import textwrap

PREAMBLE = """
import bisect, contextlib, copy, dataclasses, decimal, fractions, functools, heapq, math, operator
import statistics
import numpy as np, pandas as pd, scipy.special
import needsim as ns

TABLE = [(7 * at) % 11 - 3.5 for at in range(32)]
SERIES = pd.Series({1: 4.0, 2: -1.0, 7: 10.0, 8: 20.0, 23: 3.0})
CURVE = ns.curves.Points([(0, 0), (0.25, 5), (1, 2)])

def attempt(risky, fallback, caught=Exception):
    try:
        return risky()
    except caught:
        return fallback
"""

#: What the manual says compiles: for one agent or a batch, for one agent, and for a batch.
ANYWHERE = """
    A + B ; A - B ; A * K ; A * B / 16 ; A / (1 + abs(B)) ; -A ; abs(A) ; A // 4 ; A // 3 ; A % 2.5
    (1 + abs(A)) ** 0.5 ; A ** 2 / 32 ; 2 ** -abs(A) ; sum([A, B, K]) ; CURVE(A / 32)
    sum(A / n for n in (1, 2, 4)) ; np.where(C, A, B) ; np.minimum(A, B) ; np.maximum(A, K)
    np.clip(A, -2, 9) ; np.exp(-abs(A)) ; np.tanh(A / 8) ; np.log1p(abs(A)) ; np.sqrt(abs(A))
    np.sin(A) ; np.arctan(A) ; np.hypot(A, B) ; np.floor(A) ; np.ceil(A) ; np.rint(A) ; np.sign(A)
    np.floor(np.cbrt(A)) ; np.floor(np.log2(1 + abs(A))) ; np.round(A, 1) ; np.fmod(A, 3)
    np.select([C, D], [A, B], K) ; np.interp(A, [0, 2, 9], [1, 8, 3]) ; np.digitize(A, [1, 5]) * 1.0
    np.interp(A, [14, 2], [30, 10], period=24) ; np.polyval([0.125, -1, 2], A / 4)
    np.isclose(A, B) * 3.0 ; scipy.special.expit(A) ; np.heaviside(A - 2, 0.5)
"""
FOR_ONE = """
    A if C else B ; min(A, B) ; max(A, B, K) ; max([A, K]) ; round(A) ; round(A, 1) ; math.floor(A)
    math.ceil(A / 2) ; math.trunc(A) ; sorted([A, B, K])[1] ; A or B ; A and B ; (C) * 2 + (D) * 1
    TABLE[int(agent.hour)] ; TABLE[math.floor(agent.hour) // 4] ; TABLE[round(min(max(A, 0), 4))]
    {0: 5, 6: 9}.get(agent["weekday"], K) ; (A, B)[bool(C)] ; divmod(A, 3)[1] ; len(agent.action)
    A if isinstance(agent["food"], float) else K ; max((A, B), key=abs) ; bisect.bisect([1, 5], A)
    functools.reduce(operator.add, [A, B]) ; attempt(lambda: 1 / (agent["food"] - 2), K)
"""
#: What may be refused, but must not compile to anything else.
RISKY = """
    SERIES.get(round(agent.hour), K) ; SERIES.get(math.floor(A), K) ; SERIES.get(A, K)
    attempt(lambda: statistics.mean([A, 35.0]), K) ; attempt(lambda: statistics.median([A, B]), K)
    attempt(lambda: math.sqrt(abs(A)), K) ; attempt(lambda: float(A), K, BaseException)
    attempt(lambda: float(fractions.Fraction(A)), K) ; attempt(lambda: int(decimal.Decimal(A)), K)
    attempt(lambda: float(format(A, ".1f")), K) ; attempt(lambda: (A).as_integer_ratio()[1] % 5, K)
    attempt(lambda: math.floor(agent.hour) >> 1, K) ; attempt(lambda: math.floor(A) & 1, K)
    attempt(lambda: TABLE[round(agent.hour) * 2], K) ; attempt(lambda: 6 // round(A), K)
    attempt(lambda: pd.Series([A, B]).max(), K) ; attempt(lambda: np.std([A, B]), K)
    attempt(lambda: np.array([A, B], float).sum(), K) ; attempt(lambda: len(A), K)
    A if type(B) is float else K ; A if isinstance(min(B, 3), int) else K ; A if (C) is True else B
    K if hasattr(A, "shape") else B ; K if isinstance(A, np.ndarray) else B ; np.add(C, D) * 1.0
    K if isinstance(agent, ns.Agent) else A ; np.sum([C, D]) ; np.median([A, B, K])
    heapq.nsmallest(2, [A, B, K])[1] ; (math.floor(A) in {1, 2}) * 4 ; (A in (0, 1, 2.5)) * 4
    np.argmax([A, B, K]) ; math.prod([A, B]) / 16 ; np.copysign(2, A) ; copy.copy(A)
    np.mean([A, B]) ; ((C) + (D)) * 1
    np.array([A, B]) @ np.array([0.5, 0.25]) ; np.float32(0.1) * A ; np.count_nonzero([A, B])
"""
RISKY_IN_A_BATCH = """
    A / len(agent) ; attempt(lambda: A - (A).mean(), K) ; attempt(lambda: (A)[0], K) ; np.asarray(A)
    attempt(lambda: (A).astype(int) * 1.0, K) ; ((C) + (D)) * 1.0 ; np.sum([C, D], axis=0) * 1.0
    np.max([A, B], axis=0) ; K if isinstance(A, np.ndarray) else B ; K if np.ndim(A) else B
    (agent.action == "shop").any() * 2.0 ; K if isinstance(agent, ns.AgentBatch) else A
    attempt(lambda: (A).shape[0], K) ; attempt(lambda: np.cumsum(A), K) ; np.zeros(len(agent)) + A
"""
CONDITIONS = """
    A < B ; A >= K ; A == K ; A != B ; np.logical_and(C, D) ; np.logical_not(C) ; (C) | (D)
    agent.hour >= 18 ; agent["weekday"] > 4 ; agent.action == "shop" ; agent.type == "child"
"""
CONDITIONS_FOR_ONE = "C and D ; C or D ; not C ; K < A <= 9 ; any([C, D]) ; agent.type is None"
LEAVES = """
    agent["food"] ; agent["food"] ; agent["money"] ; agent.hour ; agent.time / 8 ; agent.index * 1.0
    self.plenty ; self.half ; self.shelves * 1.0 ; agent.evaluate("food / 2 + thrift") ; K
"""
STATEMENTS = ["v = A", "v = A + 0.0\nsame = v\nsame *= 2", "v = A + 0.0\nv += B\nv -= K"]
STATEMENTS_FOR_ONE = [
    "if C:\n    v = A\nelif D:\n    v = B\nelse:\n    v = K",
    "v = 0\nfor edge in (1, 2.5, 8):\n    if A > edge:\n        v += edge",
    "v = 0\nfor _ in range(self.shelves):\n    v += A",
    "v = A\nif C:\n    return v",
    "try:\n    v = K / round(A)\nexcept ZeroDivisionError:\n    v = B",
    "v = K\nwith contextlib.suppress(ArithmeticError):\n    v = 7 % math.floor(A)",
    "v = B\nmatch bool(C), agent.action:\n    case True, 'idle':\n        v = A",
    "match agent['food'] > K:\n    case True:\n        v = A\n    case _:\n        v = B",
    "def part(x, scale=K):\n    return x * scale if x < 4 else x\nv = part(A)",
]
RISKY_STATEMENTS = [
    "v = np.where(C, A, B) * 1.0\nother = np.asarray(v)\nother += 1",
    "v = np.array(A, dtype=object) + 0.0\nother = +v\nother *= 3",
    "v = A + 0.0\nother = copy.copy(v)\nother -= 3",
    "v = np.where(C, A, 0.5)\nother = v\nother /= 2",
]

CLASS = """
@dataclasses.dataclass
class Written(ns.DriveTypeEquation):
    vectorized = {is_batch}
    plenty: float = 6.0
    shelves: int = 2

    def __post_init__(self):
        self.half = self.plenty / 2

    def value(self, agent):
{body}

    def get_equation_raw_level(self, agent):
        return agent["food"]

    def get_equation_max(self, agent):
        return 500

    def get_equation_level(self, agent):
        return 50 + 30 * np.arctan(self.value(agent) / 20)

    def change_in_output_change(self, agent, drive_type, output_change, mapping):
        scale = {{"food": 1, "money": 0.25}}.get(output_change.target, 0)
        return scale * output_change.amount * (2 + np.arctan(self.value(agent) / 20))
"""


def _styles(*tables):
    return [style.strip() for table in tables for style in re.split("[;\n]", table.strip())]


class Writer:
    """Writes one equation. Unless it `is_risky`, the manual says that it compiles."""

    def __init__(self, seed):
        self._random = random.Random(seed)
        self.is_risky, is_batch = seed % 2 == 1, seed % 3 == 2
        self._numbers = _styles(ANYWHERE, *([] if is_batch else [FOR_ONE] * 2))
        self._conditions = _styles(CONDITIONS, *([] if is_batch else [CONDITIONS_FOR_ONE]))
        statements = STATEMENTS + ([] if is_batch else STATEMENTS_FOR_ONE)
        lines = [self._filled(self._random.choice(statements), 1)]
        last = self._random.choice(self._numbers)
        if self.is_risky and self._random.random() < 0.15:
            lines = [self._filled(self._random.choice(RISKY_STATEMENTS), 1)]
        elif self.is_risky:
            last = self._random.choice(_styles(RISKY_IN_A_BATCH if is_batch else RISKY))
        lines.append(f"return v + ({self._filled(last, 1)})")
        body = textwrap.indent("\n".join(lines), " " * 8)
        self.source = CLASS.format(is_batch=is_batch, body=body)

    def _filled(self, style, depth):
        parts = {}

        def part(match):
            if (letter := match[0]) not in parts:
                parts[letter] = f"({self._part(letter, depth)})"
            return parts[letter]

        return re.sub(r"\b[ABCDK]\b", part, style)

    def _part(self, letter, depth):
        if letter == "K":
            return self._random.choice([0.0, 1.0, 2.0, 2.5, -3.0, 5.0, 0.25, 8.0])
        if letter in "CD":
            simple = [each for each in self._conditions if not re.search(r"\b[CD]\b", each)]
            styles = self._conditions if depth > 0 else simple
        else:
            is_leaf = depth <= 0 or self._random.random() < 0.3
            styles = _styles(LEAVES) if is_leaf else self._numbers
        return self._filled(self._random.choice(styles), depth - 1)
