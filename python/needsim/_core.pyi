"""The C++ core. Private: its names may change in any release."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float64]

MAX_LEVELS: int
MAX_ACTIONS: int
MAX_PLAN_DEPTH: int

def closest(name: str, candidates: Sequence[str]) -> str | None: ...

class Keyframe:
    def __init__(
        self,
        time: float,
        value: float,
        in_slope: float,
        out_slope: float,
        in_weight: float | None,
        out_weight: float | None,
    ) -> None: ...

class Expr:
    @staticmethod
    def number(number: float) -> Expr: ...
    @staticmethod
    def name(path: str) -> Expr: ...
    @staticmethod
    def call(function: str, arguments: Sequence[Expr]) -> Expr: ...

def linear() -> Expr: ...
def power(exponent: Expr) -> Expr: ...
def logistic(steepness: Expr, midpoint: Expr) -> Expr: ...
def points(points: Sequence[tuple[float, float]]) -> Expr: ...
def keyframes(keys: Sequence[Keyframe], pre: str, post: str) -> Expr: ...
def time_of_day(curve: Expr, min: Expr, max: Expr) -> Expr: ...
def sample_curve(curve: Expr, x: _Floats) -> _Floats: ...

class Equation: ...

def expression_equation(raw: Expr, min: Expr, max: Expr) -> Equation: ...

class Drive:
    name: str
    weight: Expr
    mood_curve: Expr
    utility: Expr
    critical: Expr | None
    priority: float
    continue_modifier: Expr

class Need(Drive):
    decay: Expr
    start: Expr

class DriveType(Drive):
    rate: Expr | None
    start: Expr | None
    sync: str | None
    direction: str
    equation: Equation | None

class Attribute:
    name: str
    min: float
    max: float
    rate: Expr
    start: Expr | None

class Stock:
    name: str
    capacity: Expr
    rate: Expr
    start: Expr

class Action:
    name: str
    rates: list[tuple[str, Expr]]
    on_start: list[tuple[str, Expr]]
    on_finish: list[tuple[str, Expr]]
    on_interrupt: list[tuple[str, Expr]]
    when: Expr
    until: Expr | None
    minutes: Expr | None
    preference: Expr
    cooldown_minutes: Expr
    interruptible: Expr

class AgentType:
    name: str
    overrides: list[tuple[str, Expr]]

class Decider:
    threshold: Expr
    plan_depth: int

class ModelSpec:
    needs: list[Need]
    drive_types: list[DriveType]
    attributes: list[Attribute]
    stocks: list[Stock]
    actions: list[Action]
    agent_types: list[AgentType]
    parameters: list[tuple[str, Expr]]
    curves: list[tuple[str, Expr]]
    decider: Decider
    step_minutes: float
    start_hour: float

class Model:
    def __init__(self, spec: ModelSpec) -> None: ...
    @property
    def drive_names(self) -> list[str]: ...
    @property
    def level_names(self) -> list[str]: ...
    @property
    def action_names(self) -> list[str]: ...
    @property
    def warnings(self) -> list[str]: ...
    def sample_curve(self, path: str, x: _Floats, agent_type: str | None) -> _Floats: ...
