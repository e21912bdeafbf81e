"""Drives whose level is an equation: the base class, and the native subclass."""

from __future__ import annotations

import abc
import copyreg
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np

from needsim import _core

#: Each method, with the arguments that it is called with after `self`.
METHODS = {
    "get_equation_max": ("agent",),
    "get_equation_raw_level": ("agent",),
    "change_in_output_change": ("agent", "drive_type", "output_change", "mapping"),
    "get_equation_min": ("agent",),
    "get_equation_level": ("agent",),
    "calculate_equation_drive_level_change": ("agent", "drive_type", "mapping", "output_change"),
}


class OutputChange(NamedTuple):
    """One change that an action makes.

    Attributes
    ----------
    target : str
        The name of a level.
    amount : float or numpy.ndarray
        The change, in that level's scale; an array for a vectorized equation.
    timing : str
        "on_start", "on_finish", or "rates", whose amount is the rate times the action's hours (1
        without `minutes`).
    """

    target: str
    amount: Any
    timing: str


class Mapping(NamedTuple):
    """An action as an agent would run it.

    Attributes
    ----------
    name : str
        The action's name.
    output_changes : tuple of OutputChange
        Its effects, with this agent's amounts.
    """

    name: str
    output_changes: tuple[OutputChange, ...]


if TYPE_CHECKING:
    _Meta = abc.ABCMeta
else:

    class _Meta(abc.ABCMeta, type(_core.Equation)):
        """Unlike pybind11's own, it can be imported, so cloudpickle can send a subclass."""


class DriveTypeEquation(_core.Equation, metaclass=_Meta):
    """Makes a DriveType's level (0..100) a pure function of an agent's state.

    Define the three abstract methods. `get_equation_min`, `get_equation_level` and
    `calculate_equation_drive_level_change` have defaults, which `super()` reaches. How often a
    method is called is not promised. A subclass may be a dataclass, need not call
    `super().__init__()`, and can be pickled and copied. A dataclass's numbers are paths, such as
    `worry.equation.plenty`.

    Attributes
    ----------
    compiled : bool
        If True, the methods are traced into expressions whenever a model, a simulation or an
        experiment is built, and are never called in a run. The model then uses all threads, and its
        file runs without the class. It raises ModelError if a method cannot be traced, or if its
        trace gives other answers than it does.
    vectorized : bool
        If true, `agent` is an AgentBatch, which reads arrays of shape (agents,). Amounts are such
        arrays too, and a method returns one of them or a number.

    Examples
    --------
    >>> import needsim as ns
    >>> class Pantry(ns.DriveTypeEquation):
    ...     def get_equation_raw_level(self, agent):
    ...         return agent["food"]
    ...
    ...     def get_equation_max(self, agent):
    ...         return 20
    ...
    ...     def change_in_output_change(self, agent, drive_type, output_change, mapping):
    ...         return output_change.amount if output_change.target == "food" else 0
    >>> model = ns.Model(
    ...     drive_types=[ns.DriveType("worry", equation=Pantry())],
    ...     stocks=[ns.Stock("food", start=5)],
    ...     actions=[ns.Action("shop", on_finish={"food": 10}, minutes=60)],
    ... )
    >>> sim = ns.Simulation(model)
    >>> sim["worry"]
    array([75.])
    >>> sim.advance(hours=1)  # The agent shops, as the equation says that this helps.
    >>> sim["worry"]
    array([25.])
    """

    compiled: ClassVar[bool] = False
    vectorized: ClassVar[bool] = False

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        """Builds the C++ part here, since a subclass's `__init__` may never call the base's."""
        self = super().__new__(cls)
        _core.Equation.__init__(self)
        return self

    def __init__(self) -> None:
        pass

    def __reduce__(self) -> tuple[Any, ...]:
        return copyreg.__newobj__, (type(self),), self.__getstate__()  # type: ignore[attr-defined]

    @abc.abstractmethod
    def get_equation_max(self, agent: Any) -> Any:
        """The raw level at which the drive is fully relieved. It must exceed the minimum.

        Parameters
        ----------
        agent : Agent or AgentBatch
            The agent whose state to read.

        Returns
        -------
        float or numpy.ndarray
        """
        raise NotImplementedError

    @abc.abstractmethod
    def get_equation_raw_level(self, agent: Any) -> Any:
        """The quantity that the drive watches, in any scale. More is better.

        Parameters
        ----------
        agent : Agent or AgentBatch
            The agent whose state to read.

        Returns
        -------
        float or numpy.ndarray
        """
        raise NotImplementedError

    @abc.abstractmethod
    def change_in_output_change(
        self, agent: Any, drive_type: Any, output_change: OutputChange, mapping: Mapping
    ) -> Any:
        """How far the raw level would move because of one change that the action makes.

        Parameters
        ----------
        agent : Agent or AgentBatch
            The agent whose state to read.
        drive_type : DriveType
            The drive, as the model declares it. An override of a field that you read from it is
            refused, so read `agent["worry.weight"]` instead.
        output_change : OutputChange
            The change, with its `target` and its `amount`.
        mapping : Mapping
            The whole action, as this agent would run it.

        Returns
        -------
        float or numpy.ndarray
            In the raw level's scale. It is 0 for a change that does not matter to the drive.
        """
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class ExpressionEquation(DriveTypeEquation):
    """An equation given as expressions, which runs in the batched core with no call to Python.

    Parameters
    ----------
    raw : float or str
        The quantity that the drive watches. More is better.
    min : float or str, default 0
        The raw level at and below which the drive is 100.
    max : float or str
        The raw level at and above which it is 0.

    Examples
    --------
    >>> import needsim as ns
    >>> worry = ns.DriveType("worry", equation=ns.ExpressionEquation(raw="food", max=20))
    >>> model = ns.Model(drive_types=[worry], stocks=[ns.Stock("food", start=5)])
    >>> ns.Simulation(model)["worry"]
    array([75.])
    """

    raw: float | str
    min: float | str = 0
    max: float | str

    def get_equation_max(self, agent: Any) -> Any:
        """The value of `max` for this agent.

        Parameters
        ----------
        agent : Agent or AgentBatch
            The agent whose state to read.

        Returns
        -------
        float or numpy.ndarray
        """
        return agent.evaluate(self.max)

    def get_equation_min(self, agent: Any) -> Any:
        """The value of `min` for this agent.

        Parameters
        ----------
        agent : Agent or AgentBatch
            The agent whose state to read.

        Returns
        -------
        float or numpy.ndarray
        """
        return agent.evaluate(self.min)

    def get_equation_raw_level(self, agent: Any) -> Any:
        """The value of `raw` for this agent.

        Parameters
        ----------
        agent : Agent or AgentBatch
            The agent whose state to read.

        Returns
        -------
        float or numpy.ndarray
        """
        return agent.evaluate(self.raw)

    def change_in_output_change(
        self, agent: Any, drive_type: Any, output_change: OutputChange, mapping: Mapping
    ) -> Any:
        """How far `raw` would move if that one change were applied, unclamped.

        Parameters
        ----------
        agent : Agent or AgentBatch
            The agent whose state to read.
        drive_type : DriveType
            Not used.
        output_change : OutputChange
            The change, with its `target` and its `amount`.
        mapping : Mapping
            Not used.

        Returns
        -------
        float or numpy.ndarray
        """
        return agent.shift(self.raw, output_change.target, output_change.amount)


def is_compiled(equation: object) -> bool:
    """Whether it is a subclass's instance that asks to be traced."""
    if not isinstance(equation, DriveTypeEquation) or type(equation) is ExpressionEquation:
        return False
    # A subclass may have something else of its own under that name.
    return isinstance(equation.compiled, int | np.bool_) and bool(equation.compiled)


def runs_in_python(equation: object) -> bool:
    """Whether a simulation calls it."""
    is_subclass = (
        isinstance(equation, DriveTypeEquation) and type(equation) is not ExpressionEquation
    )
    return is_subclass and not is_compiled(equation)
