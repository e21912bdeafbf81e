"""The Model: a whole description, checked by the core when it is built."""

# A method that is only a docstring gets its body from needsim/lending.py.
# mypy: disable-error-code="empty-body"

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Self

from needsim import _core, equation_fields
from needsim.base.spelling import at, check_name, fold, shown, suggestion
from needsim.equation import DriveTypeEquation, is_compiled, runs_in_python
from needsim.errors import ModelError, field_error
from needsim.model import files
from needsim.model.curves import CURVE, Curve
from needsim.model.declarations import (
    Action,
    AgentType,
    Attribute,
    Decider,
    DriveType,
    Event,
    Life,
    Need,
    Place,
    Stock,
    one,
    section_of,
)
from needsim.model.equations import instance_for_core
from needsim.model.paths import Draft
from needsim.model.records import EMPTY, Record, fields_of, match_fields
from needsim.model.scalars import Fixed, Number, check_whole
from needsim.model.toml_writer import to_toml
from needsim.model.traced import TracedEquation
from needsim.model.values import FixedTable, LiveTable, table_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_Needs = Annotated[Sequence[Need], section_of(Need)]
_DriveTypes = Annotated[Sequence[DriveType], section_of(DriveType)]
_Attributes = Annotated[Sequence[Attribute], section_of(Attribute)]
_Stocks = Annotated[Sequence[Stock], section_of(Stock)]
_Places = Annotated[Sequence[Place], section_of(Place)]
_Actions = Annotated[Sequence[Action], section_of(Action)]
_Events = Annotated[Sequence[Event], section_of(Event)]
_AgentTypes = Annotated[Sequence[AgentType], section_of(AgentType)]
_Curves = Annotated[Mapping[str, Curve | str | float], table_of(CURVE)]
_Decider = Annotated[Decider, one(Decider)]
_Life = Annotated[Life, one(Life)]
_CoreModel = _core.Model
_CoreEquation = _core.Equation
_DEFAULT_DECIDER = Decider()
_DEFAULT_LIFE = Life()


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Model(Record):
    """What agents need, what they can do, and how time moves. Immutable.

    The whole model is checked when it is built. Each argument is then an attribute: a list is kept
    as a tuple, and a dict as a read-only mapping.

    Parameters
    ----------
    step_minutes : float, default 1
        The game minutes in one step. It must divide a day.
    start_hour : float, default 8
        The hour of the day at which a simulation starts, 0 <= hour < 24.
    mood : float or str, default "weighted"
        An expression, such as "sqrt(hunger * energy)". "weighted" is the drives' weighted mean.
        Events' parts are added to it, and the sum is clamped to 0..1.
    parameters : dict, optional
        Names for numbers or expressions, which each agent works out for itself.
    curves : dict, optional
        Names for curves, which expressions can then call.
    map : dict, optional
        The measures of a trip, such as {"km": 1.5}, each with the value that it has without a Map.
    decider : Decider, optional
        How agents choose.
    life : Life, optional
        When agents begin to live, and when they go.
    needs : list of Need, optional
        Drives on the scale 0..1.
    drive_types : list of DriveType, optional
        Drives on the scale 0..100.
    attributes : list of Attribute, optional
        Each agent's other levels.
    stocks : list of Stock, optional
        The levels that a household shares.
    places : list of Place, optional
        The room that a household shares, and the kinds of venue that all do.
    actions : list of Action, optional
        What agents can do.
    events : list of Event, optional
        What happens to them.
    agent_types : list of AgentType, optional
        Kinds of agent, each with its overrides.

    Raises
    ------
    ModelError
        If the model breaks a rule. The message names the path and the fix.

    See Also
    --------
    example, Model.load, Simulation

    Examples
    --------
    >>> import needsim as ns
    >>> model = ns.Model(
    ...     needs=[ns.Need("hunger", decay=0.1)],
    ...     actions=[ns.Action("eat", rates={"hunger": 1.2}, until="hunger >= 1")],
    ... )
    >>> model
    <Model: 1 need, 1 action, 1-minute step>
    >>> sim = ns.Simulation(model)
    >>> sim.advance(hours=1)
    >>> sim["hunger"].round(2)
    array([0.9])
    """

    step_minutes: Fixed = 1
    start_hour: Fixed = 8
    mood: Number = "weighted"
    parameters: LiveTable = EMPTY
    curves: _Curves = EMPTY
    map: FixedTable = EMPTY
    decider: _Decider = _DEFAULT_DECIDER
    life: _Life = _DEFAULT_LIFE
    needs: _Needs = ()
    drive_types: _DriveTypes = ()
    attributes: _Attributes = ()
    stocks: _Stocks = ()
    places: _Places = ()
    actions: _Actions = ()
    events: _Events = ()
    agent_types: _AgentTypes = ()

    def __post_init__(self) -> None:
        if hasattr(self.map, "zones"):
            raise field_error(
                "map",
                "a model only names the measures, as in map={'km': 1.5}; give the Map to the "
                "Simulation",
            )
        super().__post_init__()
        has_compiled = any(is_compiled(drive.equation) for drive in self.drive_types)
        if has_compiled:
            self._instances()  # It checks the methods' signatures.
        self._build(self._trace_equations() if has_compiled else {})

    def _trace_equations(self) -> Mapping[str, TracedEquation]:
        """The trace of each drive whose equation is compiled."""

    def _fields_read(self, drive_type: DriveType) -> set[str]:
        """What an equation that is not compiled reads of its drive type."""

    def _check_overridden(self, paths: Iterable[str]) -> None:
        """An equation is given its drive type as declared, so it would not see an override."""
        typed = (f"{kind.name}:{path}" for kind in self.agent_types for path in kind.overrides)
        drives = {drive.name: drive for drive in self._as_traced().drive_types}
        for path in (*typed, *paths):
            owner, field, *_ = *path.rpartition(":")[2].split("."), ""
            if owner not in drives or fold(field) == "equation":
                continue
            read: Iterable[str] = ()
            if isinstance(equation := drives[owner].equation, TracedEquation):
                read = equation.drive
            elif runs_in_python(equation):
                read = self._fields_read(drives[owner])
            if fold(field) in map(fold, read):
                raise field_error(
                    path,
                    f"the equation reads drive_type.{field}, which no override changes; read it "
                    f"through `agent`, as in agent['{owner}.weight'], or change the model itself",
                )

    def _build(self, traced: Mapping[str, TracedEquation]) -> None:
        self.__dict__["_traced"] = traced
        self.__dict__["_checked"] = self._as_traced()._new_core()

    def _new_core(self) -> _CoreModel:
        """The core reads the description just as it reads a JSON file."""
        instances = self._instances()
        return _core.Model(self._to_plain(), instances)

    def _instances(self) -> dict[str, _CoreEquation]:
        """The equations that are code, by the names of their drives."""
        return {
            drive.name: instance
            for drive in self.drive_types
            if (instance := instance_for_core(drive.equation, f"{drive.name}.equation")) is not None
        }

    def _as_traced(self) -> Self:
        """The description with each compiled equation as its trace. It has no core of its own."""
        traced = self.__dict__["_traced"]
        if not traced:
            return self
        drives = tuple(
            dataclasses.replace(drive, equation=traced[drive.name])
            if drive.name in traced
            else drive
            for drive in self.drive_types
        )
        twin = object.__new__(type(self))
        twin.__dict__.update(self._sections(), drive_types=drives)
        return twin

    def _traced_anew(self) -> Self:
        """With its compiled equations as their settings now make them: itself, if no different."""
        has_compiled = any(is_compiled(drive.equation) for drive in self.drive_types)
        traced = self._trace_equations() if has_compiled else {}
        is_same = traced == self.__dict__["_traced"]
        return self if is_same else self._with_traces(self._sections(), traced)

    def _at_point(self, changes: Mapping[str, object]) -> Self:
        """As `replace`, for an experiment, all of whose points have the settings of its start."""
        sections = self._changed(changes)
        kept = {
            new.name: self._trace_for(new, changes)
            for new in sections["drive_types"]
            if is_compiled(new.equation)
        }
        if not kept or (all(kept.values()) and _targets(sections) == _targets(self._sections())):
            return self._with_traces(sections, kept)
        if self._traced_anew() is not self:
            raise field_error(
                f"{next(iter(kept))}.equation",
                "reads a setting that has changed since the experiment began, or that is different "
                "in a worker process; make that setting a field of the equation",
            )
        return type(self)(**sections)

    def _trace_for(self, drive: DriveType, changes: Iterable[str]) -> TracedEquation | None:
        """Its trace with the new numbers, unless `changes` reach what was worked into that."""
        trace: TracedEquation | None = self.__dict__["_traced"].get(drive.name)
        if trace is None or trace.is_outdated_by(drive):
            return None
        whole, numbers = f"{drive.name}.equation", equation_fields.numbers_of(drive.equation)
        free = {
            f"{whole}.{name}"
            for name, own in trace.fields.items()
            if type(numbers.get(name)) is type(own)
        }
        if any(f"{path}.".startswith(f"{whole}.") and path not in free for path in changes):
            return None
        fields = {name: numbers[name] for name in trace.fields}
        return trace if fields == trace.fields else dataclasses.replace(trace, fields=fields)

    @classmethod
    def _with_traces(cls, sections: dict[str, Any], traced: Mapping[str, Any]) -> Self:
        model = object.__new__(cls)
        model.__setstate__({**sections, "_traced": traced})
        return model

    @property
    def drive_names(self) -> list[str]:
        """The needs, then the drive types, as declared: the order of every drive axis."""
        return self._core.drive_names

    @property
    def level_names(self) -> list[str]:
        """The names of the drives, attributes and stocks."""
        return self._core.level_names

    @property
    def action_names(self) -> list[str]:
        """The names of the actions, as declared."""
        return self._core.action_names

    @property
    def event_names(self) -> list[str]:
        """The names of the events, as declared."""
        return self._core.event_names

    @property
    def warnings(self) -> list[str]:
        """Messages about what is allowed but probably not meant, found without running."""
        if "_warnings" not in self.__dict__:
            self.__dict__["_warnings"] = self._core.warnings
        return list(self.__dict__["_warnings"])

    def get(self, path: str) -> Any:
        """The number, expression, curve or other value at a path, as it was declared.

        Parameters
        ----------
        path : str
            Such as "hunger.decay". "child:hunger.decay" gives what that agent type has, whether or
            not it overrides it.

        Returns
        -------
        object
            None for an optional field or a table entry that is absent.

        Raises
        ------
        ModelError
            For an unknown path.

        Examples
        --------
        >>> import needsim as ns
        >>> model = ns.Model(needs=[ns.Need("hunger", decay=0.1)])
        >>> model.get("hunger.decay")
        0.1
        """
        return self._draft().get(path)

    def replace(self, changes: Mapping[str, object]) -> Self:
        """A new model with other values at some paths.

        Parameters
        ----------
        changes : dict
            The new value for each path, applied in order. Any path will do: "hunger.decay",
            "hunger.utility.exponent", "eat.rates.fun", "child:hunger.decay", a parameter's name, or
            a fixed field such as "step_minutes". None removes an optional field, a table entry or
            an agent type's override.

        Returns
        -------
        Model
            This one is left as it is.

        Raises
        ------
        ModelError
            For an unknown path, or if the new model breaks a rule.

        Examples
        --------
        >>> import needsim as ns
        >>> model = ns.Model(needs=[ns.Need("hunger", decay=0.1)])
        >>> hungrier = model.replace({"hunger.decay": 0.2})
        >>> model.get("hunger.decay"), hungrier.get("hunger.decay")
        (0.1, 0.2)
        """
        return type(self)(**self._changed(changes))

    def _changed(self, changes: Mapping[str, object]) -> dict[str, Any]:
        if not hasattr(changes, "items"):
            raise TypeError(f"replace takes a dict of path: value, got {shown(changes)}")
        draft = self._draft()
        for path, value in changes.items():
            draft.set(path, value)
        return draft.sections

    def to_dict(self) -> dict[str, Any]:
        """The model as JSON-safe dicts and lists, without the fields that are at their defaults.

        `step_minutes` and `start_hour` are always there. A compiled equation appears as its
        expressions, and any other that is written in Python as "python".

        Returns
        -------
        dict
            What `from_dict` takes.
        """
        return self._traced_anew()._described()

    def _described(self) -> dict[str, Any]:
        """The same with the traces that it has, which are those of its simulation."""
        clock = {"step_minutes": self.step_minutes, "start_hour": self.start_hour}
        return {"format": _core.MODEL_FORMAT, **clock, **self._as_traced()._to_plain()}

    @classmethod
    def from_dict(
        cls, d: Mapping[str, Any], equations: Mapping[str, DriveTypeEquation] | None = None
    ) -> Self:
        """The model that a dict describes.

        Parameters
        ----------
        d : dict
            In the structure of `to_dict` and of model files.
        equations : dict, optional
            For each drive whose equation is "python", its name and its DriveTypeEquation. It may
            also give back the instance of a compiled one, which is then traced anew.

        Returns
        -------
        Model

        Raises
        ------
        ModelError
            For an unknown field, a missing equation, or a model that breaks a rule.

        Examples
        --------
        >>> import needsim as ns
        >>> ns.Model.from_dict({"needs": {"hunger": {"decay": 0.1}}}).needs
        (Need('hunger', decay=0.1),)
        """
        arguments = cls._read(d)
        arguments["drive_types"] = _with_equations(arguments.get("drive_types", ()), equations)
        return cls(**arguments)

    @classmethod
    def _read(cls, content: Mapping[str, Any]) -> dict[str, Any]:
        _check_format(content)
        given = match_fields(content, dict.fromkeys(["format", *fields_of(cls)]), "")
        given.pop("format", None)
        return cls._arguments(given, "")

    def to_toml(self) -> str:
        """The text of the model's TOML file.

        Returns
        -------
        str
            What `save` writes to a new ``.toml`` file.
        """
        return to_toml(self.to_dict())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model to a file. If that fails, an earlier file is left whole.

        If a model file with comments is there, only the values that differ are changed.

        Parameters
        ----------
        path : str or path-like
            It must end in ``.toml`` or ``.json``, which decides the format.

        Raises
        ------
        ModelError
            For any other ending.
        OSError
            If the file cannot be written.

        Examples
        --------
        >>> import needsim as ns
        >>> model = ns.example("household")
        >>> model.save("household.toml")
        >>> ns.Model.load("household.toml") == model
        True
        """
        if files.is_commented_toml(path):
            from needsim.model.toml_editor import save_over

            save_over(path, self)
        else:
            writers = {".toml": self.to_toml, ".json": lambda: self._traced_anew()._core.to_json()}
            files.write_model(path, writers)

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], equations: Mapping[str, DriveTypeEquation] | None = None
    ) -> Self:
        """Reads a model file. Nothing in it is executed.

        Parameters
        ----------
        path : str or path-like
            A TOML or JSON file of at most 10 MB.
        equations : dict, optional
            For each drive whose equation is "python", its name and its DriveTypeEquation.

        Returns
        -------
        Model

        Raises
        ------
        ModelError
            For anything wrong in the file.
        OSError
            If it cannot be opened.

        Examples
        --------
        >>> import needsim as ns
        >>> from pathlib import Path
        >>> _ = Path("tiny.toml").write_text("needs.hunger.decay = 0.1")
        >>> ns.Model.load("tiny.toml").needs
        (Need('hunger', decay=0.1),)
        """
        with at(os.fspath(path)):
            return cls.from_dict(files.read_model(path, fields_of(cls)), equations)

    def plot_curves(self) -> Figure:
        """Draws the model's curves.

        Returns
        -------
        matplotlib.figure.Figure
        """

    def _repr_html_(self) -> str:
        """The display in a notebook."""

    def __repr__(self) -> str:
        counts = [
            f"{len(items)} {section.replace('_', ' ')[: -1 if len(items) == 1 else None]}"
            for section, items in self._sections().items()
            if isinstance(items, tuple) and items
        ]
        return f"<Model: {', '.join(counts)}, {self.step_minutes:g}-minute step>"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Model):
            return NotImplemented
        return self._compared() == other._compared()

    def __hash__(self) -> int:
        # Names only: an equation need not be hashable.
        return hash((*self.level_names, *self.action_names))

    def __getstate__(self) -> dict[str, Any]:
        # A copy keeps the traces, so that it has the same future whatever its globals hold.
        return {**self._sections(), "_traced": self.__dict__["_traced"]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        Record.__post_init__(self)
        self._build(state.get("_traced", {}))

    @property
    def _core(self) -> _CoreModel:
        checked: _CoreModel = self.__dict__["_checked"]
        return checked

    def _place(self) -> str:
        return ""

    def _sections(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in fields_of(type(self))}

    def _compared(self) -> dict[str, Any]:
        unordered = {"parameters": dict(self.parameters), "curves": dict(self.curves)}
        return self._as_traced()._sections() | unordered

    def _draft(self) -> Draft:
        return Draft(self._sections(), fields_of(type(self)), self._core)


def _targets(sections: Mapping[str, Any]) -> list[list[str]]:
    """The levels that each action changes, which a trace may have read."""
    actions = sections["actions"]
    return [
        list(table) for each in actions for table in (each.on_start, each.on_finish, each.rates)
    ]


def _check_format(data: object) -> None:
    """Comes before all else, since a newer format may well have unknown fields."""
    for key, value in data.items() if isinstance(data, Mapping) else ():
        if isinstance(key, str) and key.strip().lower() == "format":
            _core.check_format(check_whole(value, "format"))


def _with_equations(
    drives: Sequence[DriveType], equations: Mapping[str, DriveTypeEquation] | None
) -> list[DriveType]:
    if equations is not None and not isinstance(equations, Mapping):
        raise TypeError(f"equations must be a dict of drive name: instance, got {shown(equations)}")
    given = {check_name(name, "equations"): each for name, each in (equations or {}).items()}
    waiting = [drive.name for drive in drives if isinstance(drive.equation, str | TracedEquation)]
    for name, equation in given.items():
        if name not in waiting:
            raise ModelError(
                f'equations: the model has no drive {name!r} with equation = "python"'
                + suggestion(name, waiting)
            )
        if equation is None:
            raise ModelError(f"equations: expected a DriveTypeEquation for {name!r}, got None")
    return [
        dataclasses.replace(drive, equation=given[drive.name]) if drive.name in given else drive
        for drive in drives
    ]
